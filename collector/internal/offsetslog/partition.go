package offsetslog

import (
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// partition is the state of a continuous read of one partition of the offsets topic.
// It is replaced after any gap, because the skipped records may have outdated it.
type partition struct {
	cluster.TopicPartition
	origin   int64 // the offset at which following began
	start    int64 // the log start offset
	next     int64
	readable bool // a fetch has succeeded
	// skipping is set once it is to be replaced. Until then it reports how far it read,
	// since a group without a log would seem to have been watched up to the present.
	skipping bool

	// Every commit between since and readTo has been read.
	since, readTo time.Time
	// caughtUp is when the latest request that reached the end was sent.
	caughtUp time.Time

	quiet        *cluster.GroupLog // the latest that was reported without events
	transactions transactions
	history      history

	metadata metadataCache
	// metadataVersion rises whenever what the metadata says of a group may have changed.
	metadataVersion int
	metadataInUse   int // the records whose group or member existed at the latest expiry
}

// newPartition starts at the end offset in r.
func newPartition(r *fetch.Result, firstWindow int64) *partition {
	return &partition{
		TopicPartition: r.TopicPartition,
		origin:         r.End,
		next:           r.End,
		since:          r.Received,
		readTo:         r.Received,
		caughtUp:       r.Sent,
		metadata:       metadataCache{},
		history:        newHistory(r.End, firstWindow),
	}
}

func (p *partition) putMetadata(key metadataKey, rec *metadataRecord) {
	p.metadata.put(key, rec)
	p.metadataVersion++
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// clockSkew estimates how far a broker's clock is ahead of the local one.
type clockSkew time.Duration

// adjust returns the skew nearest to s that places the events between after and
// before. The clocks are assumed to agree until records show otherwise, and the
// estimate improves whenever a write happens close to a read.
func (s clockSkew) adjust(events []event, after, before time.Time) clockSkew {
	if len(events) == 0 {
		return s
	}
	atMost := clockSkew(time.UnixMilli(events[0].millis).Sub(after))
	atLeast := clockSkew(time.UnixMilli(events[len(events)-1].millis).Sub(before))
	return max(min(s, atMost), atLeast)
}

// toLocalTime converts a broker's timestamp to the local clock.
func (s clockSkew) toLocalTime(millis int64) time.Time {
	return time.UnixMilli(millis).Add(-time.Duration(s))
}
