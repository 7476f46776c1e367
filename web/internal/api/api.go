// Package api serves the JSON API. Responses are structs of this package, so that a
// change elsewhere cannot rename a field that scripts rely on. A struct's name is its
// released OpenAPI schema name, which cmd/server's TestReleasedNamesRemain checks.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// Present provides the latest analysis of each cluster.
type Present interface {
	Clusters() []*insight.Cluster
}

// Past is the stored history.
type Past interface {
	Series(context.Context, history.SeriesQuery) ([]history.Series, error)
	FindingSeries(ctx context.Context, cluster, id, group string, maxPoints int, metrics ...history.Metric) ([]history.Series, error)
	query.Past
	pricing.TrafficStore
}

// Options is what the API reads from.
type Options struct {
	Present Present
	Past    Past
	Price   pricing.Source
	Alerts  *dispatch.Dispatcher
	Reports *report.Generator // nil leaves the reports out
	Now     func() time.Time  // time.Now if nil
}

type api struct{ Options }

// New returns the API, to be mounted at /api/v1.
func New(opts Options) http.Handler {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	a := api{opts}
	r := chi.NewRouter()
	r.Get(documentPath, a.serveDocument)
	for _, route := range a.routes() {
		r.Method(route.method, route.path, a.serve(route))
	}
	r.NotFound(func(w http.ResponseWriter, r *http.Request) {
		writeError(w, notFound("there is no route %q; start at /api/v1/clusters", r.URL.Path))
	})
	r.MethodNotAllowed(func(w http.ResponseWriter, req *http.Request) {
		allowed := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost}, func(method string) bool {
			return !r.Match(chi.NewRouteContext(), method, strings.TrimPrefix(req.URL.Path, mountedAt))
		})
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		writeError(w, &statusError{http.StatusMethodNotAllowed, "use " + strings.Join(allowed, " or ") + ", not " + req.Method})
	})
	return r
}

func (a api) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, err := a.read(route, r)
		if err != nil {
			writeError(w, err)
			return
		}
		response, err := route.handle(r.Context(), req)
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, response)
	}
}

func (a api) read(route route, r *http.Request) (request, error) {
	if err := route.authorize(r.Context()); err != nil {
		return request{}, err
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return request{}, badRequest("the query cannot be read (%v); percent-encode its values", err)
	}
	maps.DeleteFunc(values, func(name string, _ []string) bool { return !route.hasParam(name) })
	req := request{query: values, body: r.Body, baseURL: query.BaseURL(r), prefix: query.Prefix(r.Context()), id: chi.URLParam(r, "id"), now: a.Now()}
	req.page, err = parsePage(values)
	if err != nil {
		return request{}, err
	}
	if !route.inCluster() {
		return req, nil
	}
	whole, err := a.cluster(chi.URLParam(r, "cluster"))
	if err == nil {
		err = req.narrow(whole)
	}
	return req, err
}

func (a api) cluster(name string) (*insight.Cluster, error) {
	var names []string
	for _, c := range a.Present.Clusters() {
		if c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return nil, notFound("there is no cluster %q; the clusters are: %s", name, strings.Join(names, ", "))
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

type errorResponse struct {
	Error string `json:"error"`
}

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if r, ok := errors.AsType[*statusError](err); ok {
		status = r.status
	}
	writeJSON(w, status, errorResponse{err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, response any) {
	body, err := json.Marshal(response)
	if err != nil {
		writeError(w, fmt.Errorf("the response cannot be written as JSON: %w", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // fails only if the client has disconnected
}
