package admin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/rackpulse/rackpulse/collector/internal/wire"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// singleFetchesInFlight caps the one-group requests that await an older broker's answer.
const singleFetchesInFlight = 64

// readCommits reads the commits of the consuming groups that b coordinates, unless they are abandoned.
func (b *broker) readCommits(ctx context.Context) {
	var committing, acknowledging []string
	for _, g := range b.groups {
		switch {
		case !g.due && mayBeAbandoned(&g.Group): // described only because the list gives no states
			g.Commits, g.CommitsKnown, g.carried = g.publishedCommits, true, true
		case g.Kind().Has(cluster.Acknowledgements):
			acknowledging = append(acknowledging, g.Name)
		case g.Kind().Has(cluster.Offsets):
			committing = append(committing, g.Name)
		}
	}
	switch {
	case len(committing) == 0:
	case b.serves(kmsg.OffsetFetch, wire.OffsetFetchVersion):
		b.fetchOffsets(ctx, committing)
	default:
		slices.Sort(committing)
		b.fetchOffsetsSingly(ctx, committing)
	}
	if len(acknowledging) > 0 && b.failure == nil {
		b.readStartOffsets(ctx, acknowledging)
	}
}

func (b *broker) fetchOffsets(ctx context.Context, names []string) {
	request := &kmsg.OffsetFetchRequest{Version: wire.OffsetFetchVersion, Groups: make([]kmsg.OffsetFetchRequestGroup, len(names))}
	for i, name := range names {
		request.Groups[i].Group = name
	}
	if err := b.request(ctx, request, &b.commits); err != nil {
		b.commitProblems.add(offsetFetch.problem(b, err))
		return
	}
	for _, fetched := range b.commits.Groups {
		b.recordBatchedFetch(fetched)
	}
}

// recordBatchedFetch sorts topics and partitions apart, which is quicker than sorting commits.
func (b *broker) recordBatchedFetch(fetched wire.GroupCommits) {
	code := fetched.Code
	slices.SortFunc(fetched.Topics, func(x, y wire.TopicOffsets) int { return bytes.Compare(x.Name, y.Name) })
	for _, topic := range fetched.Topics {
		slices.SortFunc(topic.Partitions, func(x, y wire.Offset) int { return cmp.Compare(x.Partition, y.Partition) })
		for _, p := range topic.Partitions {
			code = cmp.Or(code, p.Code)
		}
	}
	commits := func(yield func(cluster.Commit) bool) {
		for _, topic := range fetched.Topics {
			commit := cluster.Commit{TopicPartition: cluster.TopicPartition{Topic: b.catalog.intern(topic.Name)}}
			for _, p := range topic.Partitions {
				commit.Partition, commit.Offset = p.Partition, p.Offset
				if !yield(commit) {
					return
				}
			}
		}
	}
	b.recordCommits(string(fetched.Name), commits, offsetFetch, sarama.KError(code))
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
			cause:  fmt.Sprintf("%s returns the commits of only one group per request, and is too slow to answer for all %d groups in one collection, so they are read in turn", b.name(), len(names)),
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
	b.recordCommits(group, sortCommits(commits), offsetFetch, sarama.KError(code))
}

func sortCommits(commits []cluster.Commit) iter.Seq[cluster.Commit] {
	slices.SortFunc(commits, func(x, y cluster.Commit) int { return x.Compare(y.TopicPartition) })
	return slices.Values(commits)
}

// recordCommits stores all of a group's sorted commits or none, since a missing commit would
// look like a partition that was never committed. code is the first error in the
// group's answer.
func (b *broker) recordCommits(name string, commits iter.Seq[cluster.Commit], from api, code sarama.KError) {
	switch group := b.askedGroup(name); {
	case group == nil:
	case code == sarama.ErrNoError:
		group.setCommits(commits, b.catalog)
	case group.unlisted:
		group.CommitsKnown = code == sarama.ErrGroupIDNotFound
	default:
		b.commitProblems.add(from.problem(b, code))
	}
}

// setCommits keeps the published slice if no commit differs. A negative offset means no commit.
func (g *trackedGroup) setCommits(commits iter.Seq[cluster.Commit], topics *catalog) {
	before, count, same := g.publishedCommits, 0, true
	for c := range commits {
		switch {
		case c.Offset < 0:
		case topics.ignores(c.Topic):
			g.ignoredCommits++
		default: // the coordinator does not report Unread
			same = same && count < len(before) && before[count].Offset == c.Offset && before[count].TopicPartition == c.TopicPartition && before[count].Lag == c.Lag
			count++
		}
	}
	g.Commits, g.CommitsKnown = before, true
	if same && count == len(before) {
		return
	}
	g.Commits = slices.Grow([]cluster.Commit(nil), count)
	for c := range commits {
		if c.Offset >= 0 && !topics.ignores(c.Topic) {
			g.Commits = append(g.Commits, c)
		}
	}
}
