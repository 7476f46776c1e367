// Package fetch reads raw bytes of partitions' logs. It never waits for new
// records, holds no fetch session and decompresses nothing.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// maxWait bounds a request whose context has a distant deadline, or none.
const maxWait = 10 * time.Second

var (
	errNoLeader = errors.New("the partition has no leader")
	errOmitted  = errors.New("the broker left the partition out of its answer, as it does when a quota is exceeded")
)

// Read asks for a partition's log from the batch that holds Offset.
//
// The first partition in a request that has data returns its first batch, whatever its
// size. Any other partition returns nothing unless its first batch fits in MaxBytes.
// Kafka fills the remaining space with the start of one more batch.
type Read struct {
	cluster.TopicPartition
	Offset   int64
	MaxBytes int32
	// Rack, if set, selects an in-sync follower in that rack over a leader elsewhere.
	// A follower may not have the newest batches yet.
	Rack string
}

// Result is the outcome of one Read.
type Result struct {
	Read
	Err error // wraps a *kerr.Error where the broker refused

	Broker     int32
	Follower   bool   // Broker is not the leader
	Records    []byte // points into the whole response; copy anything that is kept
	Start, End int64  // of the log; End is the high watermark
	LastStable cluster.Maybe[int64]
	// Aborted lists the aborted transactions that overlap Records, in a ReadCommitted fetch.
	Aborted []kmsg.FetchResponseTopicPartitionAbortedTransaction
	// The broker answered at some time between Sent and Received.
	Sent, Received time.Time
}

// Cycle sends one collection cycle's requests, in rounds of one request per broker. A
// round takes at most half of its context's remaining time, and a broker that fails is
// skipped in later rounds, so a hung broker affects only its own partitions. A Cycle
// is for one goroutine.
type Cycle struct {
	Bytes        int    // of records fetched so far
	Failures     int    // calls of Fail
	FirstFailure string // the partition and error of the first, without a full stop

	client *kgo.Client
	snap   *cluster.Snapshot
	failed map[int32]error
}

// NewCycle routes requests by the metadata in snap, which it does not modify.
func NewCycle(client *kgo.Client, snap *cluster.Snapshot) *Cycle {
	c := &Cycle{client: client, snap: snap, failed: map[int32]error{}}
	for _, b := range snap.Brokers {
		if b.Failure != "" {
			c.failed[b.ID] = fmt.Errorf("broker %d: %s", b.ID, b.Failure)
		}
	}
	return c
}

// Leader returns tp's leader, or an error if it has none or the leader has failed.
func (c *Cycle) Leader(tp cluster.TopicPartition) (int32, error) {
	p := c.snap.Partition(tp)
	if p == nil || !p.Leader.Known {
		return 0, errNoLeader
	}
	return p.Leader.Value, c.failed[p.Leader.Value]
}

// Fail records that a partition could not be read, for the source's status.
func (c *Cycle) Fail(tp cluster.TopicPartition, err error) {
	c.Failures++
	if c.Failures == 1 {
		c.FirstFailure = tp.Label() + ": " + strings.TrimSuffix(err.Error(), ".")
	}
}

// route chooses the broker for a read.
func (c *Cycle) route(r *Result) {
	r.Broker, r.Err = c.Leader(r.TopicPartition)
	inRack := func(id int32) bool {
		b := c.snap.Broker(id)
		return b != nil && b.Rack == r.Rack && c.failed[id] == nil
	}
	if r.Err != nil || r.Rack == "" || inRack(r.Broker) {
		return
	}
	inSync := c.snap.Partition(r.TopicPartition).InSync
	if i := slices.IndexFunc(inSync, inRack); i >= 0 {
		r.Broker, r.Follower = inSync[i], true
	}
}

// A requestFunc sends one broker's request of a round. It fills in the results that
// the response covers, and returns an error if the whole request failed.
type requestFunc func(ctx context.Context, broker kmsg.Requestor, results []*Result) error

func (c *Cycle) round(ctx context.Context, reads []Read, send requestFunc) []Result {
	results := make([]Result, len(reads))
	byBroker := map[int32][]*Result{}
	for i, read := range reads {
		r := &results[i]
		r.Read = read
		c.route(r)
		if r.Err == nil {
			r.Err = errOmitted
			byBroker[r.Broker] = append(byBroker[r.Broker], r)
		}
	}

	wait := maxWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()

	var wg sync.WaitGroup
	var mu sync.Mutex // guards c.failed
	for id, subset := range byBroker {
		wg.Go(func() {
			sent := time.Now()
			err := send(ctx, c.client.Broker(int(id)), subset)
			received := time.Now()
			if err != nil {
				err = fmt.Errorf("broker %d: %w", id, err)
				mu.Lock()
				c.failed[id] = err
				mu.Unlock()
			}
			for _, r := range subset {
				r.Sent, r.Received, r.Err = sent, received, cmp.Or(err, r.Err)
			}
		})
	}
	wg.Wait()
	for i := range results {
		c.Bytes += len(results[i].Records)
	}
	return results
}

// byTopic groups results by topic, in order of first appearance.
func byTopic(results []*Result) [][]*Result {
	var topics [][]*Result
	index := map[string]int{}
	for _, r := range results {
		i, ok := index[r.Topic]
		if !ok {
			i = len(topics)
			index[r.Topic] = i
			topics = append(topics, nil)
		}
		topics[i] = append(topics[i], r)
	}
	return topics
}

func byPartition(results []*Result) map[cluster.TopicPartition]*Result {
	index := make(map[cluster.TopicPartition]*Result, len(results))
	for _, r := range results {
		index[r.TopicPartition] = r
	}
	return index
}
