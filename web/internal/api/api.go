// Package api serves the JSON API. Responses are structs of this package, so that a
// change elsewhere cannot rename a field that scripts rely on. A struct's name is its
// released OpenAPI schema name, which cmd/server's TestReleasedNamesRemain checks.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/web/internal/billing"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/timermap"
)

// Present provides the latest analysis of each cluster.
type Present interface {
	Clusters() []*insight.Cluster
}

// Past is the stored history.
type Past interface {
	FindingSeries(ctx context.Context, id string, q history.SeriesQuery) ([]history.Series, error)
	query.Past
	timermap.Past
	pricing.TrafficStore
}

// Options holds the API's dependencies.
type Options struct {
	Present Present
	Past    Past
	Price   pricing.Source
	Bills   *billing.Cache // nil gives the API its own
	Alerts  *dispatch.Dispatcher
	Reports *report.Generator // nil leaves the reports out
	Now     func() time.Time  // time.Now if nil
}

// New returns the API, to be mounted at /api/v1.
func New(opts Options) http.Handler {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Bills == nil {
		opts.Bills = new(billing.Cache)
	}
	router := chi.NewRouter()
	router.Get(documentPath, func(w http.ResponseWriter, _ *http.Request) {
		document, err := describe(routes())
		respond(w, document, err)
	})
	for _, route := range routes() {
		router.MethodFunc(route.method, route.path, func(w http.ResponseWriter, r *http.Request) {
			response, err := route.serve(&opts, r)
			respond(w, response, err)
		})
	}
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		respond(w, nil, notFound("there is no route %q; start at /api/v1/clusters", r.URL.Path))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		allowed := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost}, func(method string) bool {
			return !router.Match(chi.NewRouteContext(), method, strings.TrimPrefix(r.URL.Path, mountedAt))
		})
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		respond(w, nil, &statusError{http.StatusMethodNotAllowed, "use " + strings.Join(allowed, " or ") + ", not " + r.Method})
	})
	return router
}

// statusError is an error that the caller caused, with its HTTP status.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

func badRequest(format string, args ...any) error {
	return &statusError{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &statusError{http.StatusNotFound, fmt.Sprintf(format, args...)}
}

// statusOf returns the HTTP status for an endpoint's error.
func statusOf(err error) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.status
	}
	switch alertErr, aboutAlert := errors.AsType[*alert.RequestError](err); {
	case aboutAlert && alertErr.Missing, errors.As(err, new(*report.MissingError)):
		return http.StatusNotFound
	case aboutAlert, errors.As(err, new(*report.RequestError)), errors.As(err, new(*query.Error)):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

type errorResponse struct {
	Error string `json:"error"`
}

// respond writes err as JSON or, if it is nil, response.
func respond(w http.ResponseWriter, response any, err error) {
	status := http.StatusOK
	if err != nil {
		status, response = statusOf(err), errorResponse{err.Error()}
	}
	body, err := json.Marshal(response)
	if err != nil {
		respond(w, nil, fmt.Errorf("the response cannot be written as JSON: %w", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // fails only if the client has disconnected
}
