package headers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// smallLag is the largest lag that transaction markers alone could explain.
	smallLag = 16
	// minProbeBytes holds two markers and the header after them.
	minProbeBytes = 256
	// defaultBatchBytes is the Java producer's default batch.size.
	defaultBatchBytes = 16 << 10
	// The second round repeats the probes whose byte limit was too small, and probes
	// other commits in the same partitions.
	probeRounds = 2
	// probeTTLCycles is how long a probe is kept after its commit disappears, which may
	// only mean that a coordinator is unavailable.
	probeTTLCycles = 6
)

// A probe looks for the first record at or after one committed offset that is not aborted.
//
// Kafka does not report a group's isolation level. A read_committed consumer may never
// commit past aborted records, and one that does receive them soon does. So they are
// skipped for both.
type probe struct {
	cluster.TopicPartition
	offset int64
	unread cluster.Unread // the result so far
	// abandoned is set if the log is unreadable at the offset, or has no timestamps.
	abandoned bool
	// inTransaction is set if the record that was found may still be aborted.
	inTransaction bool

	end        int64                // the partition's end offset in this cycle
	lastStable cluster.Maybe[int64] // the latest that is known
	maxBytes   int32                // the byte limit in the current round
	retryBytes int32                // the least maxBytes, once a read has been too small
	misses     int
	firstCycle int // when the probe was created
	lastCycle  int // when a commit was last at this offset
}

func (pr *probe) scannedTo() int64 { return pr.offset + pr.unread.Markers }

// answered reports whether the probe has found a record or reached the end. It becomes
// false again if only markers were found and the end has moved.
func (pr *probe) answered() bool { return !pr.unread.Written.IsZero() || pr.scannedTo() >= pr.end }

func (pr *probe) pending() bool { return !pr.abandoned && !pr.answered() }

// isolation returns the level for the next read. Only ReadCommitted names the aborted
// transactions, but it returns nothing from the last stable offset on.
func (pr *probe) isolation() fetch.Isolation {
	if pr.lastStable.Known && pr.scannedTo() >= pr.lastStable.Value {
		return fetch.ReadUncommitted
	}
	return fetch.ReadCommitted
}

// setLastStable has a record read again once its transaction has ended.
func (pr *probe) setLastStable(offset cluster.Maybe[int64]) {
	pr.lastStable = cmp.Or(offset, pr.lastStable)
	if pr.inTransaction && pr.isolation() == fetch.ReadCommitted {
		pr.unread.Written, pr.inTransaction = time.Time{}, false
	}
}

// advance updates the probe with the headers that were read at pr.scannedTo().
func (pr *probe) advance(batches []cluster.Batch, r *fetch.Result, isolation fetch.Isolation) {
	aborted := newAbortedTransactions(r)
	for _, b := range batches {
		aborted.advance(b)
		if aborted.contain(b) || b.Control || b.Records == 0 { // compaction leaves empty batches
			pr.unread.Markers = max(pr.unread.Markers, fetch.NextOffset(b)-pr.offset)
			continue
		}
		pr.unread.Markers = max(pr.unread.Markers, b.BaseOffset-pr.offset)
		pr.unread.Written, pr.abandoned = b.MaxTime, b.MaxTime.IsZero()
		pr.inTransaction = b.Transactional && isolation == fetch.ReadUncommitted
		return
	}
}

// probe sets Unread on the commits that are behind their partition's end.
func (p *pass) probe(ctx context.Context) {
	p.findProbes()
	slices.SortFunc(p.probes, byUrgency)
	for range probeRounds {
		p.probeRound(ctx, fetch.ReadCommitted)
	}
	p.probeRound(ctx, fetch.ReadUncommitted)
	p.turnCommits = 2 * p.probeReads
	for _, c := range p.probed {
		c.record(p.topics[c.probe.Topic])
	}
	for _, t := range p.topics {
		maps.DeleteFunc(t.probes, func(_ position, pr *probe) bool { return p.cycle-pr.lastCycle > probeTTLCycles })
	}
}

// byUrgency puts small lags first, as they decide whether a group has caught up,
// and then those that have waited longest.
func byUrgency(a, b *probe) int {
	lagA, lagB := a.end-a.offset, b.end-b.offset
	return cmp.Or(
		cmp.Compare(min(lagA/smallLag, 1), min(lagB/smallLag, 1)),
		cmp.Compare(a.firstCycle, b.firstCycle),
		cmp.Compare(lagA, lagB),
	)
}

// probeRound reads once for the pending probes that need that isolation level.
func (p *pass) probeRound(ctx context.Context, isolation fetch.Isolation) {
	var pending []*probe
	for _, pr := range p.probes {
		if pr.pending() && pr.isolation() == isolation && p.topics[pr.Topic].isLocal(position{pr.Partition, pr.scannedTo()}) {
			pending = append(pending, pr)
		}
	}
	chosen := p.chooseProbes(pending)
	// Only the first read in a request is guaranteed a batch, so retries go first.
	slices.SortStableFunc(chosen, func(a, b *probe) int { return cmp.Compare(b.misses, a.misses) })
	reads := make([]fetch.Read, len(chosen))
	for i, pr := range chosen {
		reads[i] = fetch.Read{TopicPartition: pr.TopicPartition, Offset: pr.scannedTo(), MaxBytes: pr.maxBytes}
	}
	results := p.read(ctx, reads, isolation)
	p.probeReads += len(reads)
	for i := range results {
		r, pr := &results[i], chosen[i]
		p.probeBudget.left -= int64(len(r.Records))
		if r.Err != nil {
			continue
		}
		before := pr.scannedTo()
		batches, err := headersBefore(r, pr.end)
		p.topics[pr.Topic].batchSizes.update(batches)
		pr.setLastStable(r.LastStable)
		pr.advance(batches, r, isolation)
		switch {
		case !pr.pending():
		case err != nil:
			pr.abandoned = true
			p.brokers.Fail(pr.TopicPartition, err)
		case pr.isolation() != isolation:
		case pr.scannedTo() > before: // an aborted transaction may be long
			pr.retryBytes = largerLimit(r.MaxBytes)
		default:
			pr.retryBytes, pr.misses = largerLimit(r.MaxBytes), pr.misses+1
			pr.abandoned = pr.misses > 2*maxMisses
		}
	}
}

// chooseProbes takes probes in order, one per partition, while the budget lasts. It sets
// their maxBytes.
func (p *pass) chooseProbes(pending []*probe) (chosen []*probe) {
	left := min(p.budget.left, p.probeBudget.left)
	share := max(left/int64(max(len(pending), 1)), minProbeBytes)
	taken := map[cluster.TopicPartition]bool{}
	for _, pr := range pending {
		if left <= 0 {
			break
		}
		t := p.topics[pr.Topic]
		if _, err := p.brokers.Leader(pr.TopicPartition); err != nil || taken[pr.TopicPartition] || p.cycle < t.retryAt {
			continue
		}
		taken[pr.TopicPartition] = true
		bytes := min(cmp.Or(t.batchSizes.largest, defaultBatchBytes)+minProbeBytes, maxRetryBytes)
		if pr.misses == 0 && pr.end-pr.offset < smallLag {
			bytes = min(bytes, share) // markers are small, and there may be thousands of these probes
		}
		pr.maxBytes = max(int32(bytes), pr.retryBytes)
		left -= int64(pr.maxBytes)
		chosen = append(chosen, pr)
	}
	return chosen
}
