package lag

import (
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Version1 is the part of a Tracker that has other names in version 1 of the checkpoint.
type Version1 struct {
	Rhythm struct {
		Advances       int
		Nimble         bool
		Wait, Sawtooth timeseries.DecayingMax
	}
	Topics map[string]struct {
		Born    time.Time
		Cursors []struct {
			Offset, End, Markers, ReplayTo  int64
			Behind, Waiting                 time.Duration
			Uncommitted                     cluster.Maybe[int64]
			Seen, Backlog, Expired, Overran bool
		}
	}
}

// Upgrade copies old into t and into an empty table.
func (t *Tracker) Upgrade(old Version1, table *commits.Table) {
	t.Stats = commitStats{Advances: old.Rhythm.Advances, EveryCycle: old.Rhythm.Nimble, Wait: old.Rhythm.Wait, Interval: old.Rhythm.Sawtooth}
	for _, name := range slices.Sorted(maps.Keys(old.Topics)) {
		for i, c := range old.Topics[name].Cursors {
			table.Rows = append(table.Rows, commits.Row{Partition: cluster.TopicPartition{Topic: name, Partition: int32(i)}, Progress: commits.Progress{
				LogCreated: old.Topics[name].Born.UnixMilli(), Known: c.Seen, Offset: c.Offset, End: c.End, EndAtCommit: c.End, Behind: c.Behind, Waiting: c.Waiting,
				Markers: c.Markers, RewoundFrom: c.ReplayTo, EndWithoutCommit: c.Uncommitted, LastWaitStalled: c.Overran,
				WithinLog: c.Seen && c.Offset <= c.End && !c.Expired, HasLag: c.Backlog, BeforeStart: c.Expired,
			}})
		}
	}
}

// Version2 is the part of a Tracker that has another form up to version 2 of the checkpoint.
type Version2 struct{ Flow timeseries.Version2[totals] }
