package web

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

const (
	// maxChangesBefore is how many of the events before a finding its page lists.
	maxChangesBefore = 8
	// chartsAfterEnd is how far the charts extend past a finding's end.
	chartsAfterEnd = time.Minute
)

// evidenceMetrics are the metrics that a finding's page draws.
var evidenceMetrics = slices.Concat(groupMetrics, []history.Metric{history.MemberHeartbeatAge, history.PartitionLag})

var errNoFinding = &notFoundError{"There is no such finding", "It may have been deleted with old history."}

func (s *server) finding(r *request) (ui.Page, error) {
	inc, err := s.incident(r)
	if err != nil {
		return ui.Page{}, err
	}
	f := &view.Finding{Incident: inc, Summary: inc.Markdown(findingURL(r, inc.ID))}
	if len(inc.Groups) > 0 {
		f.EvidenceGroup = cmp.Or(r.URL.Query().Get("group"), inc.Groups[0])
		if !slices.Contains(inc.Groups, f.EvidenceGroup) {
			return ui.Page{}, &query.Error{Name: "group", Value: f.EvidenceGroup, Want: "a group that the finding affects"}
		}
		f.Evidence = s.findingHistory(r, inc, f.EvidenceGroup)
		r.Window.Range = f.Evidence.Range // which the range fields hold
		if r.Window.Chosen == "" {
			r.Window.Preset = ""
		}
	}
	return ui.Page{
		Subject:  inc.Title,
		Answer:   inc.Answer(),
		HasRange: len(inc.Groups) > 0,
		OwnRange: true,
		Actions:  view.FindingActions(r.Scope, f),
		Body:     templ.Join(view.FindingAlert(s.alertsView(r), &inc.Finding), view.FindingPage(r.Scope, f)),
	}, nil
}

// findingSummary serves the Markdown that the finding's page copies.
func (s *server) findingSummary(w http.ResponseWriter, req *http.Request) {
	r := s.newRequest(req)
	inc, err := s.incident(r)
	if err != nil {
		page := s.errorPage(r, ui.Section{}, err)
		http.Error(w, page.Answer.Text+": "+page.Answer.Detail, page.Status)
		return
	}
	writeText(w, inc.Markdown(findingURL(r, inc.ID)))
}

// incident loads the finding that the path names. An open one comes from memory, so that
// an alert's link works while the store is failing.
func (s *server) incident(r *request) (*summary.Incident, error) {
	if r.Cluster == nil {
		return nil, errNoCluster
	}
	id := chi.URLParam(r.http, "id")
	inc := &summary.Incident{Cluster: r.Cluster.Name, AsOf: r.Cluster.At.In(r.Zone()), Demo: s.Demo}
	if open := r.Whole.Finding(id); open != nil {
		inc.Finding, inc.Stale = *open, r.Stale()
		if r.Cluster.At.IsZero() { // it is from before a restart
			inc.AsOf = inc.Opened.In(r.Zone())
		}
	} else {
		var err error
		inc.Finding, err = s.Past.Finding(r.context(), inc.Cluster, id)
		if errors.Is(err, history.ErrNotFound) {
			return nil, errNoFinding
		} else if err != nil {
			return nil, err
		}
		inc.AsOf, inc.Stale = inc.Opened.In(r.Zone()), inc.Open()
		inc.FindFollowUps(r.Whole.Findings)
	}
	inc.Finding = format.FindingIn(inc.Finding, r.Zone())
	if r.HasTeams() {
		inc.Teams = r.Whole.TeamsOfFinding(&inc.Finding)
	}

	q := history.EventQuery{
		Cluster: inc.Cluster,
		Range:   history.Range{From: inc.Since.Add(-summary.LeadUp), To: inc.Opened},
		Page:    history.Page{Limit: maxChangesBefore},
	}
	if len(inc.Groups) == 1 {
		q.Group, q.Topics = inc.Groups[0], topicsOf(r.Whole.Group(inc.Groups[0]))
	}
	changes, total, err := s.Past.Events(r.context(), q)
	if err == nil {
		inc.Observed, err = s.observed(r, history.Range{From: q.From, To: inc.Since})
	}
	if s.checkHistory(r, err) {
		inc.Changes, inc.ChangeCount = changes, cluster.Some(total)
	}
	return inc, nil
}

// observed returns for how much of a range the cluster was collected, to within a cell of the heat maps.
func (s *server) observed(r *request, during history.Range) (time.Duration, error) {
	m, err := s.Past.Timers(r.context(), history.TimerQuery{Cluster: r.Cluster.Name, Range: during, Kind: summary.Heartbeats.TimerKind, Groups: []string{}})
	var sum time.Duration
	for cell, seen := range m.Observed {
		if seen {
			start := m.Start(cell).Sub(during.From)
			sum += max(0, min(start+m.Step, during.To.Sub(during.From))-max(start, 0))
		}
	}
	return sum, err
}

func (s *server) findingHistory(r *request, inc *summary.Incident, group string) view.History {
	h := view.History{Range: history.Range{From: inc.Since.Add(-summary.LeadUp), To: r.Now}, Highlight: inc.Period()}
	if !inc.Open() && inc.End.Add(chartsAfterEnd).Before(r.Now) {
		h.Range.To = inc.End.Add(chartsAfterEnd)
	}
	evidence := history.SeriesQuery{Cluster: inc.Cluster, Subject: group, Metrics: evidenceMetrics, MaxPoints: chartPoints, Highest: chartSeries}
	var err error
	switch zoom := r.Window.Range; {
	case r.Window.Chosen == "":
		h.Series, err = s.Past.FindingSeries(r.context(), inc.ID, evidence)
		h.SkipEmptyStart()
	case zoom.From.Before(h.Range.From.Truncate(time.Second)) || zoom.To.After(h.Range.To): // the finding keeps no evidence there
		h.Range = zoom
		h.Series, err = s.series(r, group, groupMetrics...)
	default:
		h.Range, evidence.Range = zoom, zoom
		h.Series, err = s.Past.FindingSeries(r.context(), inc.ID, evidence)
	}
	if errors.Is(err, history.ErrNotFound) { // the finding is not stored yet, but its group's history is
		evidence.Range = h.Range
		h.Series, err = s.Past.Series(r.context(), evidence)
	}
	s.checkHistory(r, err)
	h.Range = h.Range.In(r.Zone())
	h.Events = s.chartEvents(r, group, h.Range)
	h.SetLimits(r.Whole.Group(group))
	past, _ := s.pastMembers(r, group, h.Range)
	h.NameMembers(r.Whole.Group(group), past)
	return h
}

// findingURL returns a finding's absolute URL, which shows the same charts in the same zone.
func findingURL(r *request, id string) string {
	return r.address(link.Finding(r.Cluster.Name, id))
}
