package cost

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// meter measures one member's reads by the member's own byte counters. Commits lag
// fetches, so the two are reconciled whenever counting switches between them.
type meter struct {
	Counters byteCounters
	Reader   Location
	MemberID string
	// Live is set while the counters are in use. The member's committed reads then wait
	// in Held, until the next report replaces them. If none comes, they are estimated.
	Live bool
	Held []transfer
	// Ahead is the measured bytes that no commit has covered yet.
	Ahead float64
	// InArrears is set while the next commit may cover bytes that were never measured.
	InArrears bool
}

// hold adds a read to Held, which is sorted by partition. It merges it with one that differs only
// in its offsets.
func (m *meter) hold(read transfer) {
	i := len(m.Held)
	if i > 0 && m.Held[i-1].Compare(read.TopicPartition) >= 0 {
		i = sort.Search(i, func(i int) bool { return m.Held[i].Compare(read.TopicPartition) >= 0 })
	}
	for ; i < len(m.Held) && m.Held[i].TopicPartition == read.TopicPartition; i++ {
		if held := &m.Held[i]; held.Kind == read.Kind && held.FormerLeader == read.FormerLeader {
			held.Offsets += read.Offsets
			return
		}
	}
	m.Held = slices.Insert(m.Held, i, read)
}

// reconcile replaces the held reads with measured bytes. Any part of them that was
// fetched before the meter started is estimated instead.
func (m *meter) reconcile(c *cycle, measured float64) {
	m.Ahead += measured
	if len(m.Held) == 0 {
		return
	}
	var committed, missed float64
	for _, read := range m.Held {
		committed += c.bytesOf(read)
	}
	if m.InArrears && committed > m.Ahead {
		missed = 1 - m.Ahead/committed
	}
	// The upper limit keeps protocol overhead and sampling error from adding up.
	m.Ahead, m.InArrears = min(max(m.Ahead-committed, 0), measured), false
	m.release(c, missed)
}

// release empties Held, and adds the given share of each read to c.estimates.
func (m *meter) release(c *cycle, share float64) {
	for _, read := range m.Held {
		read.Offsets *= share
		if read.Offsets > 0 {
			c.estimates = append(c.estimates, estimate{read, Assignee{Location: m.Reader, MemberID: m.MemberID}})
		}
	}
	m.Held = m.Held[:0]
}

// byteCounters holds a client's running totals of bytes.
type byteCounters struct {
	Source string
	At     time.Time       // of the latest report in which the totals changed
	Period time.Duration   // between the client's reports
	Totals map[int32]int64 // by broker
}

type counterChange int

const (
	countersUnchanged counterChange = iota // the report is old or frozen: even an idle client's totals rise
	countersRose
	countersReset // the report cannot be compared with an earlier one
)

// observe records a report. If the totals rose, it returns the increase by broker.
func (b *byteCounters) observe(c *cycle, client *cluster.Client, totals map[int32]int64) (map[int32]int64, counterChange) {
	if !client.At.After(b.At) {
		return nil, countersUnchanged
	}
	added, restarted := map[int32]int64{}, client.Source != b.Source || b.At.IsZero()
	for id, total := range totals {
		if total != b.Totals[id] {
			added[id] = total - b.Totals[id]
			restarted = restarted || added[id] < 0
		}
	}
	switch {
	case len(added) == 0 && !restarted:
		return nil, countersUnchanged
	case restarted || b.Totals == nil || c.isGap(client.At.Sub(b.At)-client.Period):
		*b = byteCounters{client.Source, client.At, client.Period, maps.Clone(totals)}
		return nil, countersReset
	}
	// A broker that one report leaves out keeps its total for the next.
	maps.Copy(b.Totals, totals)
	b.At, b.Period = client.At, client.Period
	return added, countersRose
}

// stale reports whether the totals are older than one missed and one slow report explain.
func (b *byteCounters) stale(c *cycle) bool {
	const slowReport = 15 * time.Second
	return c.At.Sub(b.At) > 2*max(c.Interval, b.Period)+slowReport
}
