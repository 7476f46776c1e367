package web_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
	"github.com/rackpulse/rackpulse/web"
)

// fakeArchive holds two revisions of one week.
type fakeArchive struct {
	*reporttest.Archive
	week *report.Report
}

func (s fakeArchive) Reports(context.Context, string) ([]report.Entry, error) {
	first := report.Entry{Period: s.week.Period, Revision: 1, Superseded: true, Withheld: "no price was chosen", Currency: "USD"}
	return []report.Entry{{
		Period: s.week.Period, Revision: 2, Reason: "<i>late</i>", Cost: &s.week.Total.Cost, Currency: "USD",
		Deliveries: []report.Delivery{{Channel: "mail", State: report.Retrying, Failure: "550 <nobody>"}},
	}, first}, nil
}

func (s fakeArchive) Report(_ context.Context, _ string, _ report.Date, revision int) (*report.Report, error) {
	r := *s.week
	r.Revision = revision
	return &r, nil
}

func (s fakeArchive) TeamReports(ctx context.Context, cluster string, week report.Date, revision int) ([]*report.Report, error) {
	r, err := s.Report(ctx, cluster, week, revision)
	r.Team = r.Teams[0].Name
	return []*report.Report{r}, err
}

func reportGenerator(t *testing.T, name string) *report.Generator {
	return &report.Generator{
		Archive:  fakeArchive{&reporttest.Archive{Names: []string{name}}, reporttest.Sample(t, name)},
		Schedule: report.DefaultSchedule,
		Price:    pricing.Price{},
	}
}

func handlerWithReports(t *testing.T) http.Handler {
	opts := options(&insight.Cluster{Name: "prod"}, &fakePast{})
	opts.Now = func() time.Time { return reporttest.Monday.AddDate(0, 0, 9) }
	opts.Reports = reportGenerator(t, "<b>")
	return web.New(opts)
}

func TestTheArchiveLeadsToEachRevision(t *testing.T) {
	h := handlerWithReports(t)
	archive := get(t, h, "/clusters/prod/reports", http.StatusOK)
	archive.wantText("The latest week cost $3.36", "9 to 15 March 2026", "the AWS price is assumed", "Revision 2: <i>late</i>", "Mail retrying", "550 <nobody>", "Not sent: no price was chosen")

	latest := get(t, h, archive.link("Open the report"), http.StatusOK)
	latest.wantText("Revision 2, issued", "Set the consumers' rack on <b>")
	latest.wantNoText("Superseded")
	first := get(t, h, "/clusters/prod/reports/2026-03-09?revision=1", http.StatusOK)
	first.wantText("Superseded")
	get(t, h, first.link("a later revision"), http.StatusOK).wantText("Revision 2, issued")
	get(t, h, archive.link("Week so far"), http.StatusOK).wantText("$0.96 so far this week", "Provisional")
}

func TestReportRequests(t *testing.T) {
	h := handlerWithReports(t)
	const pages, api = "/clusters/prod/reports", "/api/v1/clusters/prod/reports"
	for _, c := range []struct {
		path   string
		status int
		want   string
	}{
		{pages + "/range?first_day=2026-03-10&last_day=2026-03-10", http.StatusOK, "$0.48 this period"},
		{pages + "/2026-03-11?format=CSV", http.StatusOK, "attachment; filename=rackpulse-prod-2026-03-09-to-2026-03-15-r2.csv"},
		{pages + "/2026-03-11?format=pdf", http.StatusBadRequest, "html, csv, json or text"},
		{pages + "/range?first_day=soon", http.StatusBadRequest, "This must be a date"},
		{pages + "/2026-01-01", http.StatusNotFound, "No issued week includes 2026-01-01"},
		{"/clusters/other/reports/latest", http.StatusNotFound, "no such cluster"},
		{api, http.StatusOK, `"url":"/clusters/prod/reports/2026-03-09?revision=2"`},
		{api + "/latest?revision=1", http.StatusOK, `"revision":1`},
		{api + "/latest?revision=3", http.StatusNotFound, "its latest is 2"},
		{api + "/yesterday", http.StatusBadRequest, "a date such as"},
	} {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, c.path, nil))
		texts := []string{w.Body.String(), w.Header().Get("Content-Disposition")}
		if w.Code != c.status || !slices.ContainsFunc(texts, func(s string) bool { return strings.Contains(s, c.want) }) {
			t.Errorf("%s: got %d, want %d and %q in %q", c.path, w.Code, c.status, c.want, texts)
		}
	}
}

func TestAReportLeadsToEachTeamsOwn(t *testing.T) {
	h := handlerWithReports(t)
	own := get(t, h, get(t, h, "/clusters/prod/reports/latest", http.StatusOK).link("<b>"), http.StatusOK)
	own.wantText("team <b> only", "Revision 2, issued", "cost $3.36")
	first := get(t, h, "/clusters/prod/reports/latest?revision=1&team=%3Cb%3E", http.StatusOK)
	get(t, h, first.link("a later revision"), http.StatusOK).wantText("team <b> only", "Revision 2, issued")
	get(t, h, attr(find(own.root, ".team")[0], "href"), http.StatusOK).wantNoText("team <b> only")
	get(t, h, "/clusters/prod/reports/latest?team=unattributed", http.StatusNotFound).wantText("has no traffic of team unattributed")
}

func TestTheArchiveKeepsTheTeam(t *testing.T) {
	opts := options(&insight.Cluster{Name: "prod", FoundTeams: []string{"payments"}}, &fakePast{})
	opts.Reports = reportGenerator(t, "payments")
	h := web.New(opts)
	archive := get(t, h, "/clusters/prod/reports?team=payments", http.StatusOK)
	archive.wantText("and $3.36 for team payments")
	for _, label := range []string{"Open the report", "9 to 15 March 2026"} {
		get(t, h, archive.link(label), http.StatusOK).wantText("team payments only")
	}
}
