package store

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// polling is a group whose one member took gap between polls, with a limit of 30 s.
func polling(name string, gap cluster.Figure[time.Duration]) insight.Group {
	poll := insight.Timer{Cycle: gap, Worst: gap, Limit: measured(30 * time.Second), Member: "worker"}
	return insight.Group{Name: name, Kind: cluster.KindClassic, Poll: poll, Members: []insight.Member{{Name: "worker", Poll: poll}}}
}

func (f *fixture) saveGroups(at time.Time, interval time.Duration, groups ...insight.Group) {
	f.tb.Helper()
	f.save(&insight.Cluster{Name: "main", At: at, Interval: interval, Groups: groups})
}

func (f *fixture) polls(from, to time.Time, groups ...string) history.TimerMap {
	f.tb.Helper()
	m, err := f.Timers(f.tb.Context(), history.TimerQuery{Cluster: "main", Kind: insight.PollTimer, Range: history.Range{From: from, To: to}, Groups: groups})
	f.ok(err)
	slices.SortFunc(m.Groups, func(a, b history.GroupTimers) int { return cmp.Compare(a.Name, b.Name) })
	return m
}

func TestEachCellHasTheWorstReadingOfItsTime(t *testing.T) {
	t.Parallel()
	f, random := newFixture(t, Retention{}), rand.New(rand.NewPCG(9, 9))
	gaps, at := map[time.Time]time.Duration{}, midnight
	for i := range 200 {
		at = at.Add(time.Duration(1+random.IntN([]int{9, 9, 100, 4000}[i%4])) * time.Second)
		gaps[at] = time.Duration(1+random.IntN(29_000)) * time.Millisecond
		groups := []insight.Group{polling(awkward, measured(gaps[at])), polling("sometimes", measured(time.Second))}
		f.saveGroups(at, time.Second, groups[:1+random.IntN(2)]...)
		if i%70 == 69 {
			f.maintain(at)
			f.restart()
		}
	}
	for _, length := range []time.Duration{time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day, 700 * day} {
		for _, to := range []time.Time{at.Add(time.Second), at.Add(-5 * time.Hour)} {
			m := f.polls(to.Add(-length), to, awkward)
			want, got := make([]time.Duration, m.Cells), make([]time.Duration, m.Cells)
			for when, gap := range gaps {
				if cell := m.CellAt(when); cell >= 0 && cell < m.Cells {
					want[cell] = max(want[cell], gap)
				}
			}
			for _, g := range m.Groups {
				for i, cell := range g.Cells {
					got[i] = cell.Value
					equal(t, "observed", m.Observed[i], want[i] > 0)
				}
				equal(t, "the total of all groups' map", f.polls(to.Add(-length), to).Groups[0].Total, g.Total)
				equal(t, "the worst cell", want[m.CellAt(g.WorstAt)], slices.Max(want))
			}
			equal(t, fmt.Sprint(length, " before ", to), got, want)
		}
	}
}

func TestTimersTellBoundsGapsAndEmptyGroupsApart(t *testing.T) {
	f := newFixture(t, Retention{})
	bound := func(d time.Duration) cluster.Figure[time.Duration] { return cluster.Infer(d, cluster.AtMost, "") }
	empty := insight.Group{Name: "billing", Kind: cluster.KindClassic}
	const interval = 10 * time.Second
	f.saveGroups(midnight, 2*interval, polling("billing", measured(2*time.Second)))
	f.saveGroups(midnight.Add(2*interval), interval, polling("billing", bound(5*time.Second)))
	f.saveGroups(midnight.Add(3*interval), interval, polling("billing", bound(30*time.Second)))
	f.saveGroups(midnight.Add(5*interval), interval, empty, insight.Group{Name: "idle", Kind: cluster.KindClassic})

	m := f.polls(midnight, midnight.Add(time.Minute), "billing", "idle")
	equal(t, "observed", m.Observed, []bool{true, true, true, true, false, true})
	cell := func(value time.Duration, evidence cluster.Evidence, b cluster.Bound) history.TimerCell {
		return history.TimerCell{HadMembers: true, Reading: history.Reading{Value: value, Evidence: evidence, Bound: b, Limit: 30 * time.Second, LimitEvidence: cluster.Measured}}
	}
	exact := cell(2*time.Second, cluster.Measured, cluster.Exact)
	equal(t, "groups", len(m.Groups), 1)
	equal(t, "cells", m.Groups[0].Cells, []history.TimerCell{exact, exact, cell(5*time.Second, cluster.Inferred, cluster.AtMost), cell(0, cluster.Unknown, cluster.Exact), {}, {}})
	equal(t, "the total", m.Groups[0].Total, exact)
	equal(t, "a bound and an unknown", f.polls(midnight.Add(2*interval), midnight.Add(time.Minute)).Groups[0].Total, cell(0, cluster.Unknown, cluster.Exact))

	points := func(m history.Metric) (values []float64) {
		for _, s := range f.series("billing", midnight, midnight.Add(time.Minute), 100, m) {
			for _, p := range s.Points {
				values = append(values, p.Max)
			}
		}
		return values
	}
	equal(t, "the group's gaps", points(history.GroupPollGap), []float64{2})
	equal(t, "the member's gaps", points(history.MemberPollGap), []float64{2})
	equal(t, "the member's bounds", points(history.MemberPollBound), []float64{5})
}

