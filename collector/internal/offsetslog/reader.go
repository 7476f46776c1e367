// Package offsetslog reads __consumer_offsets for what the admin APIs do not report:
// commit times, generations and members' timeouts.
package offsetslog

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/collector/internal/pergroup"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	topicName = "__consumer_offsets"
	// deniedBackoffCycles is how long to wait before retrying after Read is denied.
	deniedBackoffCycles = 6
)

// limits bound how much a Reader fetches.
type limits struct {
	tailBytes    int // of new records, per cycle
	historyBytes int // of older records, per cycle
	// maxBehind is the lag at which the reader skips to a partition's end.
	maxBehind time.Duration
	// firstWindow is how many offsets the search of older records covers at first.
	firstWindow int64
}

var defaultLimits = limits{tailBytes: 64 << 20, historyBytes: 4 << 20, maxBehind: 2 * time.Minute, firstWindow: 10_000}

// Reader follows one cluster's offsets topic. One goroutine at a time may use it.
type Reader struct {
	client  *kgo.Client
	limits  limits
	decoder decoder

	cycle      int
	retryAt    int // the cycle in which a denied topic is tried again
	topicID    string
	partitions []*partition // by id; nil where the end has yet to be found
	groups     pergroup.States[group]
	placement  placement
	skews      map[int32]clockSkew
}

// NewReader returns a reader that will start at the topic's end.
func NewReader(client *kgo.Client) *Reader {
	return &Reader{client: client, limits: defaultLimits, skews: map[int32]clockSkew{}}
}

// Read fills Group.Log, a classic Group.Epoch and members' timeouts, where they are
// known. Call it once per cycle, when snap holds brokers, groups and topics, including
// internal ones. Each commit is reported only once, so the caller must not drop the
// snapshot afterwards.
//
// It sends each broker one request while it keeps up, up to six while it is behind,
// and one more while it searches older records.
//
// It writes nothing else and reads nothing that headers.Sampler writes, so the
// two may run concurrently on one snapshot.
func (r *Reader) Read(ctx context.Context, snap *cluster.Snapshot) cluster.SourceStatus {
	r.cycle++
	topic := snap.Topic(topicName)
	if topic == nil || len(topic.Partitions) == 0 {
		r.partitions = nil
		return statusAbsent
	}
	if r.cycle < r.retryAt {
		return statusDenied
	}
	if topic.ID != r.topicID || len(topic.Partitions) != len(r.partitions) {
		r.topicID, r.partitions = topic.ID, make([]*partition, len(topic.Partitions))
		r.groups = pergroup.States[group]{}
		r.placement = placement{partitions: len(topic.Partitions)}
	}
	r.placement.forgetDeleted(snap)

	p := &pass{Reader: r, snap: snap, brokers: fetch.NewCycle(r.client, snap), joined: make([][]*cluster.Group, len(r.partitions))}
	p.findEnds(ctx)
	p.trackGroups()
	p.follow(ctx)
	if p.denied {
		r.partitions, r.retryAt = nil, r.cycle+deniedBackoffCycles
		return statusDenied
	}
	p.searchHistory(ctx)
	p.report()
	return p.status()
}

// A pass is one call of Read.
type pass struct {
	*Reader
	brokers *fetch.Cycle
	snap    *cluster.Snapshot
	joined  [][]*cluster.Group // the groups that have members, by partition

	// What has happened so far, for the status.
	commits            int
	unknown, malformed int // records
	behind, restarted  int // partitions
	answered, denied   bool
}

// findEnds starts each partition that is not being read at its end.
func (p *pass) findEnds(ctx context.Context) {
	var missing []cluster.TopicPartition
	for id, part := range p.partitions {
		if part == nil || part.skipping {
			missing = append(missing, cluster.TopicPartition{Topic: topicName, Partition: int32(id)})
		}
	}
	results := p.brokers.Ends(ctx, missing)
	for i := range results {
		if r := &results[i]; p.succeeded(r) {
			p.partitions[r.Partition] = newPartition(r, p.limits.firstWindow)
		}
	}
}

// report writes the results into the snapshot, and expires unused metadata.
func (p *pass) report() {
	for i := range p.snap.Groups {
		shown, g := &p.snap.Groups[i], &p.groups.Values[i]
		if g.part == nil || !g.part.readable {
			continue
		}
		if found, known := p.placement.of(shown.Name, g.byRule); !known || found != g.part.Partition {
			continue // this pass has shown that its records are elsewhere
		}
		shown.Log = g.takeLog()
		if !g.part.skipping { // otherwise newer records may be unread
			g.applyMetadata(shown)
		}
		p.commits += g.lastCommits
	}
	for id, part := range p.partitions {
		if part != nil && part.readable && (len(part.metadata) != part.metadataInUse || (p.cycle+id)%expiryCycles == 0) {
			part.metadataInUse = part.metadata.expire(p.snap)
		}
	}
}
