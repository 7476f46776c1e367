// Package past simulates the two weeks before the demo started, as the snapshots
// that a collector would have taken of the company.
package past

import (
	"iter"
	"math/rand/v2"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	day  = 24 * time.Hour
	span = 14 * day
	// recentSpan is the last part of the span, in which snapshots are closest together.
	recentSpan = time.Hour
)

// Topology is what the history shares with the live cluster, besides package company.
type Topology struct {
	Brokers      []string             // addresses, by id
	Topics       map[string]Placement // the company's and the internal ones
	Coordinators map[string]int32     // by group
	Targets      map[string]string    // scrape targets, by client id
}

// Placement is a topic's identity and the leader of each partition.
type Placement struct {
	ID      string
	Leaders []int32
}

// Snapshots yields the history, oldest first and ending at until, each snapshot
// with the time since the one before. Equal arguments give equal snapshots.
func Snapshots(topology Topology, until time.Time) iter.Seq2[*cluster.Snapshot, time.Duration] {
	until = until.Round(0)
	return func(yield func(*cluster.Snapshot, time.Duration) bool) {
		s := &simulation{Topology: topology, until: until, random: rand.New(rand.NewPCG(2, 14))}
		for ago := span; ago > 0; {
			interval := step(ago)
			ago -= interval
			if !yield(s.snapshot(until.Add(-ago), interval), interval) {
				return
			}
		}
	}
}

// step is the time from the snapshot of that age to the next. Snapshots are
// close together only where it matters: in the last hour, and around brief incidents.
// Those spans begin on a quarter hour, which no step jumps over.
func step(ago time.Duration) time.Duration {
	const recovery = 15 * time.Minute
	if ago <= recentSpan {
		return 10 * time.Second
	}
	for _, in := range incidents {
		if in.lasts < time.Hour && ago <= in.ago && ago > in.ago-in.lasts-recovery {
			return 20 * time.Second
		}
	}
	coarse := 15 * time.Minute
	if ago <= day {
		coarse = 3 * time.Minute
	}
	if rest := ago % coarse; rest > 0 {
		return rest
	}
	return coarse
}

type simulation struct {
	Topology
	until  time.Time
	random *rand.Rand
	// logSince is when the continuous commit log began.
	logSince time.Time
	// lastEnd caches the latest result of end, which is the same for each partition.
	lastEnd logEnd
}

func (s *simulation) snapshot(at time.Time, interval time.Duration) *cluster.Snapshot {
	snap := &cluster.Snapshot{
		At:             at,
		Took:           time.Duration(8+s.random.IntN(8)) * time.Millisecond,
		GroupsComplete: true,
		Topics:         s.topics(at),
	}
	for id, address := range s.Brokers {
		snap.Brokers = append(snap.Brokers, cluster.Broker{
			ID: int32(id), Address: address, Rack: company.Zones[id].Name, RackAware: cluster.Some(true),
		})
	}
	for i := range company.Topics {
		if topic := &company.Topics[i]; topic.Producer != "" {
			snap.Batches = append(snap.Batches, s.batchRun(topic, at))
			snap.Clients = append(snap.Clients, s.producerMetrics(topic, at))
		}
	}

	// A long interval holds too many commits to list. The log then covers only its end.
	const longestLog = 20 * time.Second
	logFrom := at.Add(-min(interval, longestLog))
	if interval > longestLog {
		s.logSince = logFrom
	}
	for i := range company.Groups {
		service := s.service(&company.Groups[i])
		snap.Groups = append(snap.Groups, service.describe(logFrom, at))
		snap.Clients = append(snap.Clients, service.metrics(at)...)
	}
	return snap
}

// jitter returns a random value within that share of v.
func (s *simulation) jitter(v, share float64) float64 {
	return v * (1 + share*(2*s.random.Float64()-1))
}
