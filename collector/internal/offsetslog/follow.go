package offsetslog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
)

const (
	// A round shares its bytes evenly between brokers. Later rounds are for partitions
	// that are still behind, or stopped at a segment's end.
	followRounds = 6
	// roundBytes bounds the responses that are held at once.
	roundBytes = 16 << 20
	// decompressionFactor is how many times its byte budget a pass may decompress.
	decompressionFactor = 4
)

// follow reads the new records of every partition, as far as the budget allows.
func (p *pass) follow(ctx context.Context) {
	var behind []*partition
	for _, part := range p.partitions {
		if part != nil && !part.skipping {
			behind = append(behind, part)
		}
	}
	left := p.limits.tailBytes
	p.decoder.bytesLeft = decompressionFactor * left
	var took time.Duration // by the previous round
	for round := 0; round < followRounds && len(behind) > 0 && left > 0 && p.decoder.bytesLeft > 0 && hasTime(ctx, took); round++ {
		began := time.Now()
		slices.SortStableFunc(behind, func(a, b *partition) int { return a.readTo.Compare(b.readTo) })
		results := p.fetch(ctx, behind, min(left, roundBytes), func(part *partition) int64 { return part.next })
		behind = behind[:0]
		for i := range results {
			r := &results[i]
			left -= len(r.Records)
			part := p.partitions[r.Partition]
			more := p.advance(part, r)
			if more {
				behind = append(behind, part)
			}
		}
		took = time.Since(began)
	}
	for _, part := range behind {
		if time.Since(part.readTo) > p.limits.maxBehind {
			p.restart(part)
		} else {
			p.behind++
		}
	}
}

// hasTime reports whether a round that takes so long would succeed. A round may use
// half of the time that is left.
func hasTime(ctx context.Context, round time.Duration) bool {
	deadline, limited := ctx.Deadline()
	return !limited || time.Until(deadline) > 2*round
}

// fetch reads each partition from its offset, sharing bytes between the brokers.
func (p *pass) fetch(ctx context.Context, parts []*partition, bytes int, offset func(*partition) int64) []fetch.Result {
	leaders := map[int32]bool{}
	for _, part := range parts {
		if id, err := p.brokers.Leader(part.TopicPartition); err == nil {
			leaders[id] = true
		}
	}
	share := int32(max(bytes/max(len(leaders), 1), 1))
	reads := make([]fetch.Read, len(parts))
	for i, part := range parts {
		reads[i] = fetch.Read{TopicPartition: part.TopicPartition, Offset: offset(part), MaxBytes: share}
	}
	return p.brokers.Fetch(ctx, reads, share, fetch.ReadUncommitted)
}

// advance processes r, and reports whether the partition has more to read.
func (p *pass) advance(part *partition, r *fetch.Result) (more bool) {
	if !p.succeeded(r) {
		if errors.Is(r.Err, kerr.OffsetOutOfRange) || part.readable && time.Since(part.readTo) > p.limits.maxBehind {
			p.restart(part)
		}
		return false
	}
	part.readable, part.start = true, r.Start
	events, missed, err := p.readEvents(part, r.Records)
	if err != nil {
		p.brokers.Fail(part.TopicPartition, err)
		p.restart(part)
		return false
	}

	skew := p.skews[r.Broker].adjust(events, part.caughtUp, r.Received)
	p.skews[r.Broker] = skew
	var g *group
	for i := range events {
		e := &events[i]
		if i == 0 || e.group != events[i-1].group {
			g = p.groups.Find(e.group)
		}
		// Times never decrease within a partition, and are never after the response was received.
		part.readTo = later(part.readTo, earlier(skew.toLocalTime(e.millis), r.Received))
		if g != nil && g.part == part {
			g.record(e)
		} else {
			p.placement.observe(e.group, part.Partition)
		}
	}
	if part.next == r.End {
		part.caughtUp, part.readTo = r.Sent, later(part.readTo, r.Sent)
	}
	if missed {
		part.since = part.readTo
	}
	return part.next < r.End
}

// restart stops reading a partition. The next cycle starts again from its end.
func (p *pass) restart(part *partition) {
	part.skipping = true
	p.restarted++
}

// readEvents returns the commits and generations in records, and moves the partition
// past them. The events are valid until the next call. missed is true if some commit
// could not be read.
func (p *pass) readEvents(part *partition, records []byte) (events []event, missed bool, err error) {
	events = p.decoder.events[:0]
	defer func() { p.decoder.events = events }()
	malformed := p.malformed

	for b, err := range fetch.Walk(records) {
		if err != nil {
			return nil, false, err
		}
		if !b.Whole || p.decoder.bytesLeft <= 0 {
			break
		}
		first := len(events)
		err := p.decoder.eachRecord(&b, func(rec record) {
			if rec.offset < part.next {
				return
			}
			if b.Control {
				var seen bool
				events, seen = part.transactions.end(&b, rec, events)
				missed = missed || !seen
			} else if e, ok := p.readEvent(part, rec, b.MaxTime); ok {
				events = append(events, e)
			}
		})
		if err != nil {
			return nil, false, err
		}
		if b.Transactional && !b.Control {
			missed = !part.transactions.hold(b.ProducerID, events[first:]) || missed
			events = events[:first]
		}
		part.next = max(part.next, fetch.NextOffset(b.Batch))
	}
	return events, missed || p.malformed > malformed, nil
}

// readEvent processes one new record, and returns its event if it has one.
func (p *pass) readEvent(part *partition, rec record, written time.Time) (event, bool) {
	kind := p.classify(rec)
	switch kind {
	case offsetCommit:
		if rec.value == nil {
			e, err := deletion(rec, written)
			return e, err == nil
		}
		e, err := p.decoder.commit(rec)
		if err != nil {
			p.malformed++
		}
		return e, err == nil
	case classicGroup, groupEpoch, consumerMember, streamsMember:
		key, meta, err := decodeMetadata(kind, rec)
		if err != nil {
			p.malformed++
			return event{}, false
		}
		previous := part.metadata[key]
		part.putMetadata(key, meta)
		// A static member's rejoin rewrites the record in the same generation.
		isNew := meta.epoch > 0 && (previous == nil || previous.epoch != meta.epoch)
		return event{kind: kind, group: key.group, epoch: meta.epoch, millis: written.UnixMilli()}, isNew
	default:
		return event{}, false
	}
}
