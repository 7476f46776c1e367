// Package admin reads a cluster through Kafka's admin APIs.
//
// Requests are batched per broker, so their number does not depend on how many groups
// or partitions there are: two per cycle, plus [requestsPerBroker] for each broker,
// three more for a broker that coordinates share and streams groups, and one more for
// a broker whose topics may be tiered. Only retries and the per-group OffsetFetch for
// old brokers exceed that.
package admin

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/collector/internal/wire"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// requestsPerBroker allows for ListGroups, two kinds of group description,
// OffsetFetch, three ListOffsets, and one request for data that seldom changes.
const requestsPerBroker = 8

// Config says how to read a cluster.
type Config struct {
	// Interval is the time between cycles.
	Interval time.Duration
	// Timeout is what each broker is allowed for each phase of a cycle. A broker that times
	// out is skipped for the rest of that cycle.
	Timeout time.Duration
	Ignore  Ignore
}

// Reader polls one cluster. One goroutine at a time may use it.
type Reader struct {
	settings          *connect.Settings
	franz             *kgo.Client
	interval, timeout time.Duration

	cycle        int
	links        map[string]*connect.Link // by address, seeds included
	metadataLink *connect.Link            // the link that last returned metadata
	metadata     *wire.Metadata           // the latest, kept for its memory
	brokers      []*broker                // by id
	catalog      *catalog
	copies       []*trackedGroup         // of all brokers, by name
	chosen       []*trackedGroup         // those in the latest snapshot
	missing      map[string]missingGroup // by name
	topicConfigs topicConfigs
	quorum       quorum
	quotas       clientQuotas
}

// NewReader returns a reader. franz sends the requests that sarama lacks, and those that
// must not wait for each other.
func NewReader(settings *connect.Settings, franz *kgo.Client, config Config) *Reader {
	return &Reader{
		settings: settings, franz: franz, interval: config.Interval, timeout: config.Timeout,
		links: map[string]*connect.Link{}, metadata: &wire.Metadata{}, catalog: newCatalog(config.Ignore),
		missing: map[string]missingGroup{}, topicConfigs: topicConfigs{},
	}
}

// Read runs one cycle, which [Reader.Finish] completes. It fails only when ctx ends or no
// broker can be reached.
func (r *Reader) Read(ctx context.Context) (*cluster.Snapshot, error) {
	r.settings.LinkThrottles.Longest().Wait(ctx)
	metadata, err := r.readMetadata(ctx)
	if err != nil {
		return nil, err
	}
	r.cycle++
	snap := &cluster.Snapshot{Topics: r.catalog.update(metadata, r.cycle)}
	r.trackBrokers(metadata, snap.Topics)
	r.assignPartitions(snap.Topics)

	// Groups have their own phase, before any offsets, so that a hung broker times out
	// here. A delay between reading commits and end offsets would look like lag.
	due := r.schedule()
	r.phase(ctx, func(b *broker, ctx context.Context) { b.readGroups(ctx, r.missing, due) })
	if err := cmp.Or(ctx.Err(), r.checkAdvertised()); err != nil {
		return nil, err
	}
	snap.At = time.Now()
	r.phase(ctx, (*broker).readCommits)
	r.phase(ctx, (*broker).readOffsets)
	r.readSlowData(ctx, snap)
	r.topicConfigs.apply(snap.Topics)
	r.phase(ctx, func(b *broker, ctx context.Context) { b.readLocalStarts(ctx, r.topicConfigs) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	snap.Platform = r.detectPlatform(metadata)
	r.assemble(snap)
	return snap, nil
}

// phase runs step concurrently for every broker that has not failed in this cycle.
// Under a quota it allows for the delays, but at most doubles its timeout, because the time
// between reading commits and end offsets looks like lag.
func (r *Reader) phase(ctx context.Context, step func(*broker, context.Context)) {
	delays := min(requestsPerBroker*r.settings.LinkThrottles.Longest().Delay, r.timeout)
	ctx, cancel := context.WithTimeout(ctx, r.timeout+delays)
	defer cancel()
	var running sync.WaitGroup
	for _, b := range r.brokers {
		if b.failure == nil {
			running.Go(func() { step(b, ctx) })
		}
	}
	running.Wait()
}

// readSlowData refreshes the data that seldom changes, where it is due. Each
// broker gets at most one such request per cycle, except that the broker chosen to
// describe the cluster may get two.
func (r *Reader) readSlowData(ctx context.Context, snap *cluster.Snapshot) {
	topics := r.topicConfigs.due(snap.Topics, r.cycle)
	describer := r.pickHealthyBroker()
	r.phase(ctx, func(b *broker, ctx context.Context) {
		if b == describer && len(topics) == 0 && r.cycle >= r.quotas.due {
			r.quotas.read(ctx, b, r.cycle)
		}
		ownConfig := r.cycle >= b.config.due || b.needsSessionTimeouts(r.cycle)
		switch {
		case b == describer && len(topics) > 0:
			r.topicConfigs.record(topics, b.readConfigs(ctx, r.cycle, ownConfig, topics), r.cycle)
		case ownConfig:
			b.readConfigs(ctx, r.cycle, true, nil)
		}
		if ownConfig || ctx.Err() != nil {
			return
		}
		if r.cycle >= b.logDirs.due {
			b.readLogDirs(ctx, r.cycle)
			if len(b.led) > 0 {
				return
			}
		}
		if b == describer && len(topics) == 0 && r.cycle >= r.quorum.due {
			r.quorum = quorum{b.readQuorum(ctx), r.cycle + quorumRefreshCycles}
		}
	})
}

func (r *Reader) assemble(snap *cluster.Snapshot) {
	r.applyMinInSyncCap(snap.Topics)
	snap.Voters, snap.Quotas = r.quorum.voters, r.quotas.all
	for _, b := range r.brokers {
		b.applySessionTimeouts()
		b.dropAbsentGroups(r.missing)
		b.dropIgnoredTopics()
		snap.Ignored.Groups += b.ignoredGroups
		b.recordLogSizes()
		b.applyLogSizes(snap)
		snap.Brokers = append(snap.Brokers, b.describe())
	}
	r.catalog.publish(snap.Topics)
	snap.Groups = r.mergeGroups()
	missing := r.missingGroups(snap)
	snap.GroupsComplete = len(missing) == 0
	snap.Sources = []cluster.SourceStatus{
		r.groupsStatus(snap, missing), r.offsetsStatus(snap), r.configsStatus(snap), r.logDirsStatus(snap), r.quotas.status(),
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
