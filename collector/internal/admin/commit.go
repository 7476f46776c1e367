package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// batchedOffsetFetch is the first OffsetFetch version that takes several groups.
	batchedOffsetFetch = 8
	// singleFetchesInFlight caps the one-group requests that await an older broker's answer.
	singleFetchesInFlight = 64
)

// readCommits reads the commits of every consuming group that b coordinates.
func (b *broker) readCommits(ctx context.Context) {
	var committing, acknowledging []string
	for i := range b.groups {
		switch g := &b.groups[i]; {
		case g.Kind().Has(cluster.Acknowledgements):
			acknowledging = append(acknowledging, g.Name)
		case g.Kind().Has(cluster.Offsets):
			committing = append(committing, g.Name)
		}
	}
	if len(committing) > 0 {
		b.fetchOffsets(ctx, committing)
	}
	if len(acknowledging) > 0 && b.failure == nil {
		b.readStartOffsets(ctx, acknowledging)
	}
}

func (b *broker) fetchOffsets(ctx context.Context, names []string) {
	request := &sarama.OffsetFetchRequest{Version: batchedOffsetFetch}
	for _, name := range names {
		request.Groups = append(request.Groups, sarama.OffsetFetchRequestGroup{GroupId: name})
	}
	response, err := call(ctx, b, (*sarama.Broker).FetchOffset, request)
	// Sarama lowers the version to the broker's. Below the batched version, it sends a
	// request that names one group, and refuses one that names several.
	batched := request.Version >= batchedOffsetFetch
	switch {
	case !batched && len(names) > 1:
		b.fetchOffsetsSingly(ctx, names)
	case err != nil:
		b.commitProblems.add(offsetFetch.problem(b, err))
	case !batched:
		b.recordBlocks(names[0], response.Blocks, response.Err)
	default:
		for _, fetched := range response.Groups {
			b.recordBlocks(fetched.GroupId, fetched.Blocks, fetched.Err)
		}
	}
}

func (b *broker) recordBlocks(group string, topics map[string]map[int32]*sarama.OffsetFetchResponseBlock, code sarama.KError) {
	total := 0
	for _, blocks := range topics {
		total += len(blocks)
	}
	commits := slices.Grow([]cluster.Commit(nil), total)
	for topic, blocks := range topics {
		for id, block := range blocks {
			code = cmp.Or(code, block.Err)
			commits = append(commits, cluster.Commit{TopicPartition: cluster.TopicPartition{Topic: topic, Partition: id}, Offset: block.Offset})
		}
	}
	b.recordCommits(group, commits, offsetFetch, code)
}

// fetchOffsetsSingly sends a request for each of the sorted groups, without waiting for
// the answers in between. It sends none after half of the phase, so that a slow broker's
// answers still arrive. The next cycle then continues with the groups that were left.
func (b *broker) fetchOffsetsSingly(ctx context.Context, names []string) {
	deadline, _ := ctx.Deadline()
	halfway := time.Now().Add(time.Until(deadline) / 2)
	first := sort.Search(len(names), func(i int) bool { return names[i] > b.lastFetched })

	var requests errgroup.Group
	requests.SetLimit(singleFetchesInFlight)
	var mu sync.Mutex // guards b's groups and problems
	sent := 0
	for ; sent < len(names) && (sent == 0 || time.Now().Before(halfway)); sent++ {
		request := kmsg.NewPtrOffsetFetchRequest()
		request.Group = names[(first+sent)%len(names)]
		b.lastFetched = request.Group
		requests.Go(func() error {
			response, err := request.RequestWith(ctx, b.franz)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				b.recordSingleFetch(request.Group, response)
			}
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		b.commitProblems.add(offsetFetch.problem(b, err))
	}
	if sent < len(names) {
		b.commitProblems.add(problem{
			cause:  fmt.Sprintf("%s gives one group's commits a request, and is too slow for all %d in a cycle, so they take turns", b.name(), len(names)),
			remedy: "Raise the interval. Kafka 3.0 and later give every group's commits in one request.",
		})
	}
}

func (b *broker) recordSingleFetch(group string, response *kmsg.OffsetFetchResponse) {
	var commits []cluster.Commit
	code := response.ErrorCode
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			code = cmp.Or(code, p.ErrorCode)
			commits = append(commits, cluster.Commit{TopicPartition: cluster.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, Offset: p.Offset})
		}
	}
	b.recordCommits(group, commits, offsetFetch, sarama.KError(code))
}

// recordCommits stores all of a group's commits or none, since a missing commit would
// look like a partition that was never committed. code is the first error in the
// group's answer, and a negative offset means no commit.
func (b *broker) recordCommits(name string, commits []cluster.Commit, from api, code sarama.KError) {
	switch group := b.group(name); {
	case group == nil:
	case code == sarama.ErrNoError:
		commits = slices.DeleteFunc(commits, func(c cluster.Commit) bool { return c.Offset < 0 })
		slices.SortFunc(commits, func(x, y cluster.Commit) int { return x.Compare(y.TopicPartition) })
		group.Commits, group.CommitsKnown = commits, true
	case b.unlisted[name]:
		group.CommitsKnown = code == sarama.ErrGroupIDNotFound
	default:
		b.commitProblems.add(from.problem(b, code))
	}
}
