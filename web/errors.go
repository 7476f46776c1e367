package web

import (
	"errors"
	"net/http"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// notFoundError says what does not exist, and why that may be.
type notFoundError struct{ what, why string }

func (e *notFoundError) Error() string { return e.what }

var errNoCluster = &notFoundError{"There is no such cluster", "It may have been renamed in the config."}

func notFound(*request) (ui.Page, error) {
	return ui.Page{}, &notFoundError{"There is no such page", "The link may be mistyped, or cut short."}
}

// errorPage turns a handler's error into a page. An error of no known type is taken
// to come from the store.
func (s *server) errorPage(r *request, section ui.Section, err error) ui.Page {
	page := ui.Page{Section: section, Body: ui.LinkButton("Go to the home page", r.HomeLink())}
	if section.Path != "" && r.Cluster != nil {
		page.Body = ui.LinkButton("Go to "+section.Title, r.SectionLink(section))
	}
	if missing, ok := errors.AsType[*notFoundError](err); ok {
		page.Status = http.StatusNotFound
		page.Answer = summary.Answer{Status: format.Unknown, Text: missing.what, Detail: missing.why}
	} else if bad, ok := errors.AsType[*query.Error](err); ok {
		page.Status = http.StatusBadRequest
		page.Answer = summary.Answer{Status: format.Notice, Text: "This link has a bad parameter", Detail: bad.Error() + "."}
	} else if bad, ok := errors.AsType[*alert.RequestError](err); ok {
		page.Status = http.StatusBadRequest
		page.Answer = summary.Answer{Status: format.Notice, Text: "Nothing was changed", Detail: format.Capitalize(bad.Text) + "."}
	} else {
		s.log(r.http, "reading history", err)
		page.Status = http.StatusServiceUnavailable
		page.Answer = summary.Answer{Status: format.Warning, Text: "History cannot be read", Detail: err.Error()}
		page.Body = ui.LinkButton("See the present", r.SectionLink(ui.Overview))
	}
	return page
}

// serveError serves the error page of a section, for a route that is not a page itself.
func (s *server) serveError(w http.ResponseWriter, req *http.Request, section ui.Section, err error) {
	s.page(inSection(section, func(*request) (ui.Page, error) { return ui.Page{}, err }))(w, req)
}

// checkHistory reports whether a read of history succeeded. It logs the first failure
// and records it for a banner, so that the page can be served without that history.
func (s *server) checkHistory(r *request, err error) bool {
	if err != nil && r.HistoryFailure == "" {
		s.log(r.http, "reading history", err)
		r.HistoryFailure = err.Error()
	}
	return err == nil
}
