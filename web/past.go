package web

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

// maxPastGroups is how many groups' history a page about a past range reads.
const maxPastGroups = table.PageSize

// pastOrPresent serves past if the chosen range has ended, and otherwise present. The past
// comes from the store alone, so it needs no collection.
func pastOrPresent(section ui.Section, past, present handler) handler {
	past, present = inSection(section, past), afterCollection(section, present)
	return func(r *request) (ui.Page, error) {
		if r.readWindow(query.LastHour) == nil && r.Window.Past(r.Now) {
			return past(r)
		}
		return present(r)
	}
}

// storedSeries reads a subject's metrics over a range, with the samples that were in force at its start.
func (s *server) storedSeries(r *request, subject string, over history.Range, metrics ...history.Metric) ([]history.Series, error) {
	over.From = over.From.Add(-2 * max(r.Whole.Interval, 10*time.Second))
	return s.Past.Series(r.context(), history.SeriesQuery{
		Cluster: r.Cluster.Name, Subject: subject, Metrics: metrics, Range: over, MaxPoints: chartPoints, Highest: chartSeries,
	})
}

func (s *server) pastOverview(r *request) (ui.Page, error) {
	ofTeam := func(group string) bool { return r.Team == "" || r.Whole.TeamOfGroup(group) == r.Team }
	v, err := s.pastPart(r, r.HasFinding, ofTeam)
	if err != nil {
		return ui.Page{}, err
	}
	answer := v.Answer()
	if r.Team == "" {
		v.History.Series, err = s.storedSeries(r, "", r.Window.Range, history.ClusterLag, history.ClusterProduceRate)
	} else {
		answer.Text = r.Team + ": " + answer.Text
	}
	if err != nil {
		return ui.Page{}, err
	}
	costs, err := s.overviewCosts(r)
	return ui.Page{Answer: answer, HasRange: true, Past: true, Body: view.PastOverviewPage(r.Scope, v, costs, s.timerMaps(r))}, err
}

func (s *server) pastService(r *request) (ui.Page, error) {
	found, cost, err := s.serviceOfRange(r)
	if err != nil {
		return ui.Page{}, err
	}
	charged := map[string]bool{} // stored traffic also names the groups that have since been deleted
	for i := range cost.Costs.Routes {
		group := cost.Costs.Routes[i].Group
		charged[group] = group != ""
	}
	ofService := func(group string) bool { return charged[group] || r.Whole.ServiceOfGroup(group) == found.Service }
	v, err := s.pastPart(r, func(f *insight.Finding) bool { return slices.ContainsFunc(f.Groups, ofService) }, ofService)
	if err != nil {
		return ui.Page{}, err
	}
	events := s.serviceEvents(r, found, slices.Concat(found.Reads(), found.Writes(r.Whole)))
	answer := v.Answer()
	answer.Text = format.Name(found.Name) + ": " + answer.Text
	return ui.Page{Subject: found.String(), Answer: answer, HasRange: true, Past: true, Body: view.PastServicePage(r.Scope, v, &cost.Costs, events)}, nil
}

// serviceOfRange returns the service that the URL names, with its cost. A service that no longer
// exists is found if it had traffic in the page's range.
func (s *server) serviceOfRange(r *request) (*summary.Service, *view.ServiceCost, error) {
	found, err := namedService(r)
	missing, gone := errors.AsType[*notFoundError](err)
	if gone {
		found = &summary.Service{Service: attribution.ParseService(strings.TrimSpace(r.URL.Query().Get("name"))), Part: &insight.Cluster{}}
	} else if err != nil {
		return nil, nil, err
	}
	cost, err := s.serviceCost(r, found)
	if err == nil && gone && (!found.Known() || len(cost.Costs.Routes) == 0) {
		return nil, nil, missing
	}
	return found, cost, err
}

// pastPart reads the findings and the groups of a part of the cluster. History does not list
// a part's groups, so they are those that its findings name, and those that it has now.
func (s *server) pastPart(r *request, hasFinding func(*insight.Finding) bool, hasGroup func(string) bool) (*view.PastPart, error) {
	findings, err := s.findingsDuring(r, "")
	if err != nil {
		return nil, err
	}
	v := &view.PastPart{History: view.History{Range: r.Window.Range}}
	v.Range, v.Findings = r.Window.Range, slices.DeleteFunc(findings, func(f insight.Finding) bool { return !hasFinding(&f) })

	var names []string
	for i := range v.Findings {
		names = append(names, v.Findings[i].Groups...)
	}
	for _, g := range groupsWhere(r.Whole, func(g *insight.Group) bool { return g.Kind.Has(cluster.Offsets) }) {
		names = append(names, g.Name)
	}
	seen := map[string]bool{}
	names = slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated || !hasGroup(name)
	})

	read := min(len(names), maxPastGroups)
	v.Unread = names[read:]
	for _, name := range names[:read] {
		series, err := s.storedSeries(r, name, r.Window.Range, pastGroupMetrics...)
		if err != nil {
			return nil, err
		}
		v.Add(name, series)
	}
	v.Timers, err = s.worstTimers(r, names[:read]...)
	return v, err
}

