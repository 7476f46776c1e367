package web

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/form"
	"github.com/rackpulse/rackpulse/internal/report/page"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func (s *server) reportArchive(r *request) (ui.Page, error) {
	entries, err := s.Reports.Reports(r.context(), r.Cluster.Name)
	if err != nil {
		return ui.Page{}, err
	}
	priceWarning := report.PriceOf(s.Reports.Price.For(r.Whole)).Warning()
	archive := ui.Page{
		Answer:  summary.Answer{Text: "No weekly report has been issued yet", Detail: "A report is issued " + s.Reports.Schedule.String() + "."},
		Actions: view.ReportActions(r.Scope, len(entries) > 0),
		Body:    view.ReportsPage(r.Scope, entries, s.Reports.Schedule.SoFar(r.Now), priceWarning),
	}
	if len(entries) > 0 {
		archive.Answer.Text = view.LatestReport(&entries[0])
	}
	if len(entries) > 0 && r.Team != "" {
		own, err := s.Reports.Find(r.context(), r.Whole, report.Request{Which: report.Latest, Team: r.Team}, r.Now)
		if err == nil && own.Total != nil { // the team may have had no traffic
			archive.Answer.Text += ", and " + own.Money(own.Total.Cost) + " for team " + format.Name(r.Team)
		}
	}
	return archive, nil
}

// report serves a report without the frame, because a report neither refreshes nor goes
// stale. Errors are shown in the frame.
func (s *server) report(w http.ResponseWriter, req *http.Request) {
	err := s.writeReport(w, s.newRequest(req))
	if err == nil {
		return
	}
	if missing, ok := errors.AsType[*report.MissingError](err); ok {
		err = &notFoundError{"There is no such report", format.Sentence(missing.Reason)}
	} else if bad, ok := errors.AsType[*report.RequestError](err); ok {
		field := query.Error{Name: format.Capitalize(bad.Name), Value: bad.Value, Want: bad.Want}
		if field.Name == view.FirstDayField || field.Name == view.LastDayField {
			s.page(inSection(ui.Reports, s.archiveWithMistake(field)))(w, req)
			return
		}
		err = &field
	}
	s.serveError(w, req, ui.Reports, err)
}

// archiveWithMistake shows the page that the form for a range of days is on, as it was filled in.
func (s *server) archiveWithMistake(field query.Error) handler {
	return func(r *request) (ui.Page, error) {
		r.Mistake = &query.Mistake{Error: field, Typed: r.URL.Query()}
		r.URL = &url.URL{Path: r.Link(link.Cluster(r.Cluster.Name) + ui.Reports.Path), RawQuery: r.ScopeQuery()}
		return s.reportArchive(r)
	}
}

func (s *server) writeReport(w http.ResponseWriter, r *request) error {
	if r.Cluster == nil {
		return errNoCluster
	}
	q := r.URL.Query()
	format, download := form.ByName[strings.ToLower(q.Get("format"))]
	if !download && q.Get("format") != "" {
		return &query.Error{Name: "format", Value: q.Get("format"), Want: "html, csv, json or text"}
	}
	found, err := s.Reports.Find(r.context(), r.Whole, report.Request{
		Which: chi.URLParam(r.http, "which"), Revision: q.Get("revision"), From: q.Get("first_day"), To: q.Get("last_day"),
		Team: q.Get("team"), // unchecked, since a report outlives its team
	}, r.Now)
	if err != nil {
		return err
	}

	var body []byte
	if download {
		body, err = format.Write(found)
	} else {
		body, err = s.renderWithToolbar(r, found)
	}
	if err != nil {
		return err
	}
	h := w.Header()
	if download {
		h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": format.FileName(found)}))
	}
	h.Set("Content-Type", cmp.Or(format.MediaType, form.HTML.MediaType))
	h.Set("Content-Security-Policy", page.Policy+"; frame-ancestors 'none'")
	_, _ = w.Write(body) // fails only if the client has disconnected
	return nil
}

func (s *server) renderWithToolbar(r *request, found *report.Report) ([]byte, error) {
	r.Team, _ = query.ChooseTeamWithPast(r.context(), s.Past, r.Whole, string(found.Team)) // or else the other pages would refuse it
	tools := &page.Toolbar{Back: page.Link{Label: ui.Reports.Title, Path: r.SectionLink(ui.Reports)}, Demo: s.Demo}
	for _, format := range []string{"CSV", "JSON"} {
		tools.Downloads = append(tools.Downloads, page.Link{Label: format, Path: query.With(r.URL, "format", strings.ToLower(format))})
	}
	if found.Team != "" {
		tools.Whole = query.With(r.URL, "team", "")
	} else {
		tools.Teams = map[report.Text]string{}
		for _, l := range found.Teams {
			tools.Teams[l.Name] = query.With(r.URL, "team", string(l.Name))
		}
	}

	entries, err := s.Reports.Reports(r.context(), found.Cluster)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e report.Entry) bool { return e.Period.FirstDay != found.Period.FirstDay })
	if found.Revision == 0 || len(entries) < 2 {
		return page.Render(found, tools)
	}
	for _, e := range slices.Backward(entries) {
		revision := page.Link{Label: fmt.Sprintf("Revision %d", e.Revision)}
		if e.Revision != found.Revision {
			revision.Path = r.Link(report.Path(found.Cluster, e.Period.FirstDay, e.Revision, string(found.Team)))
		}
		tools.Revisions, tools.Latest = append(tools.Revisions, revision), revision.Path
	}
	return page.Render(found, tools)
}
