//go:build lab

package lab_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib/advised"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

// shortLimit is the session timeout or poll limit that advice has to cure.
const shortLimit = 6 * time.Second

var advisedKinds = map[cluster.Library]clients.Kind{
	cluster.Java: clients.JavaClassic, cluster.Streams: clients.Streams, cluster.Connect: clients.ConnectSink,
	cluster.Librdkafka: clients.Librdkafka, cluster.KafkaPython: clients.KafkaPython, cluster.Aiokafka: clients.Aiokafka,
	cluster.KafkaJS: clients.KafkaJS, cluster.Sarama: clients.Sarama, cluster.FranzGo: clients.FranzGo, cluster.KafkaGo: clients.KafkaGo,
}

// TestAdvisedSettingsRun gives each library the settings that advice has for it. Where
// they are to cure an eviction, a member without them is evicted beside one with them.
func TestAdvisedSettingsRun(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	hosts := map[clients.Runtime]*clients.Host{}
	for _, runtime := range []clients.Runtime{clients.JVM, clients.Python, clients.Node, clients.Go} {
		hosts[runtime] = startHost(ctx, t, clients.HostSpec{Runtime: runtime})
	}

	var (
		mu     sync.Mutex
		paused []sessionTrial
	)
	tests := map[string]func(*testing.T){}
	for library, trials := range advised.ByLibrary {
		kind := advisedKinds[library]
		tests[string(library)] = func(t *testing.T) {
			run := adviceRun{t, hosts[kind.Runtime()], kind, newTopic(ctx, t, 1)}
			run.readAndPoll(ctx, trials)
			trial := run.joinForPause(ctx, trials.Session)
			mu.Lock()
			defer mu.Unlock()
			paused = append(paused, trial)
		}
	}
	runConcurrently(t, tests)

	t.Log("a pause evicts only the members with the short session")
	for _, host := range hosts {
		must(t, host.Suspend())
	}
	suspended := time.Now()
	for _, trial := range paused {
		awaitMembers(ctx, t, trial.without, 0)
	}
	eventually(ctx, t, func() error { return expect(time.Since(suspended) > shortLimit*3/2, "the pause is not over") })
	for _, trial := range paused {
		if !slices.Contains(memberIDs(ctx, t, trial.with), trial.memberID) {
			t.Errorf("%s lost its member, in spite of the advised session timeout", trial.with)
		}
	}
}

// adviceRun starts consumers of one kind on one topic, each in a group of its own.
type adviceRun struct {
	t     *testing.T
	host  *clients.Host
	kind  clients.Kind
	topic string
}

func (r adviceRun) start(ctx context.Context, spec clients.ConsumerSpec, settings []insight.Setting) *clients.Consumer {
	name := uniqueName(r.t)
	spec.Kind, spec.ClientID, spec.Group, spec.Topics = r.kind, name, name, []string{r.topic}
	switch r.kind {
	case clients.ConnectSink:
		spec.Group = "connect-" + name
	case clients.KafkaPython: // 3.0 can stop heartbeating for good if a poll times out while it joins
		spec.Properties = map[string]string{"consumer.timeout.ms": "5000"}
	}
	for _, s := range settings {
		spec.Settings = append(spec.Settings, clients.Setting{Name: s.Name, Value: strings.Trim(s.Value, `"`)})
	}
	return startConsumer(ctx, r.t, r.host, spec)
}

// readAndPoll runs the trials that read records. Those of the Go libraries must be
// compiled, so they are in TestAdvisedGoSettingsRun.
func (r adviceRun) readAndPoll(ctx context.Context, trials advised.Trials) {
	if r.kind.Runtime() == clients.Go {
		return
	}
	t, records := r.t, 200
	slow := clients.ConsumerSpec{MaxPollInterval: shortLimit, MaxPollRecords: records, HandlerTime: 50 * time.Millisecond}
	switch r.kind {
	case clients.Aiokafka, clients.Streams: // they poll between records
		records, slow.HandlerTime = 1, 10*time.Second
	case clients.Librdkafka:
		slow.SessionTimeout = shortLimit
	}

	var readers, cured, uncured []*clients.Consumer
	for _, settings := range trials.Others {
		if shared.HasConsumerProtocol() || settings[0].Name != "group.protocol" {
			readers = append(readers, r.start(ctx, clients.ConsumerSpec{}, settings))
		}
	}
	for _, settings := range trials.Polls {
		cured = append(cured, r.start(ctx, slow, settings))
	}
	if len(cured) > 0 {
		uncured = append(uncured, r.start(ctx, slow, nil))
	}
	joinedAs := map[*clients.Consumer]string{}
	for _, c := range slices.Concat(cured, uncured) {
		must(t, c.Await(ctx, clients.Assigned(1)))
		joinedAs[c] = awaitMemberID(ctx, t, c.Spec.Group)
	}
	stayed := func(c *clients.Consumer) bool { return slices.Contains(memberIDs(ctx, t, c.Spec.Group), joinedAs[c]) }

	must(t, writeRecords(ctx, newKgoClient(t), r.topic, 0, records))
	for _, c := range uncured {
		eventually(ctx, t, func() error { return expect(!stayed(c), "slow polls did not evict the member that has no advice") })
	}
	for _, c := range slices.Concat(readers, cured) {
		must(t, c.Await(ctx, clients.Consumed(int64(records))))
	}
	for _, c := range cured {
		if !stayed(c) {
			t.Errorf("slow polls evicted the member with %v", c.Spec.Settings)
		}
	}
}

// sessionTrial names the groups of a member with the advised session timeout, and of one without.
type sessionTrial struct{ with, without, memberID string }

func (r adviceRun) joinForPause(ctx context.Context, settings []insight.Setting) sessionTrial {
	spec := clients.ConsumerSpec{SessionTimeout: shortLimit}
	if r.kind == clients.Librdkafka { // it refuses a session above its poll limit, so the advice must raise both
		spec.MaxPollInterval = 2 * shortLimit
	}
	without := r.start(ctx, spec, nil)
	awaitMemberID(ctx, r.t, without.Spec.Group) // only now, as a busy machine may evict it before the pause does
	if r.kind.Runtime() == clients.Go {         // the host sets the same two fields
		spec.Properties, settings = map[string]string{"session.timeout.ms": "45000", "heartbeat.interval.ms": "3000"}, nil
	}
	with := r.start(ctx, spec, settings)
	return sessionTrial{with.Spec.Group, without.Spec.Group, awaitMemberID(ctx, r.t, with.Spec.Group)}
}

func memberIDs(ctx context.Context, t *testing.T, group string) (ids []string) {
	t.Helper()
	eventually(ctx, t, func() error {
		groups, err := shared.Admin.DescribeGroups(context.WithoutCancel(ctx), group)
		if err != nil {
			return err
		}
		for _, m := range groups[group].Members {
			ids = append(ids, m.MemberID)
		}
		return groups[group].Err
	})
	return ids
}

func awaitMemberID(ctx context.Context, t *testing.T, group string) (id string) {
	t.Helper()
	eventually(ctx, t, func() error {
		ids := memberIDs(ctx, t, group)
		if len(ids) == 1 {
			id = ids[0]
		}
		return expect(id != "", "%s has %d members, want one", group, len(ids))
	})
	return id
}
