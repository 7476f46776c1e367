package headers

import (
	"cmp"
	"context"
	"slices"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// A topic's turn reads an even share of the budget, within these bounds. The
	// least shows three headers of 16 KiB batches, and lets 1 MiB serve 31 topics.
	minTurnBytes = 33 << 10
	maxTurnBytes = 256 << 10
	// turnBatches is as many batches as a turn needs.
	turnBatches = 256
	// maxTurnRuns is the most partitions that a turn reads.
	maxTurnRuns = 4
	// tailOffsets is how far from the end a topic's first sample starts.
	tailOffsets = 500
	// Once enoughBatches of a topic have been seen, which puts the mean of even very
	// mixed sizes within about 5%, a busy one has a turn only every restCycles.
	enoughBatches = 2000
	restCycles    = 3
)

// sample gives a turn to the topics that have waited longest, as far as the
// budget goes.
//
// No run is biased by batch size, but some bias remains in the mix of runs. A
// limit in bytes takes more batches from a partition, or a moment, whose batches
// are small. Analysis makes up for that between partitions, by their rates, but
// not between moments. And a broker that never cuts a batch off, unlike Apache
// Kafka, hides the one that crosses the limit.
func (p *pass) sample(ctx context.Context) {
	stretches := p.plan()
	reads := make([]fetch.Read, len(stretches))
	for i, s := range stretches {
		reads[i] = s.Read
		if !s.fromLeader && p.cycle >= p.topics[s.Topic].followersAt {
			reads[i].Rack = p.config.Rack
		}
	}
	results := p.read(ctx, reads)
	for i, s := range stretches {
		switch r, t := &results[i], p.topics[s.Topic]; {
		case r.Follower && !r.Denied() && (r.Err != nil || r.End <= s.Offset):
			s.fromLeader = true
			t.owed = append(t.owed, s)
		case r.Err == nil:
			p.take(s, r)
		}
	}
	p.tryCompression(results)
}

func (p *pass) plan() []stretch {
	due := p.dueTopics()
	left := p.budget.left
	share := min(max(left/int64(max(len(due), 1)), minTurnBytes), maxTurnBytes)
	var repeats, fresh []stretch
	for _, t := range due {
		if left <= 0 {
			break
		}
		turn := t.owed
		if len(turn) > 0 {
			repeats = append(repeats, turn...)
		} else {
			turn = p.newTurn(t, share)
			fresh = append(fresh, turn...)
		}
		t.owed, t.lastTurn = nil, p.cycle
		for _, s := range turn {
			left -= int64(s.MaxBytes)
		}
	}
	// Only the first read of a request is sure to get a batch.
	slices.SortStableFunc(repeats, func(a, b stretch) int { return cmp.Compare(b.misses, a.misses) })
	return append(repeats, fresh...)
}

// dueTopics returns the topics with something to sample, longest waiting first.
// Quiet ones get every fourth place, so that neither kind holds up the other.
func (p *pass) dueTopics() []*topic {
	var active, quiet []*topic
	for i := range p.snap.Topics {
		switch t := p.topics[p.snap.Topics[i].Name]; {
		case t == nil || p.cycle < t.retryAt:
		case len(t.owed) > 0, t.growth() > 0 && p.cycle >= t.nextTurn:
			active = append(active, t)
		case t.backlog.Known, !t.sampled && fullest(&p.snap.Topics[i]) != nil:
			quiet = append(quiet, t)
		}
	}
	byWait := func(a, b *topic) int { return cmp.Compare(a.lastTurn, b.lastTurn) }
	slices.SortStableFunc(active, byWait)
	slices.SortStableFunc(quiet, byWait)

	due := make([]*topic, 0, len(active)+len(quiet))
	for three := range slices.Chunk(active, 3) {
		due = append(due, three...)
		if len(quiet) > 0 {
			due, quiet = append(due, quiet[0]), quiet[1:]
		}
	}
	return append(due, quiet...)
}

