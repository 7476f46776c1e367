package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/sample"
	"github.com/rackpulse/rackpulse/store/internal/series"
	"github.com/rackpulse/rackpulse/store/internal/timers"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// shortestTimerRange is the least to which a range is narrowed, when history begins within it.
const shortestTimerRange = 5 * time.Minute

// Timers returns how near to a limit the groups came. The grid covers q's range from the
// first stored cycle on, as finely as is still kept.
func (s *Store) Timers(ctx context.Context, q history.TimerQuery) (history.TimerMap, error) {
	m := history.TimerMap{Grid: history.NewGrid(q.Range, time.Duration(timerSteps[0])*time.Millisecond)}
	m.Observed = make([]bool, m.Cells)
	err := s.readCluster(ctx, q.Cluster, func(t *txn.Tx, c storedCluster) {
		table, latest := timerTable{t, c.id, q.Kind}, c.latest.UnixMilli()
		m.Grid = s.timerGrid(table, q.Range, latest)
		m.Observed = make([]bool, m.Cells)
		r := newTimerReader(&m, groupNames(t, c.id, q.Groups), q.Groups != nil)

		level := len(timerSteps) - 1
		for m.Step.Milliseconds()%timerSteps[level] != 0 {
			level--
		}
		from, before := m.From.UnixMilli(), m.Range().To.UnixMilli()
		// The span of the latest cycle is not merged yet, so it is read from the shorter ones.
		for ; level >= 0; level-- {
			step, end := timerSteps[level], before
			if level > 0 {
				end = min(before, series.Floor(latest, step))
			}
			for span := range table.spans(step, from, end) {
				r.add(span)
			}
			from = max(from, end)
		}
		r.finish()
	})
	return m, wrap("read timers", err)
}

func (s *Store) timerGrid(table timerTable, r history.Range, latest int64) history.Grid {
	first := r.To
	for _, step := range timerSteps {
		var since time.Time
		found := table.t.Get(`SELECT since FROM timers WHERE cluster_id = ? AND step = ? AND timer = ? ORDER BY start LIMIT 1`,
			args{table.cluster, step, int64(table.kind)}, asTime{&since})
		if found && since.Before(first) {
			first = since
		}
	}
	if first.Before(r.To) {
		r.From = timeOf(max(r.From.UnixMilli(), min(first.UnixMilli(), r.To.Add(-shortestTimerRange).UnixMilli())))
	}

	now, keep := max(latest, s.maintained.Load()), s.retention.timers()
	level := 0
	for level+1 < len(timerSteps) && r.From.UnixMilli() < cutoff(now, keep[level], series.Hour) {
		level++
	}
	return history.NewGrid(r, time.Duration(timerSteps[level])*time.Millisecond)
}

// groupNames returns the names of a cluster's groups by entity, or of only some unless that is nil.
func groupNames(t *txn.Tx, cluster int64, only []string) map[int64]string {
	query, values := `SELECT id, name FROM entities WHERE cluster_id = ? AND kind = ?`, args{cluster, string(sample.GroupKind)}
	if only != nil {
		query, values = query+` AND name IN (SELECT CAST(unhex(value) AS TEXT) FROM json_each(?))`, append(values, hexList(only))
	}
	names := map[int64]string{}
	var id int64
	var name sql.RawBytes
	for range t.Rows(query, values, &id, &name) {
		names[id] = string(name)
	}
	return names
}

// timerReader fills a map from spans, oldest first.
type timerReader struct {
	*history.TimerMap
	entities  []int64 // rising; one for each of Groups
	withCells bool

	cell  int // that sum is of
	sum   timers.Sum
	until int64 // of the last span in sum; zero if there is none
}

func newTimerReader(m *history.TimerMap, names map[int64]string, withCells bool) *timerReader {
	r := &timerReader{TimerMap: m, entities: slices.AppendSeq([]int64{}, maps.Keys(names)), withCells: withCells}
	slices.Sort(r.entities)
	m.Groups = make([]history.GroupTimers, len(r.entities))
	for i, entity := range r.entities {
		m.Groups[i].Name = names[entity]
		if withCells {
			m.Groups[i].Cells = make([]history.TimerCell, m.Cells)
		}
	}
	return r
}

func (r *timerReader) add(span *timerSpan) {
	if cell := r.CellAt(timeOf(span.start)); cell != r.cell {
		r.flush(cell)
	}
	if r.sum.Add(span.data, r.entities) { // a damaged span becomes a gap
		r.until = span.until
	}
}

// flush ends the present cell. Its readings also stand for the cells before next that began
// before another cycle was due.
func (r *timerReader) flush(next int) {
	end := r.cell
	for ; end < next && r.Start(end).UnixMilli() < r.until; end++ {
		r.Observed[end] = true
	}
	i, start := 0, r.Start(r.cell)
	for e := range r.sum.Row {
		entry := &r.sum.Row[e]
		for r.entities[i] != entry.Entity {
			i++
		}
		g := &r.Groups[i]
		worse := g.Total.Add(&entry.TimerCell)
		if worse {
			g.WorstAt = start
		}
		g.Trend.Add(r.cell, entry.Reading)
		if r.withCells {
			g.Cells[r.cell] = entry.TimerCell
			for cell := r.cell + 1; cell < end; cell++ {
				g.Cells[cell] = history.TimerCell{Reading: entry.Reading, Member: entry.Member, HadMembers: entry.HadMembers}
			}
		}
	}
	r.cell, r.sum.Row, r.until = next, r.sum.Row[:0], 0
}

func (r *timerReader) finish() {
	r.flush(r.Cells)
	r.Groups = slices.DeleteFunc(r.Groups, func(g history.GroupTimers) bool { return !g.Total.HadMembers })
}
