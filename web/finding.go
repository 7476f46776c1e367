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
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

const (
	changesBefore = 8
	// aftermath is how far the charts go on after a finding has ended.
	aftermath = time.Minute
)

// evidenceMetrics are those that a finding's page draws.
var evidenceMetrics = slices.Concat(groupMetrics, []history.Metric{history.MemberHeartbeatAge, history.PartitionLag})

var errNoFinding = &notFoundError{"There is no such finding", "It may be older than history is kept."}

func (s *server) finding(r *request) (ui.Page, error) {
	in, err := s.incident(r)
	if err != nil {
		return ui.Page{}, err
	}
	f := &view.Finding{Incident: in, Summary: in.Markdown(findingAddress(r, in.ID))}
	if f.Affected, err = view.AffectedTable(r.Scope).Apply(r.URL, in.Groups); err != nil {
		return ui.Page{}, err
	}
	if len(in.Groups) > 0 {
		f.EvidenceGroup = cmp.Or(r.URL.Query().Get("group"), in.Groups[0])
		if !slices.Contains(in.Groups, f.EvidenceGroup) {
			return ui.Page{}, &query.Error{Name: "group", Value: f.EvidenceGroup, Want: "a group that the finding affects"}
		}
		f.Evidence = s.evidence(r, in, f.EvidenceGroup)
	}
	alerts := view.NewAlerts(r.Scope, s.Alerts.Status(in.Cluster), s.Demo)
	return ui.Page{
		Subject: in.Title,
		Answer:  in.Answer(),
		Actions: view.FindingActions(r.Scope, f),
		Body:    templ.Join(view.FindingAlert(alerts, &in.Finding), view.FindingPage(r.Scope, f)),
	}, nil
}

// findingSummary serves the Markdown that the finding's page copies.
func (s *server) findingSummary(w http.ResponseWriter, req *http.Request) {
	r := s.newRequest(req)
	in, err := s.incident(r)
	if err != nil {
		status, page := s.explain(r, ui.Section{}, err)
		http.Error(w, page.Answer.Text+": "+page.Answer.Detail, status)
		return
	}
	writeText(w, in.Markdown(findingAddress(r, in.ID)))
}

// incident finds the finding that the path names. An open one comes from memory,
// so that the link in an alert works while the store does not.
func (s *server) incident(r *request) (*summary.Incident, error) {
	if r.Cluster == nil {
		return nil, errNoCluster
	}
	id := chi.URLParam(r.http, "id")
	in := &summary.Incident{Cluster: r.Cluster.Name, AsOf: r.Cluster.At.In(r.Zone()), Demo: s.Demo}
	if i := slices.IndexFunc(r.Whole.Findings, func(f insight.Finding) bool { return f.ID == id }); i >= 0 {
		in.Finding, in.Stale = r.Whole.Findings[i], r.Stale()
	} else {
		var err error
		if in.Finding, err = s.Past.Finding(r.context(), in.Cluster, id); errors.Is(err, history.ErrNotFound) {
			return nil, errNoFinding
		} else if err != nil {
			return nil, err
		}
		in.AsOf, in.Stale = in.Opened, in.Open()
		in.FindSequels(r.Whole.Findings)
	}
	if len(r.Whole.Teams) > 0 {
		in.Teams = r.Whole.TeamsOfFinding(&in.Finding)
	}

	q := history.EventQuery{
		Cluster: in.Cluster,
		Range:   history.Range{From: in.Since.Add(-summary.LeadUp), To: in.Opened},
		Page:    history.Page{Limit: changesBefore},
	}
	if len(in.Groups) == 1 {
		q.Group, q.Topics = in.Groups[0], topicsOf(r.Whole.Group(in.Groups[0]))
	}
	if changes, total, err := s.Past.Events(r.context(), q); s.tolerate(r, err) {
		in.Changes, in.ChangeCount = changes, cluster.Some(total)
	}
	return in, nil
}

func (s *server) evidence(r *request, in *summary.Incident, group string) view.History {
	h := view.History{Range: history.Range{From: in.Since.Add(-summary.LeadUp), To: r.Now}, Highlight: in.Spell()}
	if !in.Open() && in.End.Add(aftermath).Before(r.Now) {
		h.Range.To = in.End.Add(aftermath)
	}
	points := chartPoints
	if r.Window.Chosen != "" {
		// Evidence is read whole, so a zoom into it needs more of its points.
		h.Range, points = r.Window.Range, 8*chartPoints
	}
	var err error
	h.Series, err = s.Past.FindingSeries(r.context(), in.Cluster, in.ID, group, points, evidenceMetrics...)
	s.tolerate(r, err)
	if r.Window.Chosen == "" {
		h.SkipEmptyStart()
	}
	h.Range = h.Range.In(r.Zone())
	h.Events = s.marks(r, group, h.Range)
	h.SetLimits(r.Whole.Group(group))
	return h
}

// findingAddress is a finding's URL as this reader has reached it.
func findingAddress(r *request, id string) string {
	return query.BaseURL(r.http) + link.Finding(r.Cluster.Name, id)
}
