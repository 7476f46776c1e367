// Package timermap joins the stored heartbeat ages or poll gaps of a range with the
// cluster's present state, for the pages and the API alike.
package timermap

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/headroom"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
)

// MaxEvictions is the most evictions that a Map lists. Its rows count them all.
const MaxEvictions = 500

// Past is the stored history.
type Past interface {
	Timers(context.Context, history.TimerQuery) (history.TimerMap, error)
	Evictions(context.Context, history.EvictionQuery) ([]history.GroupDeparture, error)
	Series(context.Context, history.SeriesQuery) ([]history.Series, error)
	PastMemberships(context.Context, history.MembershipQuery) ([]history.Membership, int, error)
}

// Query selects a timer, a range and a team's part of a cluster.
type Query struct {
	Kind summary.TimerKind
	query.View
	history.Range
	// Ended is set for a range in the past. The present state is then left out.
	Ended bool
}

// Map is how near to one limit some groups came.
type Map struct {
	Query Query
	history.Grid
	Observed  []bool                   // for each cell
	Rows      []*Row                   // worst first
	Present   []summary.TimerGroup     // worst first; nil for a range that has ended
	Evictions []history.GroupDeparture // the latest, newest first
}

// Row is a group, or one member of a group.
type Row struct {
	history.GroupTimers
	// State is the present one, or else that of the range.
	State summary.TimerState
	// Earlier is the state of the range if that was trouble, and there is none now.
	Earlier   summary.TimerState
	Direction history.Direction
	Change    float64 // in the share of the limit, along the trend

	Pod  string    // of a member
	Left time.Time // when a member left for the last time; zero if it was there at the end
}

// Load reads the totals of all groups. If history cannot be read, it returns the error
// with a map that has only the present.
func Load(ctx context.Context, past Past, q Query) (*Map, error) { return load(ctx, past, q, nil) }

func load(ctx context.Context, past Past, q Query, only []string) (*Map, error) {
	stored, err := past.Timers(ctx, history.TimerQuery{Cluster: q.Whole.Name, Kind: q.Kind.TimerKind, Range: q.Range, Groups: only})
	if err != nil {
		stored = history.TimerMap{Grid: history.NewGrid(q.Range, time.Second)}
		stored.Observed = make([]bool, stored.Cells)
	}
	m := &Map{Query: q, Grid: stored.Grid, Observed: stored.Observed}
	wanted := func(group string) bool {
		if only != nil {
			return slices.Contains(only, group)
		}
		return q.Team == "" || q.Whole.TeamOfGroup(group) == q.Team
	}
	if !q.Ended {
		m.Present = slices.DeleteFunc(q.Kind.Groups(q.Whole), func(g summary.TimerGroup) bool { return !wanted(g.Name) })
	}
	m.addRows(slices.DeleteFunc(stored.Groups, func(g history.GroupTimers) bool { return !wanted(g.Name) }))
	if err != nil {
		return m, err
	}

	m.Evictions, err = past.Evictions(ctx, history.EvictionQuery{
		Cluster: q.Whole.Name, Kind: q.Kind.TimerKind, Group: cmp.Or(only...), Keep: wanted, Range: m.Range(), Limit: MaxEvictions,
	})
	return m, err
}

// addRows gives a row to each stored group, and to each present one.
func (m *Map) addRows(stored []history.GroupTimers) {
	present := make(map[string]summary.TimerState, len(m.Present))
	for _, g := range m.Present {
		present[g.Name] = g.State
	}
	rows := make([]Row, 0, max(len(stored), len(present)))
	for _, g := range stored {
		rows = append(rows, m.newRow(g, cmp.Or(present[g.Name], summary.NoMembers)))
		delete(present, g.Name)
	}
	for name, state := range present {
		rows = append(rows, m.newRow(history.GroupTimers{Name: name}, state))
	}
	m.Rows = m.sorted(rows)
}

func (m *Map) newRow(g history.GroupTimers, now summary.TimerState) Row {
	row := Row{GroupTimers: g, State: now}
	row.Direction, row.Change = g.Trend.Fit()
	if then := stateOf(&g.Total); m.Query.Ended {
		row.State = then
	} else if then.InTrouble() && !now.InTrouble() {
		row.Earlier = then
	}
	return row
}

func stateOf(total *history.TimerCell) summary.TimerState {
	share, _ := total.Share()
	switch status := format.ShareStatus(share); {
	case total.Evictions > 0:
		return summary.TimerState{Status: format.Critical, Label: human.Count(total.Evictions, "eviction")}
	case status == format.Critical:
		return summary.TimerState{Status: status, Label: "Passed the limit"}
	case status == format.Warning:
		return summary.TimerState{Status: status, Label: "Came near the limit"}
	}
	return summary.CalmState(total.Reading)
}

// sorted puts trouble first, then evictions, and then the rest by their worst reading.
func (m *Map) sorted(rows []Row) []*Row {
	trouble := func(r *Row) format.Status {
		if !r.State.InTrouble() {
			return format.Plain
		}
		return r.State.Status
	}
	rank := func(r *Row) int {
		switch {
		case r.Total.Reached():
			return 2
		case r.Total.Rebalanced || r.Total.RolledOut: // without readings, these say the most
			return 1
		}
		return 0
	}
	sorted := make([]*Row, len(rows))
	for i := range rows {
		sorted[i] = &rows[i]
	}
	slices.SortFunc(sorted, func(a, b *Row) int {
		order := cmp.Or(cmp.Compare(trouble(b), trouble(a)), b.Total.Evictions-a.Total.Evictions, rank(b)-rank(a), b.Total.Compare(a.Total.Reading))
		if order != 0 {
			return order
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return sorted
}

// LoadCells reads the cells of some of the map's rows.
func (m *Map) LoadCells(ctx context.Context, past Past, rows []*Row) error {
	names, byName := []string{}, map[string]*Row{}
	for _, row := range rows {
		names, byName[row.Name] = append(names, row.Name), row
	}
	stored, err := past.Timers(ctx, history.TimerQuery{Cluster: m.Query.Whole.Name, Kind: m.Query.Kind.TimerKind, Range: m.Query.Range, Groups: names})
	if err != nil {
		return err
	}
	m.Grid, m.Observed = stored.Grid, stored.Observed // a cycle may have been stored meanwhile
	for _, g := range stored.Groups {
		if row := byName[g.Name]; row != nil {
			row.Cells = g.Cells
		}
	}
	return nil
}

// Notable reports whether a row is worth showing among many.
func (m *Map) Notable(row *Row) bool {
	share, _ := row.Total.Share()
	return row.State.InTrouble() || row.Earlier.InTrouble() || row.Direction == history.Rising || share >= m.Query.Kind.NearLimitShare()
}

// Advice returns the steps that would give a group more room.
func (m *Map) Advice(row *Row) []insight.Advice {
	var killed int
	for i := range m.Evictions {
		if d := &m.Evictions[i]; d.Group == row.Name && d.Stop != nil {
			killed++
		}
	}
	return headroom.Advise(headroom.Input{
		Kind: m.Query.Kind.TimerKind, Worst: row.Total, Group: m.Query.Whole.Group(row.Name), Killed: killed > 0 && killed >= row.Total.Evictions,
	})
}