// evictedGroup has lost its only member to a poll timeout.
func evictedGroup(name string, at time.Time) insight.Group {
	g := polling(name, cluster.Infer(30*time.Second, cluster.AtLeast, ""))
	g.Members, g.Departures = nil, []insight.Departure{{Member: "worker", Pod: awkward, At: at, Cause: insight.PollTimeout}}
	return g
}

func TestAnEvictionIsCountedOnceAndOutlivesItsDetail(t *testing.T) {
	f := newFixture(t, Retention{})
	g := evictedGroup("billing", midnight)
	f.save(&insight.Cluster{Name: "main", At: midnight, Groups: []insight.Group{g}, Events: []insight.Event{{ID: "r", Kind: insight.RolloutEvent, Group: "billing"}}})
	f.restart()
	g.Departures[0].Basis = "told later"
	f.saveGroups(midnight.Add(time.Minute), 0, g)
	// Rackpulse is down for longer than the short spans are kept.
	now := midnight.Add(40 * day)
	f.maintain(now)
	f.saveGroups(now, 0)
	f.maintain(now.Add(time.Hour))
	equal(t, "old spans", f.number(fmt.Sprint(`SELECT count(*) FROM timers WHERE timer = 1 AND start < `, now.UnixMilli())), 1)

	total := f.polls(midnight, midnight.Add(time.Hour)).Groups[0].Total
	equal(t, "the total", fmt.Sprint(total.Evictions, total.Value, total.Bound, total.RolledOut, total.Rebalanced), fmt.Sprint(1, 30*time.Second, cluster.AtLeast, true, false))
	equal(t, "the member", total.Member, history.MemberName{Name: "worker", Pod: awkward})
	for kind, want := range map[insight.TimerKind][]history.GroupDeparture{insight.PollTimer: {{Group: "billing", Departure: g.Departures[0]}}, insight.HeartbeatTimer: nil} {
		got, err := f.Evictions(t.Context(), history.EvictionQuery{Cluster: "main", Kind: kind, Group: "billing", Range: history.Range{From: midnight, To: now}})
		f.ok(err)
		equal(t, "evictions", got, want)
	}

	f.sql(`UPDATE timers SET data = x'070000000000'`)
	if m := f.polls(midnight, now); len(m.Groups) > 0 || slices.Contains(m.Observed, true) {
		t.Errorf("damaged spans read as %+v", m)
	}
	f.maintain(now.Add(500 * day))
	equal(t, "rows left", f.number(`SELECT (SELECT count(*) FROM timers) + (SELECT count(*) FROM evictions)`), 0)
}

func TestEvictionsBetweenStoredCyclesAreKept(t *testing.T) {
	for _, c := range []struct {
		name     string
		interval time.Duration
		inCells  int
	}{
		{"a long interval", 10 * time.Minute, 1},
		{"saves that failed", 10 * time.Second, 0}, // its time is a gap
	} {
		f := newFixture(t, Retention{})
		f.saveGroups(midnight, c.interval, polling("billing", measured(time.Second)))
		for _, at := range []time.Time{minute(10), minute(20)} {
			f.saveGroups(at, c.interval, evictedGroup("billing", minute(1)))
		}
		listed, err := f.Evictions(t.Context(), history.EvictionQuery{Cluster: "main", Kind: insight.PollTimer})
		f.ok(err)
		equal(t, "listed after "+c.name, len(listed), 1)
		equal(t, "in cells after "+c.name, f.polls(midnight, minute(30)).Groups[0].Total.Evictions, c.inCells)
	}
}

func TestAnEvictionIsListedUnderItsCorrectedCause(t *testing.T) {
	f := newFixture(t, Retention{})
	f.saveGroups(midnight, 0, evictedGroup("billing", midnight))
	f.saveGroups(minute(10), 0, evictedGroup("billing", midnight))
	g := evictedGroup("billing", midnight)
	g.Departures[0].Cause, g.Departures[0].Stop = insight.Crash, new(insight.PodStop)
	f.saveGroups(minute(11), 0, g)
	for kind, want := range map[insight.TimerKind]int{insight.PollTimer: 0, insight.HeartbeatTimer: 1} {
		listed, err := f.Evictions(t.Context(), history.EvictionQuery{Cluster: "main", Kind: kind})
		f.ok(err)
		equal(t, fmt.Sprint("evictions by timer ", kind), len(listed), want)
	}
}

func TestSettingTheClockBackKeepsTheWorstReadings(t *testing.T) {
	f := newFixture(t, Retention{})
	for i, second := range []int{1, 11, 21, 12, 22, 72} {
		gap := time.Second
		if i == 1 {
			gap = 29 * time.Second
		}
		f.saveGroups(midnight.Add(time.Duration(second)*time.Second), 10*time.Second, polling("billing", measured(gap)))
	}
	equal(t, "the worst gap", f.polls(midnight, minute(2)).Groups[0].Total.Value, 29*time.Second)
}
