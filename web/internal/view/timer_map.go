package view

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/chart"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/timermap"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// TimerGroupParam names the group whose members a timer's page shows.
const TimerGroupParam = "group"

type timerRow = timermap.Row

// TimerMap is the heat map of groups, as one page of a table.
type TimerMap struct {
	*timermap.Map
	Shown []*timerRow // the rows of that page, which need their cells before it is rendered
	table *table.Table
}

// NewTimerMap picks the rows that the URL asks for.
func NewTimerMap(s *ui.Scope, m *timermap.Map) *TimerMap {
	v := &TimerMap{Map: m}
	name := nameColumn("Group", func(r *timerRow) string { return r.Name }, func(name string) string { return timerGroupLink(s, m.Query.Kind, name) })
	team := func(r *timerRow) string { return s.Whole.TeamOfGroup(r.Name) }
	note := func(r *timerRow) string {
		if !s.HasTeams() || s.Team != "" {
			return ""
		}
		return team(r)
	}
	present := func(r *timerRow) insight.Timer {
		if g := s.Whole.Group(r.Name); g != nil && r.State == summary.WithinLimit {
			return m.Query.Kind.Timer(g)
		}
		return insight.Timer{}
	}
	spec := timerMapSpec(s, m, name, worstColumn(m, present), note, func(r *timerRow) chart.Zoom {
		v.Shown = append(v.Shown, r)
		return zoomTo(s, m.Query.Kind, url.Values{TimerGroupParam: {r.Name}})
	})
	spec.Noun = "group"
	spec.Columns[0].Fields = []table.Field[timerRow]{table.TextField("Group", name.Text), table.TextField("Team", team)}
	spec.Columns[2] = withFields(spec.Columns[2],
		table.TextField("Member", func(r *timerRow) string { return r.Total.Member.Name }),
		table.TextField("Pod", func(r *timerRow) string { return r.Total.Member.Pod }))
	spec.SearchText = func(r *timerRow) []string {
		if g := s.Whole.Group(r.Name); g != nil {
			return groupSearchText(g)
		}
		return nil
	}
	v.table = spec.ApplyTo(s.URL, slices.Clone(m.Rows))
	return v
}

// memberMapTable is the heat map of one group's members.
func memberMapTable(s *ui.Scope, m *timermap.GroupMap) *table.Table {
	title := func(r *timerRow) string { return cmp.Or(podWithoutNamespace(r.Pod), r.Name) }
	name := nameColumn("Member", title, noLink)
	name.Fields = []table.Field[timerRow]{
		table.TextField("Member", func(r *timerRow) string { return r.Name }),
		table.TextField("Pod", func(r *timerRow) string { return r.Pod }),
		table.TimeField("Left", func(r *timerRow) time.Time { return r.Left }),
	}
	note := func(r *timerRow) string {
		if !r.Left.IsZero() {
			return "Left " + format.ShortTime(r.Left, s.Now)
		}
		if r.Pod != "" {
			return r.Name
		}
		return ""
	}
	zoom := zoomTo(s, m.Query.Kind, url.Values{TimerGroupParam: {m.Group.Name}})
	present := func(r *timerRow) insight.Timer {
		if g := s.Whole.Group(m.Group.Name); g != nil && g.MemberNamed(r.Name) != nil {
			return *m.Query.Kind.OfMember(g.MemberNamed(r.Name))
		}
		return insight.Timer{}
	}
	spec := timerMapSpec(s, m.Map, name, worstColumn(m.Map, present), note, func(*timerRow) chart.Zoom { return zoom })
	spec.Noun, spec.Columns[1].Heading = "member", timerAxis(s, m.Map, zoom)
	return spec.ApplyTo(s.URL, slices.Clone(m.Members))
}

// worstColumn shows a row's worst reading. Upper bounds give no worst for a range with an unknown
// part, such as Rackpulse's first collection. A row that is within its limit now then shows the
// reading that the headline counts it by.
func worstColumn(m *timermap.Map, present func(*timerRow) insight.Timer) table.Column[timerRow] {
	worst := func(r *timerRow) (t insight.Timer, note string) {
		if !m.Query.Ended && r.Total.Evidence == cluster.Unknown {
			if now := present(r); summary.CalmState(history.NewReading(now.Worst, now.Limit)) == summary.WithinLimit {
				return now, "recent worst"
			}
		}
		return timermap.Timer(r.Total.Reading), ""
	}
	column := timerColumn("Worst", func(r *timerRow) insight.Timer { t, _ := worst(r); return t })
	column = withDetail(column, "Worst note", func(r *timerRow) string { _, note := worst(r); return note })
	return withFields(column, table.TimeField("Worst from", func(r *timerRow) time.Time { return r.WorstAt }))
}

