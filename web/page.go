package web

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// request is a request for a page, with the scope that its URL selects.
type request struct {
	*ui.Scope
	http      *http.Request
	past      Past
	submitted bool // a GET form sent it
}

func (r *request) context() context.Context { return r.http.Context() }

// readWindow sets the time range from the URL, or to fallback.
func (r *request) readWindow(fallback query.Preset) (err error) {
	r.Window, err = query.ParseWindow(r.URL.Query(), r.Now, fallback)
	return err
}

// required reads a parameter that must be given, though it may be empty.
func (r *request) required(name string) (string, error) {
	values := r.URL.Query()
	if !values.Has(name) {
		return "", &query.Error{Name: name, Want: "given"}
	}
	return values.Get(name), nil
}

// oneOf reads a parameter that is empty or one of choices.
func oneOf[S ~string](r *request, name string, choices []S) (S, error) {
	chosen := S(r.URL.Query().Get(name))
	if chosen == "" || slices.Contains(choices, chosen) {
		return chosen, nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "", query.NotOneOf(name, string(chosen), names)
}

// readTeam narrows the cluster to the team that the URL names, if it names one.
func (r *request) readTeam() (err error) {
	r.Team, err = query.ChooseTeamWithPast(r.context(), r.past, r.Whole, r.URL.Query().Get("team"))
	r.Cluster = r.Narrow()
	return err
}

// handler builds a page. errorPage turns its error into a page too.
type handler func(*request) (ui.Page, error)

// inSection wraps h as a page of a cluster's section, and reads the common parameters.
func inSection(section ui.Section, h handler) handler {
	return func(r *request) (page ui.Page, err error) {
		if r.Cluster == nil {
			return page, errNoCluster
		}
		err = cmp.Or(r.readTeam(), r.readWindow(query.LastHour))
		if err == nil {
			page, err = h(r)
		}
		page.Section = section
		return page, err
	}
}

// afterCollection is inSection for a page that has nothing to show before the first collection.
func afterCollection(section ui.Section, h handler) handler {
	return inSection(section, func(r *request) (ui.Page, error) {
		if r.Cluster.At.IsZero() {
			return ui.Page{Answer: summary.NotCollected(r.Cluster)}, nil
		}
		page, err := h(r)
		if !page.HasRange {
			page.Present = "This page shows the present."
		}
		if r.Stale() && !page.Past && section != ui.Sources { // that page says itself that nothing is being read
			page.Answer = page.Answer.AsOf(r.Cluster.At, r.Now)
		}
		return page, err
	})
}

func (s *server) newRequest(req *http.Request) *request {
	now, prefix := s.Now(), query.Prefix(req.Context())
	address := query.ReadAddress(req, now)
	r := &request{http: req, past: s.Past, submitted: address.Submitted, Scope: &ui.Scope{
		Prefix: prefix, URL: &url.URL{Path: prefix + req.URL.Path, RawQuery: address.Query.Encode()},
		Now: now.In(address.Zone), ChosenZone: address.Query.Get(query.ZoneParam), Mistake: address.Mistake,
	}}
	r.Marks = s.marks(r.Now)
	for _, c := range s.Present.Clusters() {
		if c.Name == chi.URLParam(req, "cluster") {
			r.Whole, r.Cluster = c, c
		}
	}
	return r
}

// page serves the page that h builds, inside the frame.
func (s *server) page(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		r := s.newRequest(req)
		query.RememberZone(w, req)
		if r.needsRedirect() {
			http.Redirect(w, req, r.URL.String(), http.StatusSeeOther)
			return
		}
		page, err := h(r)
		var csv *table.Table
		if err == nil {
			csv, err = page.RenderBody(r.context())
		}
		if err == nil && r.Mistake == nil && r.URL.Query().Has(table.DownloadParam) {
			err = download(w, r, &page, csv)
			if err == nil {
				return
			}
		}
		if err != nil {
			page = s.errorPage(r, page.Section, err)
		}

		frame := ui.Frame{Page: page, Scope: r.Scope, Clusters: s.Present.Clusters(), Demo: s.Demo, HasReports: s.Reports != nil, Version: s.Version}
		status := http.StatusOK
		if r.Mistake != nil {
			status = http.StatusBadRequest
		}
		s.render(w, req, cmp.Or(page.Status, status), ui.Document(frame))
	}
}

// needsRedirect reports whether the address bar would not give someone else the same view:
// it holds a form's fields, or lacks the zone that the browser remembers.
func (r *request) needsRedirect() bool {
	path := r.http.URL.Path
	ours := r.Cluster != nil || path == "/" || path == ui.Search.Path // any other path might lead to another site
	lacksZone := wantsPage(r.http) && r.ChosenZone != r.http.URL.Query().Get(query.ZoneParam)
	return ours && r.Mistake == nil && r.http.Method == http.MethodGet && (r.submitted || lacksZone)
}

// address returns the absolute URL of path, with the subject, team, range and zone of this page.
func (r *request) address(path string) string {
	values := r.URL.Query()
	maps.DeleteFunc(values, func(name string, _ []string) bool {
		return !slices.Contains([]string{"name", "group", "team", "range", "from", "to", query.ZoneParam}, name)
	})
	return query.BaseURL(r.http) + (&url.URL{Path: path, RawQuery: values.Encode()}).String()
}

func (s *server) render(w http.ResponseWriter, req *http.Request, status int, document templ.Component) {
	var body bytes.Buffer
	if err := document.Render(req.Context(), &body); err != nil {
		s.log(req, "rendering a page", err)
		http.Error(w, "the page could not be rendered", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(bytes.ToValidUTF8(body.Bytes(), []byte("\uFFFD")))
}

// redirect sends the browser to one of Rackpulse's own routes, under the public URL's prefix.
func redirect(w http.ResponseWriter, r *http.Request, path string, status int) {
	http.Redirect(w, r, query.Prefix(r.Context())+path, status)
}

// log logs a failure, unless the client has disconnected.
func (s *server) log(r *http.Request, doing string, err error) {
	if r.Context().Err() == nil {
		s.Logger.ErrorContext(r.Context(), doing, "path", r.URL.Path, "error", err)
	}
}
