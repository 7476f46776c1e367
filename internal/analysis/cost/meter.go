package cost

import (
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// meter follows one member's own count of the bytes that it received. Commits lag
// fetches, so the two are reconciled where one takes over from the other.
type meter struct {
	Counters counters
	Reader   Reader
	// Live is set while the counters answer for the member. Its reads then wait in
	// Held, to be replaced by the next reading or estimated if none comes.
	Live bool
	Held []stretch
	// Ahead is bytes that were counted and that no commit has covered yet.
	Ahead float64
	// InArrears is set while the next commit may cover bytes that nothing counted.
	InArrears bool
}

func (m *meter) hold(r stretch) {
	i := slices.IndexFunc(m.Held, func(held stretch) bool {
		held.Offsets = r.Offsets
		return held == r
	})
	if i < 0 {
		m.Held = append(m.Held, r)
	} else {
		m.Held[i].Offsets += r.Offsets
	}
}

// settle sets measured bytes against the held reads, and returns the part of those
// that was fetched before the meter ran.
func (m *meter) settle(c *count, measured float64) []estimate {
	m.Ahead += measured
	if len(m.Held) == 0 {
		return nil
	}
	var committed, missed float64
	for _, r := range m.Held {
		committed += c.bytesOf(r)
	}
	if m.InArrears && committed > m.Ahead {
		missed = 1 - m.Ahead/committed
	}
	// The upper limit keeps protocol overhead and sampling error from adding up.
	m.Ahead, m.InArrears = min(max(m.Ahead-committed, 0), measured), false
	return m.release(missed)
}

// release empties Held, and returns that share of it to be estimated.
func (m *meter) release(share float64) (estimates []estimate) {
	for _, r := range m.Held {
		if r.Offsets *= share; r.Offsets > 0 {
			estimates = append(estimates, estimate{r, m.Reader})
		}
	}
	m.Held = nil
	return estimates
}

// counters are a client's running totals of bytes, by broker.
type counters struct {
	Source string
	At     time.Time // of the latest report in which they changed
	Period time.Duration
	Totals map[int32]int64
}

type news int

const (
	unchanged news = iota // an old report, or a frozen one: even an idle client gets answers
	moved
	begun // nothing earlier compares with it
)

// follow takes in a report, and returns what it adds if it moved.
func (cs *counters) follow(c *count, client *cluster.Client, totals map[int32]int64) (map[int32]int64, news) {
	if !client.At.After(cs.At) {
		return nil, unchanged
	}
	added, restarted := map[int32]int64{}, client.Source != cs.Source || cs.At.IsZero()
	for broker, total := range totals {
		if total != cs.Totals[broker] {
			added[broker] = total - cs.Totals[broker]
			restarted = restarted || added[broker] < 0
		}
	}
	switch {
	case len(added) == 0 && !restarted:
		return nil, unchanged
	case restarted || cs.Totals == nil || c.tooLong(client.At.Sub(cs.At)-client.Period):
		*cs = counters{client.Source, client.At, client.Period, maps.Clone(totals)}
		return nil, begun
	}
	// A broker that one report leaves out keeps its total for the next.
	maps.Copy(cs.Totals, totals)
	cs.At, cs.Period = client.At, client.Period
	return added, moved
}

// stale allows for a report that is missed and one that is slow.
func (cs *counters) stale(c *count) bool {
	const slowReport = 15 * time.Second
	return c.At.Sub(cs.At) > 2*max(c.Interval, cs.Period)+slowReport
}
