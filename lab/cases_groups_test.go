//go:build lab

package lab_test

import (
	"context"
	"errors"
	"fmt"
	"html"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

func isNotDiagnosed(g product.Group) error {
	return errors.Join(hasVerdict("unknown")(g), raisesNoAlarm(g),
		expect(!g.Lag.Known && len(g.Partitions) == 0, "it was read as a group of consumers"))
}

func (c *cases) testConnectGroup(t *testing.T) {
	ctx := testContext(t)
	name, worker := uniqueName(t), newKgoClient(t)
	connectMetadata := []byte("\x00\x01\xff\xff\xff\xf0http://worker-1:8083/")

	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType = name, "connect"
	join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = int32(testTimeout.Milliseconds()), 1000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "sessioned", Metadata: connectMetadata}}
	joined, err := join.RequestWith(ctx, worker)
	must(t, err)
	join.MemberID = joined.MemberID // the first response only assigns the member id
	joined, err = join.RequestWith(ctx, worker)
	must(t, err)
	must(t, kerr.ErrorForCode(joined.ErrorCode))

	sync := kmsg.NewPtrSyncGroupRequest()
	sync.Group, sync.Generation, sync.MemberID = name, joined.Generation, joined.MemberID
	sync.ProtocolType, sync.Protocol = joined.ProtocolType, joined.Protocol
	sync.GroupAssignment = []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: connectMetadata}}
	synced, err := sync.RequestWith(ctx, worker)
	must(t, err)
	must(t, kerr.ErrorForCode(synced.ErrorCode))

	c.awaitGroup(ctx, t, name, hasMembers(1), isNotDiagnosed, func(g product.Group) error {
		return errors.Join(expectEqual("protocol_type", g.ProtocolType, "connect"), expectEqual("state", g.State, "Stable"))
	})
	c.awaitSources(ctx, t, "groups", "offsets-topic")
}

func (c *cases) testHostileNames(t *testing.T) {
	const (
		markup = `<b onclick="x">`
		end    = 100
	)
	names := []string{"a/b", "a#b", "a%2Fb", `a"b`, "a?b&c", "..", "=1+1", "<b>", markup, " two  spaces ", "заказы-注文-🚚", "bad-\xff-byte"}
	ctx := testContext(t)
	topic := newTopic(ctx, t, 1)
	must(t, writeRecords(ctx, newKgoClient(t), topic, 0, end))
	for i, name := range names {
		commitUnderAnyName(ctx, t, name, topic, int64(i))
	}

	for i, name := range names {
		name = asBrokerDecodes(name)
		group := c.awaitGroup(ctx, t, name, hasCommits(topic, int64(i)), func(g product.Group) error {
			return errors.Join(expectEqual("name", g.Name, name), expectEqual("lag", partitionOf(g, topic, 0).Lag, product.Known(int64(end-i))))
		})
		page, err := c.Get(ctx, group.URL)
		must(t, err)
		if !strings.Contains(html.UnescapeString(string(page)), name) || strings.Contains(string(page), markup) {
			t.Errorf("%s does not show %q as text", group.URL, name)
		}
	}
	metrics, err := c.Get(ctx, "/metrics")
	must(t, err)
	for _, label := range []string{`group="a\"b"`, `group="a%2Fb"`, `group="заказы-注文-🚚"`} {
		if !strings.Contains(string(metrics), label) {
			t.Errorf("/metrics lacks %s", label)
		}
	}
}

func asBrokerDecodes(name string) string { return strings.ToValidUTF8(name, string(utf8.RuneError)) }

// commitUnderAnyName looks up the coordinator itself. The client's lookup fails for
// a name that is not UTF-8, because the broker's response has a different name.
func commitUnderAnyName(ctx context.Context, t *testing.T, group, topic string, offset int64) {
	t.Helper()
	coordinator := shared.Admin.FindGroupCoordinators(ctx, asBrokerDecodes(group))[asBrokerDecodes(group)]
	must(t, coordinator.Err)
	partition := kmsg.NewOffsetCommitRequestTopicPartition()
	partition.Offset = offset
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = group
	request.Topics = []kmsg.OffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{partition}}}

	client := newKgoClient(t, kgo.MaxVersions(kversion.V3_0_0())) // this version identifies topics by name, not by id
	defer client.Close()
	response, err := request.RequestWith(ctx, client.Broker(int(coordinator.NodeID)))
	must(t, err)
	must(t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
}