// newTurn chooses what to read of t, in about share bytes.
func (p *pass) newTurn(t *topic, share int64) []stretch {
	if t.shape.perBatch > 0 {
		share = min(share, turnBatches*t.shape.perBatch)
	}
	if at, ok := t.backlog.Get(); ok && t.sampled {
		t.backlog.Known, t.backlogSampled = false, true
		return []stretch{t.stretch(at, t.spans[at.partition].first-tailOffsets, share)}
	}
	if t.growth() > 0 {
		return p.growthTurn(t, share)
	}
	part := fullest(p.snap.Topic(t.name))
	if part == nil {
		return nil
	}
	s := t.stretch(position{part.ID, max(part.Start.Value, part.End.Value-tailOffsets)}, part.End.Value, share)
	s.tail = true
	return []stretch{s}
}

// growthTurn lays evenly spaced marks over the topic's growth, from a random
// start. Each mark earns the partition that it falls in a part of the share.
// Growth counts half in offsets and half in batches, or a partition with few
// records and many batches would go unseen.
func (p *pass) growthTurn(t *topic, share int64) []stretch {
	growth := t.growth()
	if t.batches >= enoughBatches && growth*t.shape.perOffset > share {
		t.nextTurn = p.cycle + restCycles
	}
	marks := min(max(share/max(8*t.shape.largest, 1), 1), maxTurnRuns)
	spacing := 1 / float64(marks)
	mark := p.random.Float64() * spacing

	var turn []stretch
	var passed, batches float64
	for _, s := range t.spans {
		batches += s.batches()
	}
	for i := range t.spans {
		s := &t.spans[i]
		var hits int64
		passed += (float64(s.growth())/float64(growth) + s.batches()/batches) / 2
		for ; mark < passed; mark += spacing {
			hits++
		}
		if hits > 0 {
			turn = append(turn, t.stretch(position{int32(i), s.from}, s.to, share*hits/marks))
		}
		s.from = s.to
	}
	return turn
}

// stretch asks for about bytes: less if the offsets up to end cannot fill them,
// and more if one batch would not fit.
func (t *topic) stretch(from position, end, bytes int64) stretch {
	if t.shape.perOffset > 0 {
		bytes = min(bytes, 2*(end-from.offset)*t.shape.perOffset+1<<10)
	}
	bytes = max(bytes, min(t.shape.largest+fetch.HeaderBytes, maxRetryBytes))
	return stretch{
		Read: fetch.Read{TopicPartition: t.partition(from.partition), Offset: from.offset, MaxBytes: int32(bytes)},
		end:  end,
	}
}

// fullest returns the partition that holds the most offsets, or nil if none
// holds any.
func fullest(t *cluster.Topic) *cluster.Partition {
	var best *cluster.Partition
	var most int64
	for i := range t.Partitions {
		p := &t.Partitions[i]
		if held := p.End.Value - p.Start.Value; p.Start.Known && p.End.Known && held > most {
			best, most = p, held
		}
	}
	return best
}

// take adds the run in r to the snapshot, or arranges to try again.
func (p *pass) take(s stretch, r *fetch.Result) {
	t := p.topics[s.Topic]
	if len(r.Records) == 0 && s.misses < maxMisses {
		// Moving on to another offset would leave out exactly the big batches.
		s.MaxBytes, s.misses = moreRoom(s.MaxBytes), s.misses+1
		t.owed = append(t.owed, s)
		return
	}
	batches, err := headersBefore(r, s.end)
	if err != nil {
		p.fail(s.TopicPartition, err)
	}
	t.sampled, t.batches = true, t.batches+len(batches)
	t.shape.learn(batches)
	if n := len(batches); n > 0 {
		t.spans[s.Partition].perBatch = (after(batches[n-1]) - batches[0].BaseOffset) / int64(n)
	}
	if run := s.unbiased(batches); len(run) > 0 {
		p.snap.Batches = append(p.snap.Batches, cluster.BatchRun{TopicPartition: s.TopicPartition, Batches: run})
	} else if len(batches) > 0 && after(batches[0]) > s.Offset && after(batches[0]) < s.end {
		t.owed = append(t.owed, t.stretch(position{s.Partition, after(batches[0])}, s.end, int64(s.MaxBytes)))
	}
}
