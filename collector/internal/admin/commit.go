package admin

import (
	"bytes"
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
	commits, code := b.groupCommits[:0], fetched.Code
	slices.SortFunc(fetched.Topics, func(x, y wire.TopicOffsets) int { return bytes.Compare(x.Name, y.Name) })
	for _, topic := range fetched.Topics {
		name := b.catalog.intern(topic.Name)
		slices.SortFunc(topic.Partitions, func(x, y wire.Offset) int { return cmp.Compare(x.Partition, y.Partition) })
		for _, p := range topic.Partitions {
			code = cmp.Or(code, p.Code)
			if p.Offset >= 0 {
				commits = append(commits, cluster.Commit{TopicPartition: cluster.TopicPartition{Topic: name, Partition: p.Partition}, Offset: p.Offset})
			}
		}
	}
	b.groupCommits = commits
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
	b.recordCommits(group, sortCommits(commits), offsetFetch, sarama.KError(code))
}

// sortCommits also drops the negative offsets, which mean no commit.
func sortCommits(commits []cluster.Commit) []cluster.Commit {
	commits = slices.DeleteFunc(commits, func(c cluster.Commit) bool { return c.Offset < 0 })
	slices.SortFunc(commits, func(x, y cluster.Commit) int { return x.Compare(y.TopicPartition) })
	return commits
}

// recordCommits stores all of a group's sorted commits or none, since a missing commit would
// look like a partition that was never committed. code is the first error in the group's
// answer. It does not keep the slice.
func (b *broker) recordCommits(name string, commits []cluster.Commit, from api, code sarama.KError) {
	group := b.askedGroup(name)
	if group == nil {
		return
	}
	watched := without(b.catalog, commits, func(c cluster.Commit) string { return c.Topic })
	commits, group.ignoredCommits = watched, len(commits)-len(watched)
	switch {
	case code == sarama.ErrNoError && samePositions(commits, group.publishedCommits):
		group.Commits, group.CommitsKnown = group.publishedCommits, true
	case code == sarama.ErrNoError:
		group.Commits, group.CommitsKnown = append([]cluster.Commit(nil), commits...), true
	case group.unlisted:
		group.CommitsKnown = code == sarama.ErrGroupIDNotFound
	default:
		b.commitProblems.add(from.problem(b, code))
	}
}

// samePositions compares what the coordinator reports, and so leaves out Unread.
func samePositions(a, b []cluster.Commit) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i].Offset != b[i].Offset || a[i].TopicPartition != b[i].TopicPartition || a[i].Lag != b[i].Lag {
			return false
		}
	}
	return true
}