func (c *cases) testHeldUpRebalance(t *testing.T, kind clients.Kind) {
	const partitions = 6 // so that each member has one to give up
	ctx := testContext(t)
	name := newTopic(ctx, t, partitions)
	start := func() *clients.Consumer { return startConsumer(ctx, t, c.host, javaMember(t, kind, name, name)) }
	responsive, asleep := start(), start()
	awaitBalanced(ctx, t, partitions, responsive, asleep)
	c.awaitGroup(ctx, t, name, hasMembers(2), hasCommits(name, make([]int64, partitions)...), hasVerdict("healthy", "idle"))
	c.checkGroupFor(ctx, t, name, 2*watchInterval, hasMembers(2)) // so that Rackpulse learns each member's commit interval

	must(t, asleep.SleepOnce(ctx, time.Hour))
	must(t, asleep.Await(ctx, clients.Blocked))
	c.awaitCollection(ctx, t, time.Now().Add(watchInterval))
	joining := time.Now()
	newcomer := start()

	group := c.awaitGroup(ctx, t, name, hasMembers(3), hasVerdict("rebalancing"), func(g product.Group) error {
		sleeper := memberOf(g, asleep.ID())
		return errors.Join(expect(sleeper.Name != "", "the sleeping consumer is not a member"), expectEqual("the member at fault", g.Trouble.Member, sleeper.Name))
	})
	t.Log(group.Summary)
	if runtime.GOOS == "linux" {
		must(t, expectEqual("the host at fault", group.Trouble.Host, shared.Proxy.Host(asleep.ID()).String()))
	}
	if group.Since.Before(joining.Add(-2 * watchInterval)) {
		t.Errorf("rebalancing since %v, but the newcomer came at %v", group.Since, joining)
	}
	if kind == clients.JavaClassic {
		checkOwners(ctx, t, group)
	}

	must(t, asleep.Heal(ctx))
	awaitBalanced(ctx, t, partitions, responsive, asleep, newcomer)
	eventually(ctx, t, func() error {
		events, err := c.Events(context.WithoutCancel(ctx), name)
		held := find(events, func(e product.Event) bool { return e.Rebalance != nil && e.Rebalance.HeldUpBy == group.Trouble.Member })
		return errors.Join(err, expect(held.ID != "", "no rebalance was held up by %s in %+v", group.Trouble.Member, events))
	})
	for _, member := range []*clients.Consumer{responsive, asleep, newcomer} {
		must(t, member.Close(ctx))
	}
}

// checkOwners compares a classic group's partition owners with DescribeGroups.
// Whether that lists assignments during a rebalance depends on the Kafka version.
func checkOwners(ctx context.Context, t *testing.T, group product.Group) {
	described, err := shared.Admin.DescribeGroups(ctx, group.Name)
	must(t, err)
	owners := map[int32]string{}
	for _, member := range described[group.Name].Members {
		if assignment, ok := member.Assigned.AsConsumer(); ok {
			for _, topic := range assignment.Topics {
				for _, id := range topic.Partitions {
					owners[id] = memberOf(group, member.ClientID).Name
				}
			}
		}
	}
	t.Logf("Kafka %s shows %d owners while %s", shared.Version, len(owners), described[group.Name].State)
	for _, p := range group.Partitions {
		if p.Owner != owners[p.Partition] {
			t.Errorf("partition %d belongs to %q, want %q", p.Partition, p.Owner, owners[p.Partition])
		}
	}
}

// javaClientID is in Java's default form. Only a known library's poll limit is measured.
func javaClientID(group string, n int) string { return fmt.Sprintf("consumer-%s-%d", group, n) }

