package headers

import (
	"slices"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// abortedTransactions holds the first offsets of each producer's aborted transactions
// whose markers are still to come, in order.
type abortedTransactions map[int64][]int64

func newAbortedTransactions(r *fetch.Result) abortedTransactions {
	if len(r.Aborted) == 0 {
		return nil
	}
	aborted := abortedTransactions{}
	for _, t := range r.Aborted {
		aborted[t.ProducerID] = append(aborted[t.ProducerID], t.FirstOffset)
	}
	for _, starts := range aborted {
		slices.Sort(starts)
	}
	return aborted
}

// contain reports whether b belongs to an aborted transaction.
func (a abortedTransactions) contain(b cluster.Batch) bool {
	starts := a[b.ProducerID]
	return b.Transactional && len(starts) > 0 && starts[0] < fetch.NextOffset(b)
}

// advance drops the transaction that b ends, if any. Call it for each batch in order.
func (a abortedTransactions) advance(b cluster.Batch) {
	if b.Control && a.contain(b) {
		a[b.ProducerID] = a[b.ProducerID][1:]
	}
}