// worstTimers reads how near to their limits some groups came in the page's range.
func (s *server) worstTimers(r *request, groups ...string) (view.PastTimers, error) {
	if len(groups) == 0 { // an empty query would select every group
		return view.PastTimers{}, nil
	}
	read := func(kind summary.TimerKind) (map[string]history.Reading, error) {
		stored, err := s.Past.Timers(r.context(), history.TimerQuery{Cluster: r.Cluster.Name, Kind: kind.TimerKind, Range: r.Window.Range, Groups: groups})
		worst := map[string]history.Reading{}
		for i := range stored.Groups {
			worst[stored.Groups[i].Name] = stored.Groups[i].Total.Reading
		}
		return worst, err
	}
	polls, pollErr := read(summary.Polls)
	heartbeats, heartbeatErr := read(summary.Heartbeats)
	return view.PastTimers{Poll: polls, Heartbeat: heartbeats}, cmp.Or(pollErr, heartbeatErr)
}

// findingsDuring reads the findings that overlap the page's range, worst first. group may be empty.
func (s *server) findingsDuring(r *request, group string) ([]insight.Finding, error) {
	findings, _, err := s.Past.Findings(r.context(), history.FindingQuery{Cluster: r.Cluster.Name, Range: r.Window.Range, Group: group})
	return slices.SortedStableFunc(slices.Values(findings), func(a, b insight.Finding) int { return cmp.Compare(b.Severity, a.Severity) }), err
}

// pastGroupMetrics are those that summary.PastGroup needs.
var pastGroupMetrics = []history.Metric{
	history.GroupSeverity, history.GroupVerdict, history.GroupLag, history.GroupBehind, history.GroupProduceRate, history.GroupConsumeRate,
	history.GroupPollGap, history.GroupHeartbeatAge, history.GroupMembers, history.GroupLagAtLeast, history.GroupBehindAtLeast,
}

func (s *server) pastGroup(r *request) (ui.Page, error) {
	name, err := r.required("name")
	if err != nil {
		return ui.Page{}, err
	}
	var lastSeen time.Time
	if r.Whole.Group(name) == nil {
		lastSeen, err = s.lastSeen(r, name)
		if err != nil {
			return ui.Page{}, err
		}
	}
	if !r.Window.Past(r.Now) { // the group is gone, so show its last hour, or as much as was asked for
		r.Window = query.Window{Range: history.Range{From: lastSeen.Add(-r.Window.To.Sub(r.Window.From)), To: lastSeen}}
	}
	v, err := s.readPastGroup(r, name)
	if err != nil {
		return ui.Page{}, err
	}
	answer := v.Answer()
	if !lastSeen.IsZero() && !r.Cluster.At.IsZero() {
		answer.Detail += " Kafka no longer lists this group. It was last seen at " + format.Timestamp(lastSeen, r.Zone()) + "."
	}
	return ui.Page{Subject: name, Answer: answer, HasRange: true, Past: true, Actions: view.PastGroupActions(r.Scope, v), Body: view.PastGroupPage(r.Scope, v)}, nil
}

func (s *server) readPastGroup(r *request, name string) (*view.PastGroup, error) {
	const longestWithPartitions = 6 * time.Hour // their samples are many, and are not rolled up
	over, now := r.Window.Range, r.Whole.Group(name)
	metrics := slices.Concat(pastGroupMetrics, []history.Metric{history.MemberPollGap, history.MemberHeartbeatAge})
	if over.To.Sub(over.From) <= longestWithPartitions {
		metrics = append(metrics, history.PartitionLag)
	}
	series, seriesErr := s.storedSeries(r, name, over, metrics...)
	atEnd, endErr := s.storedSeries(r, name, history.Range{From: over.To, To: over.To}, pastGroupMetrics...)
	findings, findingsErr := s.findingsDuring(r, name)
	events, eventsErr := s.events(r, "changes", history.EventQuery{Group: name, Topics: topicsOf(now)}, query.Filter{})

	v := &view.PastGroup{
		PastGroup: summary.NewPastGroup(name, over, series), End: summary.NewPastGroup(name, over, atEnd),
		History: view.History{Range: over, Series: series, Events: s.chartEvents(r, name, over)}, Findings: findings, Events: events,
	}
	left, total := s.pastMembers(r, name, over)
	v.SetMembers(now, left, total)
	timers, timersErr := s.worstTimers(r, name)
	v.SetTimers(timers)
	return v, cmp.Or(seriesErr, endErr, findingsErr, eventsErr, timersErr)
}

// lastSeen returns when a group's last sample was stored. It finds the last point of all
// history, and then the last point within that one, in finer steps.
func (s *server) lastSeen(r *request, name string) (last time.Time, err error) {
	over := history.Range{From: r.Now.Add(-query.MaxWindow), To: r.Now}
	for range 3 { // days, then minutes, then samples
		series, err := s.storedSeries(r, name, over, history.GroupMembers, history.GroupLag)
		if err != nil {
			return last, err
		}
		var latest history.Point
		for _, one := range series {
			if n := len(one.Points); n > 0 && one.Points[n-1].At.After(latest.At) {
				latest = one.Points[n-1]
			}
		}
		if latest.At.IsZero() {
			break
		}
		last, over = latest.At.In(r.Zone()), history.Range{From: latest.At, To: latest.At.Add(latest.Span)}
	}
	if last.IsZero() {
		return last, &notFoundError{"There is no group " + format.Name(name), "Kafka does not list it, and no history of it is stored."}
	}
	return last.Add(time.Second).Truncate(time.Second), nil
}
