package admin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// batchedOffsetFetch is the first OffsetFetch version that takes several groups.
	batchedOffsetFetch = 8
	// singleFetchesPerCycle caps the one-group requests sent to an older broker.
	singleFetchesPerCycle = 100
)

// readCommits reads the commits of every consuming group that b coordinates.
func (b *broker) readCommits(ctx context.Context) {
	request := &sarama.OffsetFetchRequest{Version: batchedOffsetFetch}
	for i := range b.groups {
		if b.groups[i].Kind().Has(cluster.Offsets) {
			request.Groups = append(request.Groups, sarama.OffsetFetchRequestGroup{GroupId: b.groups[i].Name})
		}
	}
	if len(request.Groups) == 0 {
		return
	}
	response, err := call(ctx, b, (*sarama.Broker).FetchOffset, request)
	// Sarama lowers the version to the broker's. Below the batched version, it sends a
	// request that names one group, and refuses one that names several.
	batched := request.Version >= batchedOffsetFetch
	switch {
	case !batched && len(request.Groups) > 1:
		b.readCommitsSingly(ctx, request.Groups)
	case err != nil:
		b.commitProblems.add(offsetFetch.problem(b, err))
	case !batched:
		b.recordCommits(request.Groups[0].GroupId, response.Blocks, response.Err)
	default:
		for _, fetched := range response.Groups {
			b.recordCommits(fetched.GroupId, fetched.Blocks, fetched.Err)
		}
	}
}

// readCommitsSingly requests one group at a time, continuing after the group that the
// previous cycle read last. groups must be sorted. It stops halfway through the phase,
// so that a broker with high latency is not treated as hung.
func (b *broker) readCommitsSingly(ctx context.Context, groups []sarama.OffsetFetchRequestGroup) {
	deadline, _ := ctx.Deadline()
	halfway := time.Now().Add(time.Until(deadline) / 2)
	first := sort.Search(len(groups), func(i int) bool { return groups[i].GroupId > b.lastFetched })
	for i := range groups {
		if i == singleFetchesPerCycle || i > 0 && time.Now().After(halfway) {
			b.commitProblems.add(problem{
				cause:  fmt.Sprintf("%s gives one group's commits a request, so its %d groups take turns", b.name(), len(groups)),
				remedy: "Kafka 3.0 and later give every group's commits in one request.",
			})
			return
		}
		b.lastFetched = groups[(first+i)%len(groups)].GroupId
		request := &sarama.OffsetFetchRequest{Version: batchedOffsetFetch - 1, ConsumerGroup: b.lastFetched}
		response, err := call(ctx, b, (*sarama.Broker).FetchOffset, request)
		if err != nil {
			b.commitProblems.add(offsetFetch.problem(b, err))
			return
		}
		b.recordCommits(b.lastFetched, response.Blocks, response.Err)
	}
}

type commitBlocks = map[string]map[int32]*sarama.OffsetFetchResponseBlock

// recordCommits stores all of a group's commits or none, since a missing commit would
// look like a partition that was never committed.
func (b *broker) recordCommits(name string, topics commitBlocks, code sarama.KError) {
	group := b.group(name)
	if group == nil {
		return
	}
	if code != sarama.ErrNoError {
		b.commitProblems.add(offsetFetch.problem(b, code))
		return
	}
	total := 0
	for _, blocks := range topics {
		total += len(blocks)
	}
	commits := slices.Grow([]cluster.Commit(nil), total)
	var ids []int32
	for _, topic := range slices.Sorted(maps.Keys(topics)) {
		blocks := topics[topic]
		ids = slices.AppendSeq(slices.Grow(ids[:0], len(blocks)), maps.Keys(blocks))
		slices.Sort(ids)
		for _, id := range ids {
			switch block := blocks[id]; {
			case block.Err != sarama.ErrNoError:
				b.commitProblems.add(offsetFetch.problem(b, block.Err))
				return
			case block.Offset >= 0:
				partition := cluster.TopicPartition{Topic: topic, Partition: id}
				commits = append(commits, cluster.Commit{TopicPartition: partition, Offset: block.Offset})
			}
		}
	}
	group.Commits, group.CommitsKnown = commits, true
}
