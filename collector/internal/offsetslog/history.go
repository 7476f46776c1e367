package offsetslog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
)

// history is the search of a partition's older records. A log can only be read
// forwards, but only a key's newest record counts. So the search steps back from
// the origin in windows, each twice as long as the last, and reads each forwards.
type history struct {
	// Every record from readFrom on has been read. The current window runs from
	// window up to there, and has been read as far as next.
	readFrom, window, next int64
	// exhausted is set at the log's start, or at something unreadable.
	exhausted bool
	lastTurn  int // the last cycle in which it got any bytes
}

func newHistory(origin, firstWindow int64) history {
	from := max(origin-firstWindow, 0)
	return history{readFrom: origin, window: from, next: from, exhausted: origin == 0}
}

// stepBack moves on from a window that has been read.
func (h *history) stepBack(logStart int64) {
	from := max(h.window-2*(h.readFrom-h.window), logStart)
	h.exhausted = h.window <= logStart
	h.readFrom, h.window, h.next = h.window, from, from
}

// searchHistory reads on in each partition that has a member with unknown
// timeouts, which an older record could hold.
func (p *pass) searchHistory(ctx context.Context) {
	parts := p.searching()
	slices.SortStableFunc(parts, func(a, b *partition) int { return cmp.Compare(a.history.lastTurn, b.history.lastTurn) })
	p.decoder.room = inflation * p.limits.historyBytes
	results := p.fetch(ctx, parts, p.limits.historyBytes, func(part *partition) int64 {
		return max(part.history.next, part.start)
	})
	for i, part := range parts {
		r := &results[i]
		// A start that has just moved is learned from the next cycle's first read.
		if errors.Is(r.Err, kerr.OffsetOutOfRange) || !p.succeeded(r) {
			continue
		}
		if err := p.readHistory(part, r); err != nil {
			part.history.exhausted = true
			p.fail(part.TopicPartition, err)
		}
	}
}

func (p *pass) searching() []*partition {
	var parts []*partition
	for id, part := range p.partitions {
		if part != nil && part.readable && !part.history.exhausted && part.facts.lack(p.groups[id], part.history.readFrom) {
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
		if !b.Whole || h.next >= h.readFrom || p.decoder.room <= 0 {
			break
		}
		// Transactions hold only offsets, and a batch past the window has been read.
		if !b.Transactional && !b.Control && b.BaseOffset < h.readFrom {
			if err := p.decoder.eachRecord(&b, func(rec record) { p.readOldRecord(part, rec) }); err != nil {
				return err
			}
		}
		h.next, h.lastTurn = b.Next(), p.cycle
	}
	if h.next >= h.readFrom {
		h.stepBack(r.Start)
	}
	return nil
}

func (p *pass) readOldRecord(part *partition, rec record) {
	if kind := p.classify(rec); kind != offsetCommit && kind != irrelevant {
		if key, f, err := decodeFact(kind, rec); p.decoded(err) {
			part.facts.learn(key, f)
		}
	}
}
