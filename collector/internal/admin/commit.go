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
	// batchedOffsetFetch is the first version that takes many groups.
	batchedOffsetFetch = 8
	// singleFetchesPerCycle limits what an older broker is asked, one group at a
	// time.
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
	response, err := ask(ctx, b, (*sarama.Broker).FetchOffset, request)
	// Sarama lowers the version to the broker's. Below the batched one, it sends
	// a request for one group and refuses to send one for several.
	batched := request.Version >= batchedOffsetFetch
	switch {
	case !batched && len(request.Groups) > 1:
		b.readCommitsSingly(ctx, request.Groups)
	case err != nil:
		b.commitGaps.add(offsetFetch.gap(b, err))
	case !batched:
		b.recordCommits(request.Groups[0].GroupId, response.Blocks, response.Err)
	default:
		for _, fetched := range response.Groups {
			b.recordCommits(fetched.GroupId, fetched.Blocks, fetched.Err)
		}
	}
}

// readCommitsSingly takes groups, which are sorted, in turn from where the last
// cycle left off. It uses at most half the phase, so that a distant broker is
// not taken for a hung one.
func (b *broker) readCommitsSingly(ctx context.Context, groups []sarama.OffsetFetchRequestGroup) {
	deadline, _ := ctx.Deadline()
	halfway := time.Now().Add(time.Until(deadline) / 2)
	first := sort.Search(len(groups), func(i int) bool { return groups[i].GroupId > b.lastFetched })
	for i := range groups {
		if i == singleFetchesPerCycle || i > 0 && time.Now().After(halfway) {
			b.commitGaps.add(gap{
				cause:  fmt.Sprintf("%s gives one group's commits a request, so its %d groups take turns", b.name(), len(groups)),
				remedy: "Kafka 3.0 and later give every group's commits in one request.",
			})
			return
		}
		b.lastFetched = groups[(first+i)%len(groups)].GroupId
		request := &sarama.OffsetFetchRequest{Version: batchedOffsetFetch - 1, ConsumerGroup: b.lastFetched}
		response, err := ask(ctx, b, (*sarama.Broker).FetchOffset, request)
		if err != nil {
			b.commitGaps.add(offsetFetch.gap(b, err))
			return
		}
		b.recordCommits(b.lastFetched, response.Blocks, response.Err)
	}
}

type commitBlocks = map[string]map[int32]*sarama.OffsetFetchResponseBlock

// recordCommits keeps all of a group's commits or none, since a missing one
// would read as a partition that was never committed.
func (b *broker) recordCommits(name string, topics commitBlocks, refusal sarama.KError) {
	group := b.group(name)
	if group == nil {
		return
	}
	if refusal != sarama.ErrNoError {
		b.commitGaps.add(offsetFetch.gap(b, refusal))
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
				b.commitGaps.add(offsetFetch.gap(b, block.Err))
				return
			case block.Offset >= 0:
				partition := cluster.TopicPartition{Topic: topic, Partition: id}
				commits = append(commits, cluster.Commit{TopicPartition: partition, Offset: block.Offset})
			}
		}
	}
	group.Commits, group.CommitsKnown = commits, true
}
