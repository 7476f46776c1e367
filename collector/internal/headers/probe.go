package headers

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// smallLag is the most that trailing transaction markers plausibly explain.
	smallLag = 16
	// minProbeBytes holds two markers and the header after them.
	minProbeBytes = 256
	// usualBatchBytes is the Java producer's default batch.size.
	usualBatchBytes = 16 << 10
	// The second round of probes repeats those that had too little room, and serves
	// other commits in the same partitions.
	probeRounds = 2
	// probeMemory is how many cycles an answer outlives its commit, which may only
	// be missing because a coordinator is.
	probeMemory = 6
)

// A probe looks for the first record at or after one committed offset.
//
// Records of an aborted transaction count as unread. A read_uncommitted consumer
// is handed them, and a group's isolation level cannot be seen from outside.
type probe struct {
	cluster.TopicPartition
	offset int64
	unread cluster.Unread // so far
	// hopeless is set where the log there is unreadable, or has no timestamps.
	hopeless bool

	end    int64 // the partition's, this cycle
	room   int32 // what the next read needs, where the last had too little
	misses int
	born   int // the cycle in which it was first wanted
	seen   int // the last cycle in which a commit stood here
}

func (pr *probe) reached() int64 { return pr.offset + pr.unread.Markers }

// answered turns false again if only markers were found and the end has moved.
func (pr *probe) answered() bool { return !pr.unread.Written.IsZero() || pr.reached() >= pr.end }

func (pr *probe) open() bool { return !pr.hopeless && !pr.answered() }

// advance takes in the headers that were read at pr.reached().
func (pr *probe) advance(batches []cluster.Batch) {
	for _, b := range batches {
		if b.Control || b.Records == 0 { // compaction leaves empty batches
			pr.unread.Markers = max(pr.unread.Markers, after(b)-pr.offset)
			continue
		}
		pr.unread.Markers = max(pr.unread.Markers, b.BaseOffset-pr.offset)
		pr.unread.Written, pr.hopeless = b.MaxTime, b.MaxTime.IsZero()
		return
	}
}

// probe sets Unread on the commits that stand behind their partition's end.
func (p *pass) probe(ctx context.Context) {
	probes, commits := p.findProbes()
	slices.SortStableFunc(probes, byUrgency)
	for range probeRounds {
		probes = slices.DeleteFunc(probes, func(pr *probe) bool { return !pr.open() })
		p.probeRound(ctx, probes)
	}
	for _, c := range commits {
		if c.probe.answered() {
			c.commit.Unread = cluster.Some(c.probe.unread)
		}
	}
	for _, t := range p.topics {
		maps.DeleteFunc(t.probes, func(_ position, pr *probe) bool { return p.cycle-pr.seen > probeMemory })
	}
}

// byUrgency puts small lags first, as they decide whether a group has caught up,
// and then those that have waited longest.
func byUrgency(a, b *probe) int {
	lagA, lagB := a.end-a.offset, b.end-b.offset
	return cmp.Or(
		cmp.Compare(min(lagA/smallLag, 1), min(lagB/smallLag, 1)),
		cmp.Compare(a.born, b.born),
		cmp.Compare(lagA, lagB),
	)
}

type probedCommit struct {
	commit *cluster.Commit
	probe  *probe
}

// findProbes returns the probes that this cycle's commits stand at, each once,
// and those commits. It also notes where groups are working through a backlog.
func (p *pass) findProbes() (probes []*probe, commits []probedCommit) {
	history := p.commits
	p.commits = commitsOf(p.snap.Groups)
	var t *topic
	var listed *cluster.Topic
	for i := range p.snap.Groups {
		g := &p.snap.Groups[i]
		earlier := history[g.Name]
		for j := range g.Commits {
			c := &g.Commits[j]
			if j == 0 || c.Topic != g.Commits[j-1].Topic {
				t, listed = p.topics[c.Topic], p.snap.Topic(c.Topic)
			}
			part := listed.Partition(c.Partition)
			if t == nil || part == nil || !part.End.Known || c.Offset >= part.End.Value || c.Offset < part.Start.Value {
				continue
			}
			at, moved := position{c.Partition, c.Offset}, earlier.moved(c)
			if moved && !t.backlogSampled && c.Offset < t.spans[c.Partition].first-tailOffsets {
				t.backlog = cluster.Some(at)
			}
			pr := t.probes[at]
			if pr == nil {
				if moved {
					continue
				}
				pr = &probe{TopicPartition: c.TopicPartition, offset: c.Offset, born: p.cycle}
				t.probes[at] = pr
			}
			if pr.seen != p.cycle {
				pr.seen, pr.end = p.cycle, part.End.Value
				probes = append(probes, pr)
			}
			commits = append(commits, probedCommit{c, pr})
		}
	}
	return probes, commits
}

func (p *pass) probeRound(ctx context.Context, open []*probe) {
	chosen := p.chooseProbes(open)
	// Only the first read of a request is sure to get a batch.
	slices.SortStableFunc(chosen, func(a, b probeRead) int { return cmp.Compare(b.probe.misses, a.probe.misses) })
	reads := make([]fetch.Read, len(chosen))
	for i, c := range chosen {
		reads[i] = c.read
	}
	results := p.read(ctx, reads)
	for i := range results {
		r, pr := &results[i], chosen[i].probe
		p.probeBudget.left -= int64(len(r.Records))
		if r.Err != nil {
			continue
		}
		before := pr.reached()
		batches, err := headersBefore(r, pr.end)
		p.topics[pr.Topic].shape.learn(batches)
		pr.advance(batches)
		switch {
		case !pr.open():
		case err != nil:
			pr.hopeless = true
			p.fail(pr.TopicPartition, err)
		case pr.reached() == before:
			pr.room, pr.misses = moreRoom(r.MaxBytes), pr.misses+1
			pr.hopeless = pr.misses > 2*maxMisses
		}
	}
}

type probeRead struct {
	probe *probe
	read  fetch.Read
}

// chooseProbes takes probes in order, one a partition, while the budget lasts.
func (p *pass) chooseProbes(open []*probe) []probeRead {
	left := min(p.budget.left, p.probeBudget.left)
	share := max(left/int64(max(len(open), 1)), minProbeBytes)
	var chosen []probeRead
	taken := map[cluster.TopicPartition]bool{}
	for _, pr := range open {
		if left <= 0 {
			break
		}
		t := p.topics[pr.Topic]
		if _, err := p.brokers.Leader(pr.TopicPartition); err != nil || taken[pr.TopicPartition] || p.cycle < t.retryAt {
			continue
		}
		taken[pr.TopicPartition] = true
		bytes := min(cmp.Or(t.shape.largest, usualBatchBytes)+minProbeBytes, maxRetryBytes)
		if pr.misses == 0 && pr.end-pr.offset < smallLag {
			bytes = min(bytes, share) // markers need little room, and there may be thousands
		}
		bytes = max(bytes, int64(pr.room))
		left -= bytes
		chosen = append(chosen, probeRead{pr, fetch.Read{TopicPartition: pr.TopicPartition, Offset: pr.reached(), MaxBytes: int32(bytes)}})
	}
	return chosen
}
