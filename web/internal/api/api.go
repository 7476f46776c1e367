// Package api serves the JSON API. Its responses are structs of its own, so that
// a change inside Rackpulse cannot rename a field that scripts rely on.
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

// Present gives the latest insight into each cluster.
type Present interface {
	Clusters() []*insight.Cluster
}

// Past answers questions about stored history.
type Past interface {
	Series(context.Context, history.SeriesQuery) ([]history.Series, error)
	FindingSeries(ctx context.Context, cluster, id, group string, maxPoints int, metrics ...history.Metric) ([]history.Series, error)
	Events(context.Context, history.EventQuery) ([]insight.Event, int, error)
	Findings(context.Context, history.FindingQuery) ([]insight.Finding, int, error)
	Finding(ctx context.Context, cluster, id string) (insight.Finding, error)
	pricing.Past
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
		fail(w, notFound("there is no route %q; start at /api/v1/clusters", r.URL.Path))
	})
	r.MethodNotAllowed(func(w http.ResponseWriter, req *http.Request) {
		allowed := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost}, func(method string) bool {
			return !r.Match(chi.NewRouteContext(), method, strings.TrimPrefix(req.URL.Path, mountedAt))
		})
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		fail(w, &refusal{http.StatusMethodNotAllowed, "use " + strings.Join(allowed, " or ") + ", not " + req.Method})
	})
	return r
}

func (a api) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, err := a.read(route, r)
		if err != nil {
			fail(w, err)
			return
		}
		response, err := route.answer(r.Context(), req)
		if err != nil {
			fail(w, err)
			return
		}
		write(w, http.StatusOK, response)
	}
}

func (a api) read(route route, r *http.Request) (request, error) {
	if err := route.permit(r.Context()); err != nil {
		return request{}, err
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return request{}, badRequest("the query cannot be read (%v); percent-encode its values", err)
	}
	maps.DeleteFunc(values, func(name string, _ []string) bool { return !route.takes(name) })
	req := request{query: values, body: r.Body, baseURL: query.BaseURL(r), prefix: query.Prefix(r.Context()), id: chi.URLParam(r, "id"), now: a.Now()}
	if req.page, err = pageOf(values); err != nil {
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

// refusal is an error that is the caller's to fix.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func badRequest(format string, args ...any) error {
	return &refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &refusal{http.StatusNotFound, fmt.Sprintf(format, args...)}
}

type errorResponse struct {
	Error string `json:"error"`
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if r, ok := errors.AsType[*refusal](err); ok {
		status = r.status
	}
	write(w, status, errorResponse{err.Error()})
}

func write(w http.ResponseWriter, status int, response any) {
	body, err := json.Marshal(response)
	if err != nil {
		fail(w, fmt.Errorf("the response cannot be written as JSON: %w", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // fails only once the caller has gone
}
