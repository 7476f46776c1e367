package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/timers"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// timerSteps are the lengths of the spans in the timers table. A cycle writes only the
// shortest. Each longer span is made from the next shorter ones, once a cycle falls outside it.
var timerSteps = [...]int64{10_000, 60_000, series.FiveMinutes, series.Hour, 12 * series.Hour}

// timers returns how long the spans of each of timerSteps are kept.
func (r Retention) timers() [len(timerSteps)]time.Duration {
	return [...]time.Duration{min(time.Hour, r.Detail), min(24*time.Hour, r.Detail), r.Detail, max(r.FiveMinute, r.Detail), max(r.LongTerm, r.FiveMinute, r.Detail)}
}

// timerRules keep a span until a longer one holds it, which after downtime is only at the next cycle.
func (r Retention) timerRules(now int64) (rules []retentionRule) {
	for i, keep := range r.timers() {
		where := "start"
		if i+1 < len(timerSteps) {
			where = fmt.Sprintf(`start / %[1]d <> (SELECT latest_ns / 1000000 / %[1]d FROM clusters WHERE id = cluster_id) AND `, timerSteps[i+1]) + ofStep(timerSteps[i], "start")
		}
		rules = append(rules, retentionRule{"timers", "id", where, cutoff(now, keep, max(timerSteps[i], series.Hour)), largeRowBatch})
	}
	return append(rules, retentionRule{"evictions", "id", "at", cutoff(now, r.Findings, series.Hour), smallRowBatch})
}

// timerWriter writes a cycle's timers, and keeps its buffers for the next.
type timerWriter struct {
	encoder timers.Encoder
	row     timers.Row
}

// save must run before cache.latest moves to this cycle.
func (w *timerWriter) save(t *txn.Tx, cache *writeCache, c *insight.Cluster) {
	at, previous := c.At.UnixMilli(), time.Unix(0, cache.latest).UnixMilli()
	due := at + intervalOf(c).Milliseconds()
	changes := groupChanges(c.Events)
	for _, kind := range insight.TimerKinds {
		table := timerTable{t, cache.cluster, kind}
		for i, step := range timerSteps[1:] {
			if start := series.Floor(previous, step); start != series.Floor(at, step) {
				table.merge(timerSteps[i], step, start, nil)
			}
		}

		w.collect(t, cache, c, kind, changes)
		span := &timerSpan{since: at, until: due, data: w.encoder.Encode(w.row)}
		// Earlier cycles share the span if the interval is short, or if the clock was set back.
		step := timerSteps[0]
		if start := series.Floor(at, step); table.has(step, start) {
			table.merge(step, step, start, span)
		} else {
			table.write(step, start, span)
		}
	}
}

// collect fills w.row, and stores the cycle's evictions.
func (w *timerWriter) collect(t *txn.Tx, cache *writeCache, c *insight.Cluster, kind insight.TimerKind, changes map[string]history.TimerCell) {
	w.row = w.row[:0]
	for i := range c.Groups {
		g := &c.Groups[i]
		if !kind.AppliesTo(g) {
			continue
		}
		cell := timers.CellOf(g, kind, saveEvictions(t, cache, c, g, kind))
		change, changed := changes[g.Name]
		cell.Rebalanced, cell.RolledOut = change.Rebalanced, change.RolledOut
		if cell.HadMembers || changed {
			w.row = append(w.row, timers.Entry{Entity: cache.entityID(t, sample.GroupKind, g.Name, ""), TimerCell: cell})
		}
	}
	w.row.Sort()
}

// groupChanges returns the rebalances and rollouts among a cycle's events, by group.
func groupChanges(events []insight.Event) map[string]history.TimerCell {
	changes := map[string]history.TimerCell{}
	for i := range events {
		e := &events[i]
		change := changes[e.Group]
		change.Rebalanced = change.Rebalanced || e.Kind == insight.RebalanceEvent
		change.RolledOut = change.RolledOut || e.Kind == insight.RolloutEvent
		if change.Rebalanced || change.RolledOut {
			changes[e.Group] = change
		}
	}
	return changes
}

// timerTable is the rows of one cluster and timer.
type timerTable struct {
	t       *txn.Tx
	cluster int64
	kind    insight.TimerKind
}

// timerSpan is one of those rows.
type timerSpan struct {
	start, since, until int64
	data                sql.RawBytes
}

// spans yields the rows of a step that start in [from, before), oldest first. Each is valid until the next.
func (table timerTable) spans(step, from, before int64) func(yield func(*timerSpan) bool) {
	return func(yield func(*timerSpan) bool) {
		var s timerSpan
		for range table.t.Rows(`SELECT start, since, until, data FROM timers
			WHERE cluster_id = ? AND step = ? AND timer = ? AND start >= ? AND start < ? ORDER BY start`,
			args{table.cluster, step, int64(table.kind), from, before}, &s.start, &s.since, &s.until, &s.data) {
			if !yield(&s) {
				return
			}
		}
	}
}

func (table timerTable) has(step, start int64) bool {
	return table.t.Get(`SELECT id FROM timers WHERE cluster_id = ? AND step = ? AND timer = ? AND start = ?`,
		args{table.cluster, step, int64(table.kind), start}, new(int64))
}

// merge writes one span of step, from the stored spans of partStep and from last, which may be nil.
func (table timerTable) merge(partStep, step, start int64, last *timerSpan) {
	var sum timers.Sum
	var whole timerSpan
	add := func(part *timerSpan) {
		if sum.Add(part.data, nil) {
			whole.since, whole.until = min(cmp.Or(whole.since, part.since), part.since), max(whole.until, part.until)
		}
	}
	for part := range table.spans(partStep, start, start+step) {
		add(part)
	}
	if last != nil {
		add(last)
	}
	if whole.until != 0 {
		whole.data = new(timers.Encoder).Encode(sum.Row)
		table.write(step, start, &whole)
	}
}

func (table timerTable) write(step, start int64, s *timerSpan) {
	table.t.Exec(`INSERT INTO timers (cluster_id, step, timer, start, since, until, data) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET since = excluded.since, until = excluded.until, data = excluded.data`,
		table.cluster, step, int64(table.kind), start, s.since, s.until, []byte(s.data))
}
