package offsetslog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
)

// history tracks the search of a partition's older records. A log can only be read
// forwards, but only a key's newest record matters. So the search steps back from the
// origin in windows, each twice as long as the last, and reads each forwards.
type history struct {
	// Every record from readFrom on has been read. The current window runs from
	// window up to there, and has been read as far as next.
	readFrom, window, next int64
	// exhausted is set on reaching the log's start or an unreadable batch.
	exhausted     bool
	lastReadCycle int // the last cycle in which the search advanced
}

func newHistory(origin, firstWindow int64) history {
	from := max(origin-firstWindow, 0)
	return history{readFrom: origin, window: from, next: from, exhausted: origin == 0}
}

// stepBack moves to the next older window.
func (h *history) stepBack(logStart int64) {
	from := max(h.window-2*(h.readFrom-h.window), logStart)
	h.exhausted = h.window <= logStart
	h.readFrom, h.window, h.next = h.window, from, from
}

// searchHistory continues the search in each partition that has a member whose
// timeouts are still unknown.
func (p *pass) searchHistory(ctx context.Context) {
	parts := p.searching()
	slices.SortStableFunc(parts, func(a, b *partition) int { return cmp.Compare(a.history.lastReadCycle, b.history.lastReadCycle) })
	p.decoder.bytesLeft = decompressionFactor * p.limits.historyBytes
	results := p.fetch(ctx, parts, p.limits.historyBytes, func(part *partition) int64 {
		return max(part.history.next, part.start)
	})
	for i, part := range parts {
		r := &results[i]
		// If the log start has moved, the next cycle's first read finds it.
		if errors.Is(r.Err, kerr.OffsetOutOfRange) || !p.succeeded(r) {
			continue
		}
		if err := p.readHistory(part, r); err != nil {
			part.history.exhausted = true
			p.brokers.Fail(part.TopicPartition, err)
		}
	}
}

// searching returns the partitions whose search has more to find.
func (p *pass) searching() []*partition {
	var parts []*partition
	for id, part := range p.partitions {
		if part != nil && part.readable && !part.skipping && !part.history.exhausted && part.metadata.lacksMember(p.joined[id], part.history.readFrom) {
			parts = append(parts, part)
		}
	}
	return parts
}

func (p *pass) readHistory(part *partition, r *fetch.Result) error {
	h := &part.history
	h.next = r.Offset
	for b, err := range fetch.Walk(r.Records) {
		if err != nil {
			return err
		}
		if !b.Whole || h.next >= h.readFrom || p.decoder.bytesLeft <= 0 {
			break
		}
		// Transactions hold only commits. Batches past the window were read earlier.
		if !b.Transactional && !b.Control && b.BaseOffset < h.readFrom {
			if err := p.decoder.eachRecord(&b, func(rec record) { p.readOldRecord(part, rec) }); err != nil {
				return err
			}
		}
		h.next, h.lastReadCycle = fetch.NextOffset(b.Batch), p.cycle
	}
	if h.next >= h.readFrom {
		h.stepBack(r.Start)
		part.metadataVersion++
	}
	return nil
}

func (p *pass) readOldRecord(part *partition, rec record) {
	kind := p.classify(rec)
	if kind == offsetCommit || kind == irrelevant {
		return
	}
	if key, meta, err := decodeMetadata(kind, rec); err != nil {
		p.malformed++
	} else {
		part.putMetadata(key, meta)
	}
}
