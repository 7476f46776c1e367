// Package headers reads record batch headers under a byte budget, to learn how
// producers batch and what lies just after a commit. It decompresses only for
// compression trials, and keeps nothing of a record.
package headers

import (
	"context"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/collector/internal/pergroup"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// responseBytes is high, so that only each read's own limit cuts it short.
	responseBytes = 48 << 20
	// deniedBackoffCycles is how long to wait before retrying a topic or follower that
	// refused a read.
	deniedBackoffCycles = 30
)

// Config says what to sample.
type Config struct {
	// BytesPerCycle is how much of the logs to read, on average. Zero reads nothing.
	BytesPerCycle int64
	// Exclude lists patterns of topics that are never read.
	Exclude []string
	// Rack is where the collector runs. Samples come from a replica there, if any.
	Rack string
	// TrialBytes caps what a cycle decompresses for trials. Zero turns them off.
	TrialBytes int64
}

// Sampler samples one cluster. One goroutine at a time may use it.
type Sampler struct {
	client *kgo.Client
	config Config
	budget byteBudget
	// probeBudget is the part of budget that probes may take, so that they cannot
	// starve sampling.
	probeBudget byteBudget
	backoff     backoff

	cycle  int
	topics map[string]*topic
	groups pergroup.States[group]
	absent map[string]absentGroup
	random *rand.Rand

	// The latest cycles in which a topic or partition was added, and a topic was dropped or trimmed.
	topicAddedIn, topicTrimmedIn int
	nextTurn                     int // the index in a snapshot of the group whose turn to be probed is next
	turnCommits                  int // how many commits of abandoned groups a cycle probes
}

// NewSampler returns a sampler that reads through client.
func NewSampler(client *kgo.Client, config Config) *Sampler {
	return &Sampler{
		client:      client,
		config:      config,
		budget:      byteBudget{perCycle: config.BytesPerCycle},
		probeBudget: byteBudget{perCycle: (config.BytesPerCycle + 1) / 2},
		topics:      map[string]*topic{},
		absent:      map[string]absentGroup{},
		turnCommits: int(config.BytesPerCycle / minProbeBytes),
		random:      rand.New(rand.NewPCG(1, 2)),
	}
}

// Sample fills snap.Batches, and Commit.Unread where it is known. Call it once per
// cycle, when snap holds brokers, topics, offsets and commits. It sends each broker at
// most one request for samples and three for probes.
//
// It writes nothing else and reads nothing that offsetslog.Reader writes, so the
// two may run concurrently on one snapshot.
func (s *Sampler) Sample(ctx context.Context, snap *cluster.Snapshot) cluster.SourceStatus {
	if s.budget.perCycle <= 0 {
		return statusOff
	}
	s.cycle++
	s.budget.refill()
	s.probeBudget.refill()
	s.observeTopics(snap)

	p := &pass{Sampler: s, snap: snap, brokers: fetch.NewCycle(s.client, snap)}
	p.probe(ctx)
	if !s.paused() {
		p.sample(ctx)
	}
	return p.status()
}

// A pass is one call of Sample.
type pass struct {
	*Sampler
	snap       *cluster.Snapshot
	brokers    *fetch.Cycle
	answered   bool // some read has succeeded
	probes     []*probe
	probeReads int
	probed     []probedCommit
}

// read runs one round of reads, charges it to the budget and records failures.
func (p *pass) read(ctx context.Context, reads []fetch.Read, isolation fetch.Isolation) []fetch.Result {
	results := p.brokers.Fetch(ctx, reads, responseBytes, isolation)
	for i := range results {
		r := &results[i]
		p.budget.left -= int64(len(r.Records))
		switch t := p.topics[r.Topic]; {
		case r.Denied():
			t.denied, t.retryAt = true, p.cycle+deniedBackoffCycles
		case r.Err != nil && r.Follower:
			t.followerRetryAt = p.cycle + deniedBackoffCycles
		case r.Err != nil:
			p.brokers.Fail(r.TopicPartition, r.Err)
		default:
			t.denied, p.answered = false, true
		}
	}
	return results
}

// A byteBudget can go negative, because Kafka returns the first batch whole, whatever
// the limit. Later cycles repay the deficit. Unused bytes do not carry over.
type byteBudget struct{ perCycle, left int64 }

func (b *byteBudget) refill() { b.left = min(b.left, 0) + b.perCycle }