// hasTimeouts checks limits that only the offsets topic or a broker's config can supply.
func hasTimeouts(clientID string, session, poll time.Duration) groupCheck {
	return func(g product.Group) error {
		member := memberOf(g, clientID)
		return errors.Join(
			expectEqual("the session timeout", member.Heartbeat.LimitSeconds, product.Known(session.Seconds())),
			expectEqual("its evidence", member.Heartbeat.LimitEvidence.Kind, "measured"),
			expectEqual("the poll limit", member.Poll.LimitSeconds, product.Known(poll.Seconds())),
			expectEqual("its evidence", member.Poll.LimitEvidence.Kind, "measured"))
	}
}

// hasRecentCommit checks a member that commits twice a second.
func hasRecentCommit(clientID string) groupCheck {
	return func(g product.Group) error {
		last := memberOf(g, clientID).LastCommitSeconds
		return errors.Join(expectEqual("commit_resolution_seconds", g.CommitResolutionSeconds, 0),
			expect(last.Known && last.Value >= 0 && last.Value < watchInterval.Seconds(), "the last commit was %v s ago", last))
	}
}

func (c *cases) testClassicGenerations(t *testing.T) {
	ctx := testContext(t)
	name := newTopic(ctx, t, 4)
	firstMember := joinGroup(ctx, t, name, name)
	hasCurrentGeneration := func(g product.Group) error {
		_, generation := firstMember.GroupMetadata()
		return expectEqual("epoch", g.Epoch, product.Known(generation))
	}
	first := c.awaitGroup(ctx, t, name, hasMembers(1), hasCurrentGeneration)

	spec := javaMember(t, clients.JavaClassic, name, name)
	spec.ClientID, spec.SessionTimeout, spec.MaxPollInterval = javaClientID(name, 1), 17*time.Second, 41*time.Second
	consumer := startConsumer(ctx, t, c.host, spec)
	second := c.awaitGroup(ctx, t, name, hasMembers(2), hasCurrentGeneration,
		hasTimeouts(spec.ClientID, spec.SessionTimeout, spec.MaxPollInterval), hasRecentCommit(spec.ClientID))
	if second.Epoch.Value <= first.Epoch.Value {
		t.Errorf("a join took the generation from %v to %v", first.Epoch, second.Epoch)
	}
	must(t, consumer.Close(ctx))
}

func (c *cases) testConsumerEpochs(t *testing.T) {
	if !shared.HasConsumerProtocol() {
		t.Skipf("Kafka %s has no KIP-848", shared.Version)
	}
	ctx := testContext(t)
	name := newTopic(ctx, t, 2)
	hasCurrentEpoch := func(g product.Group) error {
		described, err := shared.Admin.DescribeConsumerGroups(context.WithoutCancel(ctx), name)
		return errors.Join(err, expectEqual("epoch", g.Epoch, product.Known(described[name].Epoch)))
	}
	const session = kafka.ConsumerSessionTimeout + 7*time.Second
	setGroupConfig(ctx, t, name, "consumer.session.timeout.ms", fmt.Sprint(session.Milliseconds()))
	for i, pollLimit := range []time.Duration{41 * time.Second, 53 * time.Second} {
		spec := javaMember(t, clients.JavaKIP848, name, name)
		spec.ClientID, spec.MaxPollInterval = javaClientID(name, i+1), pollLimit
		consumer := startConsumer(ctx, t, c.host, spec)
		defer func() { must(t, consumer.Close(ctx)) }()
		c.awaitGroup(ctx, t, name, hasMembers(i+1), hasCurrentEpoch, hasVerdict("healthy", "idle"),
			hasTimeouts(spec.ClientID, session, pollLimit), hasRecentCommit(spec.ClientID))
	}
}

func setGroupConfig(ctx context.Context, t *testing.T, group, key, value string) {
	t.Helper()
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: &value}},
	}}
	client := newKgoClient(t)
	defer client.Close()
	response, err := request.RequestWith(ctx, client)
	must(t, err)
	must(t, kerr.ErrorForCode(response.Resources[0].ErrorCode))
}
