package analysis

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
)

const (
	// maxBaseAge limits how much of an abandoned group's waiting a crash can lose, and for how
	// long an offset that moved once is stored with every cycle.
	maxBaseAge = 30 * time.Minute
	// A base is made again sooner once this many more groups and topics, and a tenth of those
	// that it holds, could be in it.
	minBaseGain = 100
)

// base lists what the latest Base holds and has not changed since.
type base struct {
	at     time.Time
	topics map[string]bool // each group has a flag of its own
}

// inBase lists, in an encoded memory, what it leaves to the base that was made At.
type inBase struct {
	At             time.Time
	Groups, Topics []string
}

// Base encodes what seldom changes: the whole cost ledger, the abandoned groups and the topics at
// rest. From then on Ledger and Memory leave out what is still as it has them, so it must be stored
// in one transaction with the next of each.
func (s *State) Base() ([]byte, error) {
	s.ledger.NewBase()
	s.base = base{at: s.memory.At, topics: map[string]bool{}}
	return new(encoder).encode(ledgerVersion, func(yield func(any) bool) {
		if !yield(&s.ledger) || !yield(&memory{At: s.base.at}) {
			return
		}
		for name, log := range s.memory.Logs {
			if log.Quiet() {
				s.base.topics[name] = true
				if !yield(s.memory.topicPiece(name)) {
					return
				}
			}
		}
		for name, g := range s.memory.Groups {
			g.inBase = s.fitsBase(g)
			if g.inBase && !yield(g.piece(name)) {
				return
			}
		}
	})
}

// BaseOutdated reports whether a new Base is worth its cost.
func (s *State) BaseOutdated() bool {
	held, gain := len(s.base.topics), 0
	for name, log := range s.memory.Logs {
		if log.Quiet() && !s.base.topics[name] {
			gain++
		}
	}
	for _, g := range s.memory.Groups {
		switch {
		case !s.fitsBase(g):
		case g.inBase:
			held++
		default:
			gain++
		}
	}
	return s.memory.At.Sub(s.base.at).Abs() > maxBaseAge || !s.ledger.Base.Equal(s.base.at) || gain > minBaseGain+held/10
}

// fitsBase reports whether an older state of the group would do after a restart, where it counts
// as a longer gap in observation. That is so for one in which nothing happens.
func (s *State) fitsBase(g *group) bool {
	return g.abandoned && g.readIn == s.cycles && len(g.Membership.Exits) == 0 && len(g.Pods.Workloads) == 0
}

// leaveBase takes out of the base the topics that this cycle has changed.
func (c *cycle) leaveBase() {
	for name := range c.base.topics {
		if log := c.memory.Logs[name]; log == nil || !log.Resting() {
			delete(c.base.topics, name)
		}
	}
	for i := range c.snap.Batches {
		delete(c.base.topics, c.snap.Batches[i].Topic)
	}
}

// complete adds what a decoded memory left to its base. It ignores any other base.
func (m *memory) complete(base *memory) {
	left := m.InBase
	m.InBase = inBase{}
	if !left.At.Equal(base.At) {
		return
	}
	for _, name := range left.Topics {
		m.Logs[name], m.Samples[name] = base.Logs[name], base.Samples[name]
		m.Logs[name].RestedUntil(m.At)
	}
	for _, name := range left.Groups {
		m.Groups[name] = base.Groups[name]
		m.Groups[name].Listed = m.At
	}
}

func (m *memory) topicPiece(name string) *memory {
	return &memory{Logs: growth.Logs{name: m.Logs[name]}, Samples: batching.Samples{name: m.Samples[name]}}
}

func (g *group) piece(name string) *memory {
	g.Backlog.UpdateRows(&g.Partitions)
	packed := *g
	packed.Partitions = g.Partitions.PackedCopy()
	return &memory{Groups: map[string]*group{name: &packed}}
}