// timerMapSpec has the four columns that the style sheet lays out: name, cells, worst and trend.
func timerMapSpec(s *ui.Scope, m *timermap.Map, name, worst table.Column[timerRow], note func(*timerRow) string, zoom func(*timerRow) chart.Zoom) table.Spec[timerRow] {
	nameCell := name.Cell
	name.Cell = func(r *timerRow) templ.Component { return timerRowName(nameCell(r), r, note(r)) }
	name = withFields(name,
		table.TextField("Status", func(r *timerRow) string { return r.State.Label }),
		countField("Evictions", func(r *timerRow) int { return r.Total.Evictions }))
	return table.Spec[timerRow]{
		ID: "map",
		Columns: []table.Column[timerRow]{
			name,
			{
				Title: "History", Heading: timerAxis(s, m, zoomTo(s, m.Query.Kind, url.Values{})),
				Cell: func(r *timerRow) templ.Component { return timerStrip(s, m, r, zoom(r)) },
			},
			worst,
			{
				Title: "Trend", Cell: trendCell,
				Value:  func(r *timerRow) string { return string(r.Direction) },
				Number: func(r *timerRow) (float64, bool) { return r.Change, r.Direction != "" },
			},
		},
		Foldable: func(r *timerRow) bool { return !m.Notable(r) },
		FoldedAs: "with no sign of trouble",
	}
}

func podWithoutNamespace(pod string) string { return pod[strings.IndexByte(pod, '/')+1:] }

func axisOf(s *ui.Scope, m *timermap.Map) *chart.TimerAxis {
	return &chart.TimerAxis{Grid: m.Grid, Observed: m.Observed, Zone: s.Zone()}
}

func timerSection(kind summary.TimerKind) ui.Section {
	if kind.TimerKind == insight.HeartbeatTimer {
		return ui.Heartbeats
	}
	return ui.Polls
}

func timerGroupLink(s *ui.Scope, kind summary.TimerKind, group string) string {
	return s.ScopedLink(link.Cluster(s.Cluster.Name) + timerSection(kind).Path + "?" + url.Values{TimerGroupParam: {group}}.Encode())
}

// zoomTo links to a timer's page with those parameters. A range that has not ended stays open,
// so that its page goes on showing the present.
func zoomTo(s *ui.Scope, kind summary.TimerKind, values url.Values) chart.Zoom {
	path := link.Cluster(s.Cluster.Name) + timerSection(kind).Path
	page, _ := url.Parse(s.RangelessLink(path + "?" + values.Encode()))
	return func(r history.Range) string { return rangeLink(page, r, s.Now) }
}

func rangeLink(page *url.URL, r history.Range, now time.Time) string {
	to := r.To.UTC().Format(time.RFC3339)
	if r.To.After(now) {
		to = ""
	}
	return query.With(page, "range", "", "from", earlier(r.From, now.Add(-time.Minute)).UTC().Format(time.RFC3339), "to", to)
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// zoomOutLink links to a longer range around the chosen one. It is empty for a preset, and for a long range.
func zoomOutLink(s *ui.Scope) string {
	const margins, longest = 5, 30 * 24 * time.Hour
	length := s.Window.To.Sub(s.Window.From)
	if s.Window.Preset != "" || length > longest {
		return ""
	}
	return rangeLink(s.URL, history.Range{From: s.Window.From.Add(-margins * length), To: s.Window.To.Add(margins * length)}, s.Now)
}

// closestRow is a group with the steps that would give it more room.
type closestRow struct {
	*timerRow
	Advice []insight.Advice
}

// closest returns the first few groups that have advice, or that are moving towards their limit.
func closest(m *timermap.Map) (found []closestRow) {
	for _, row := range m.Rows {
		if len(found) == shortListLen {
			break
		}
		if advice := m.Advice(row); len(advice) > 0 || row.Direction == history.Rising {
			found = append(found, closestRow{row, advice})
		}
	}
	return found
}

// unmeasured reports whether a group had members, but no reading other than an upper bound.
func unmeasured(r *timerRow) bool { return r.Total.HadMembers && !r.Total.Reached() }
