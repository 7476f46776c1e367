package timermap

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
)

const (
	// memberPoints gives each cell several points, so that few lie across two cells.
	memberPoints = 5 * history.MaxCells
	// maxMemberships is how many of the latest past members are read.
	maxMemberships = 1000
)

// GroupMap is the Map of one group, with its members.
type GroupMap struct {
	*Map
	Group   *Row   // nil if it had no members in the range
	Members []*Row // worst first, past ones included
}

// LoadGroup reads one group with its members. Like Load, it returns a map even with an error.
func LoadGroup(ctx context.Context, past Past, q Query, name string) (*GroupMap, error) {
	m, err := load(ctx, past, q, []string{name})
	result := &GroupMap{Map: m, Group: cmp.Or(m.Rows...)}
	if result.Group == nil {
		return result, err
	}
	if result.Group.Cells == nil {
		result.Group.Cells = make([]history.TimerCell, m.Cells)
	}
	metrics := []history.Metric{history.MemberHeartbeatAge, history.MemberHeartbeatBound}
	if q.Kind.TimerKind == insight.PollTimer {
		metrics = []history.Metric{history.MemberPollGap, history.MemberPollBound}
	}
	series, seriesErr := past.Series(ctx, history.SeriesQuery{Cluster: q.Whole.Name, Subject: name, Metrics: metrics, Range: m.Range(), MaxPoints: memberPoints})
	left, _, leftErr := past.PastMemberships(ctx, history.MembershipQuery{Cluster: q.Whole.Name, Group: name, Range: m.Range(), Page: history.Page{Limit: maxMemberships}})

	b := memberBuilder{GroupMap: result, group: cmp.Or(q.Whole.Group(name), &insight.Group{}), rows: map[string]*Row{}}
	b.addStays(left)
	for _, s := range series {
		b.addSeries(s)
	}
	b.addPeaks()
	result.Members = b.finish()
	return result, errors.Join(err, seriesErr, leftErr)
}

// memberBuilder collects a row for each member name.
type memberBuilder struct {
	*GroupMap
	group *insight.Group // as it is now
	rows  map[string]*Row
}

func (b *memberBuilder) row(name string) *Row {
	if b.rows[name] == nil {
		b.rows[name] = &Row{GroupTimers: history.GroupTimers{Name: name, Cells: make([]history.TimerCell, b.Cells)}}
	}
	return b.rows[name]
}

// between returns the cells that overlap the time from from up to before, as a half-open range.
func (b *memberBuilder) between(from, before time.Time) (first, end int) {
	return max(b.CellAt(from), 0), min(b.CellAt(before.Add(-time.Millisecond))+1, b.Cells)
}

// addStays marks when each member was in the group. A name that was in several pods gets none.
func (b *memberBuilder) addStays(left []history.Membership) {
	end := b.Range().To
	stay := func(name, pod string, since, until time.Time) {
		if !since.Before(end) {
			return
		}
		_, seen := b.rows[name]
		row := b.row(name)
		if !seen {
			row.Pod = pod
		} else if row.Pod != pod {
			row.Pod = ""
		}
		if !seen && until.Before(end) {
			row.Left = until
		}
		for cell, last := b.between(since, until); cell < last; cell++ {
			row.Cells[cell].HadMembers = true
		}
	}
	for _, members := range [][]insight.Member{b.group.Members, b.group.LastMembers} {
		for i := range members {
			stay(members[i].Name, members[i].Labels.PodName(), members[i].Since, end)
		}
	}
	for i := range left { // the most recently ended first
		stay(left[i].Name, left[i].PodName(), left[i].Since, left[i].Ended)
	}
}

// addSeries adds a member's stored readings. One that lasts into later cells fills those
// that have none of their own.
func (b *memberBuilder) addSeries(s history.Series) {
	for _, p := range s.Points {
		if cell := b.CellAt(p.At); cell >= 0 && cell < b.Cells {
			c, r := &b.row(s.Key).Cells[cell], b.reading(s, p, cell)
			c.HadMembers = true
			if r.Compare(c.Reading) > 0 {
				c.Reading = r
			}
		}
	}
	for _, p := range s.Points {
		for cell, end := b.between(p.At, p.At.Add(p.Span)); cell < end; cell++ {
			if c := &b.row(s.Key).Cells[cell]; c.HadMembers && c.Evidence == cluster.Unknown {
				c.Reading = b.reading(s, p, cell)
			}
		}
	}
}

// reading completes a point, which has only a value. The limit is the member's own while it
// has been in the group, and else that of the group's worst member at the time.
func (b *memberBuilder) reading(s history.Series, p history.Point, cell int) history.Reading {
	then := b.Group.Cells[cell]
	limit := cluster.Figure[time.Duration]{Value: then.Limit, Evidence: then.LimitEvidence, Bound: then.LimitBound}
	value := cluster.Infer(format.ToDuration(p.Max), cluster.Exact, "")
	m := b.group.MemberNamed(s.Key)
	if m != nil && !p.At.Before(m.Since) && m.InstanceID == "" { // a static member may have restarted with another
		limit = b.Query.Kind.OfMember(m).Limit
	}
	switch s.Metric {
	case history.MemberHeartbeatBound, history.MemberPollBound:
		value.Bound = cluster.AtMost
	case history.MemberHeartbeatAge:
		value.Evidence = cluster.Measured
	default:
		if m != nil && m.Metrics != "" && then.Evidence == cluster.Measured {
			value.Evidence = cluster.Measured
		}
	}
	return history.NewReading(value, limit)
}

// addPeaks adds evictions, and the readings near the limit that the group's cells keep for
// longer than a member's own are kept.
func (b *memberBuilder) addPeaks() {
	for i, cell := range b.Group.Cells {
		if cell.Member.Name != "" {
			b.row(cell.Member.Name).Cells[i].Add(&history.TimerCell{Reading: cell.Reading, HadMembers: true})
		}
	}
	for i := range b.Evictions {
		d := &b.Evictions[i]
		cell := b.CellAt(d.At)
		if cell < 0 || cell >= b.Cells {
			continue
		}
		if cell+1 < b.Cells && b.Group.Cells[cell].Evictions == 0 && b.Group.Cells[cell+1].Evictions > 0 {
			cell++ // the group's cell is that of the cycle that saw it
		}
		b.row(d.Member).Cells[cell].Add(&history.TimerCell{Evictions: 1, HadMembers: true})
	}
}

func (b *memberBuilder) finish() []*Row {
	rows := make([]Row, 0, len(b.rows))
	for _, member := range b.rows {
		for i := range member.Cells {
			worse := member.Total.Add(&member.Cells[i])
			if worse {
				member.WorstAt = b.Start(i)
			}
			member.Trend.Add(i, member.Cells[i].Reading)
		}
		row := b.newRow(member.GroupTimers, b.stateNow(member.Name))
		row.Pod, row.Left = member.Pod, member.Left
		rows = append(rows, row)
	}
	return b.sorted(rows)
}

// stateNow is the state that a group of only that member would have.
func (b *memberBuilder) stateNow(name string) summary.TimerState {
	kind := b.Query.Kind
	if blamed := cmp.Or(kind.VerdictMember(b.group), kind.Of(b.group).Member); blamed == name && b.Group.State.InTrouble() && summary.UnsteadyMembers(b.group) == 0 {
		return b.Group.State
	}
	m := b.group.MemberNamed(name)
	if m == nil {
		return summary.NoMembers
	}
	return kind.State(&insight.Group{Members: []insight.Member{*m}, Heartbeat: m.Heartbeat, Poll: m.Poll})
}
