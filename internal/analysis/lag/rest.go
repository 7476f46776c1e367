package lag

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// rest is a scan that found no backlog and changed no row. With the same input, another
// scan would find the same again, so this one stands in for it.
type rest struct {
	scan    partitionScan
	commits []cluster.Commit
	topics  []cluster.Topic
}

func newRest(in *Input, scan *partitionScan, topics []*cluster.Topic) *rest {
	r := &rest{scan: *scan, commits: in.Group.Commits, topics: make([]cluster.Topic, len(topics))}
	for i, topic := range topics {
		r.topics[i] = *topic
	}
	return r
}

// lasts reports whether in is what was scanned. r may be nil.
func (r *rest) lasts(in *Input) bool {
	if r == nil || !in.SameMembers || !cluster.Same(r.commits, in.Group.Commits) || in.HadMembers != r.scan.hadMembers || !in.Tick.Continuous() {
		return false
	}
	return !slices.ContainsFunc(r.topics, func(was cluster.Topic) bool {
		is := in.Snapshot.Topic(was.Name)
		return is == nil || !cluster.Same(is.Partitions, was.Partitions) || is.ID != was.ID || is.Config != was.Config
	})
}

// endRest gives the rows the one change that the scans which were left out would have made.
func (t *Tracker) endRest(table *commits.Table) {
	if !t.RestedUntil.IsZero() {
		for i := range table.Rows {
			if p := &table.Rows[i].Progress; p.Known {
				p.MovedAt = t.RestedUntil.UnixMilli()
			}
		}
	}
	t.rest, t.RestedUntil = nil, time.Time{}
}
