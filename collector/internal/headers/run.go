package headers

import (
	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// A read that comes back empty met a batch too large for it. It is repeated
	// with more room, up to Kafka's default limit for a batch. A larger one is
	// returned once the read goes first in its request.
	maxRetryBytes = 1<<20 + 1<<10
	maxMisses     = 8
)

func moreRoom(bytes int32) int32 { return max(bytes, min(bytes, maxRetryBytes/4)*4) }

// headersBefore returns the sound headers of r for batches that begin before
// end, and the reason if it could not read on.
//
// It counts the batch that the byte limit cut off. A run that stops after the
// batch that crosses a limit holds each size in its true share, in the long run
// (Wald's identity); one that stopped before it would be short of big batches.
func headersBefore(r *fetch.Result, end int64) ([]cluster.Batch, error) {
	var batches []cluster.Batch
	for b, err := range fetch.Walk(r.Records) {
		if err != nil {
			return batches, err
		}
		if b.BaseOffset >= end {
			break
		}
		if !b.Whole && len(r.Records) < int(r.MaxBytes) {
			break // the limit did not cut it, so its length may be wrong
		}
		batches = append(batches, b.Batch)
	}
	return batches, nil
}

func after(b cluster.Batch) int64 { return b.BaseOffset + int64(b.Offsets) }

// A stretch is a part of a log to sample.
type stretch struct {
	fetch.Read
	end    int64 // a batch boundary; later batches are left to a later turn
	tail   bool  // Offset was counted back from end
	misses int
	// fromLeader is set once a follower has failed to serve it.
	fromLeader bool
}

// unbiased drops a first batch that Offset fell inside, since an offset is
// likelier to fall in a big batch. A tail that was read to its end keeps it: seen
// from the end, it is the batch that crosses the limit.
func (s *stretch) unbiased(batches []cluster.Batch) []cluster.Batch {
	if len(batches) == 0 || batches[0].BaseOffset >= s.Offset || s.tail && after(batches[len(batches)-1]) >= s.end {
		return batches
	}
	return batches[1:]
}
