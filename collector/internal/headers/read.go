package headers

import (
	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// An empty read means that the batch exceeded its byte limit. It is retried with a
	// larger limit, up to Kafka's default maximum batch size. A still larger batch is
	// returned once the read is first in its request.
	maxRetryBytes = 1<<20 + 1<<10
	// maxMisses is how many empty reads of one offset a sample retries.
	maxMisses = 8
)

func largerLimit(bytes int32) int32 { return max(bytes, min(bytes, maxRetryBytes/4)*4) }

// headersBefore returns the valid headers in r of the batches that begin before end,
// and the error if it met an invalid one.
//
// It includes the batch that the byte limit cut off. Runs that include the batch that
// crosses the limit contain each batch size in its true proportion (Wald's identity).
// Runs that stopped before it would undercount big batches.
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

// A sampleRead is a range of a log to sample.
type sampleRead struct {
	fetch.Read
	end    int64 // a batch boundary; later batches are left for a later sample
	tail   bool  // Offset was counted back from end
	misses int
	// fromLeader is set once a follower has failed to serve it.
	fromLeader bool
}

// unbiased drops the first batch if Offset is inside it, because an arbitrary offset
// is more likely to fall in a big batch. A tail that was read to its end keeps that
// batch: counting back from the end, it is the one that crosses the limit. batches
// must not be empty.
func (s *sampleRead) unbiased(batches []cluster.Batch) []cluster.Batch {
	if batches[0].BaseOffset >= s.Offset || s.tail && fetch.NextOffset(batches[len(batches)-1]) >= s.end {
		return batches
	}
	return batches[1:]
}
