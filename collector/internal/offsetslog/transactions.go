package offsetslog

import (
	"encoding/binary"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
)

// maxHeldCommits bounds the commits of a partition's open transactions.
const maxHeldCommits = 50_000

// The kinds of control record that end a transaction.
const (
	abortMarker  = 0
	commitMarker = 1
)

// transactions holds offset commits until their transaction ends. They count as
// committed when the commit marker is written. Commits outside the transaction are
// reported meanwhile, without waiting for it.
type transactions struct {
	open map[int64][]event // by producer id
	held int
}

// hold stores a producer's commits. Past maxHeldCommits it drops every held commit,
// and returns false.
func (t *transactions) hold(producer int64, commits []event) bool {
	t.held += len(commits)
	if t.held > maxHeldCommits {
		*t = transactions{}
		return false
	}
	if t.open == nil {
		t.open = map[int64][]event{}
	}
	t.open[producer] = append(t.open[producer], commits...)
	return true
}

// end handles a transaction marker, and appends the held commits if it is a commit
// marker. It returns false for a committed transaction whose offsets were never seen.
func (t *transactions) end(b *fetch.Batch, marker record, events []event) ([]event, bool) {
	if len(marker.key) < 4 {
		return events, true
	}
	outcome := binary.BigEndian.Uint16(marker.key[2:]) // after the version
	if outcome != abortMarker && outcome != commitMarker {
		return events, true
	}
	commits, seen := t.open[b.ProducerID]
	delete(t.open, b.ProducerID)
	t.held -= len(commits)
	if outcome == abortMarker {
		return events, true
	}
	for _, e := range commits {
		e.millis = b.MaxTime.UnixMilli()
		events = append(events, e)
	}
	return events, seen
}
