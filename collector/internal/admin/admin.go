// Package admin reads a cluster through Kafka's admin APIs.
//
// Requests are batched per broker, so their number does not depend on how many
// groups or partitions there are: two a cycle, and [requestsPerBroker] for each
// broker. Only a retry and the fallback for old brokers' commits go beyond that.
package admin

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// requestsPerBroker allows for listing groups, describing two kinds of them,
// their commits, three kinds of offset, and one call of the slow beat.
const requestsPerBroker = 8

// Reader polls one cluster. One goroutine at a time may use it.
type Reader struct {
	settings *connect.Settings
	timeout  time.Duration

	cycle        int
	links        map[string]*connect.Link // by address, seeds included
	informant    *connect.Link            // the last to give metadata
	brokers      []*broker                // by id
	coordination coordination
	topicConfigs topicConfigs
}

// NewReader returns a reader that gives each broker timeout for each phase of a
// cycle. A broker that misses it is asked nothing more in that cycle.
func NewReader(settings *connect.Settings, timeout time.Duration) *Reader {
	return &Reader{settings: settings, timeout: timeout, links: map[string]*connect.Link{}, topicConfigs: topicConfigs{}}
}

// Read runs one cycle. It fails only when ctx ends or no broker can be reached.
func (r *Reader) Read(ctx context.Context) (*cluster.Snapshot, error) {
	metadata, err := r.readMetadata(ctx)
	if err != nil {
		return nil, err
	}
	r.cycle++
	r.trackBrokers(metadata)
	snap := &cluster.Snapshot{Topics: topicsOf(metadata)}
	r.assignPartitions(snap.Topics)

	// Groups come first and alone, so that the wait for a hung broker does not
	// fall between commits and end offsets, where it would look like lag.
	r.phase(ctx, (*broker).readGroups)
	if err := cmp.Or(ctx.Err(), r.checkAdvertised()); err != nil {
		return nil, err
	}
	snap.At = time.Now()
	r.phase(ctx, (*broker).readCommits)
	r.phase(ctx, (*broker).readOffsets)
	r.slowBeat(ctx, snap)
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	r.assemble(snap)
	return snap, nil
}

// phase runs step for every broker that still answers, all at once.
func (r *Reader) phase(ctx context.Context, step func(*broker, context.Context)) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	var running sync.WaitGroup
	for _, b := range r.brokers {
		if b.failure == nil {
			running.Go(func() { step(b, ctx) })
		}
	}
	running.Wait()
}

// slowBeat reads what seldom changes. A broker makes one such call a cycle, and
// the one that describes topics may make a second.
func (r *Reader) slowBeat(ctx context.Context, snap *cluster.Snapshot) {
	topics := r.topicConfigs.due(snap.Topics, r.cycle)
	describer := r.answeringBroker()
	r.phase(ctx, func(b *broker, ctx context.Context) {
		ownConfig := r.cycle >= b.config.due || b.sessionsWanted(r.cycle)
		switch {
		case b == describer && len(topics) > 0:
			r.topicConfigs.record(topics, b.readConfigs(ctx, r.cycle, ownConfig, topics), r.cycle)
		case ownConfig:
			b.readConfigs(ctx, r.cycle, true, nil)
		}
		if !ownConfig && r.cycle >= b.logDirs.due && ctx.Err() == nil {
			b.readLogDirs(ctx, r.cycle)
		}
	})
}

func (r *Reader) assemble(snap *cluster.Snapshot) {
	r.topicConfigs.apply(snap.Topics)
	for _, b := range r.brokers {
		b.applySessionTimeouts()
		b.applyLogSizes(snap)
		snap.Brokers = append(snap.Brokers, b.describe())
	}
	snap.Groups = r.mergeGroups()
	unlisted := r.unlistedGroups(snap)
	snap.GroupsComplete = len(unlisted) == 0
	snap.Sources = []cluster.SourceStatus{
		r.groupsStatus(snap, unlisted), r.offsetsStatus(snap), r.configsStatus(snap), r.logDirsStatus(snap),
	}
	for _, b := range r.brokers {
		b.endCycle()
	}
}

// Close ends every connection.
func (r *Reader) Close() {
	for _, link := range r.links {
		link.Close()
	}
}
