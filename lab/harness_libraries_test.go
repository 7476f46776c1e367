//go:build lab

package lab_test

import (
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

// Each library runs at its defaults, and the brokers confirm what it commits.
func TestHarnessRunsOtherLibraries(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	hosts := map[clients.Runtime]*clients.Host{}
	for _, runtime := range []clients.Runtime{clients.Node, clients.Python, clients.Go} {
		hosts[runtime] = startHost(ctx, t, clients.HostSpec{Runtime: runtime})
	}
	writer := newKgoClient(t)

	tests := map[string]func(*testing.T){}
	for kind, want := range map[clients.Kind]struct {
		clientID     string
		poisonCommit int64 // while offset 10 fails
	}{
		clients.KafkaJS:     {"kafkajs", 10},
		clients.KafkaPython: {"kafka-python-", 10},
		clients.Aiokafka:    {"aiokafka-", 10},
		clients.FranzGo:     {"kgo", 10},
		clients.KafkaGo:     {"(github.com/segmentio/kafka-go)", 11}, // it commits before it handles
	} {
		tests[string(kind)] = func(t *testing.T) {
			name, host := uniqueName(t), hosts[kind.Runtime()]
			must(t, shared.CreateTopic(ctx, kafka.Topic{Name: name}))
			spec := clients.ConsumerSpec{Kind: kind, ClientID: name, DefaultClientID: true, Group: name, Topics: []string{name}}

			misspelled := spec
			misspelled.Settings = []clients.Setting{{Name: "no_such_setting", Value: "1"}}
			_, err := host.StartConsumer(ctx, misspelled)
			if err == nil || kind.Runtime() != clients.Go && !strings.Contains(err.Error(), "no_such_setting") {
				t.Fatalf("an unknown setting gave %v, want an error that names it", err)
			}

			consumer := startConsumer(ctx, t, host, spec)
			must(t, consumer.Await(ctx, clients.Assigned(1)))
			must(t, consumer.Poison(ctx, clients.Partition{Topic: name}, 10))
			must(t, writeRecords(ctx, writer, name, 0, 10))
			awaitCommits(ctx, t, name, map[int32]int64{0: 10})
			groups, err := shared.Admin.DescribeGroups(ctx, name)
			must(t, err)
			if members := groups[name].Members; len(members) != 1 || !strings.Contains(members[0].ClientID, want.clientID) {
				t.Errorf("the members are %+v, want one with the client id %q", members, want.clientID)
			}

			t.Log("a poison record is retried, and nothing after it is handled")
			must(t, writeRecords(ctx, writer, name, 0, 10))
			must(t, consumer.Await(ctx, clients.Failed(3)))
			awaitCommits(ctx, t, name, map[int32]int64{0: want.poisonCommit})
			if got := consumer.State().Consumed; got != 10 {
				t.Errorf("handled %d records, want the 10 before the poison record", got)
			}
			must(t, consumer.Heal(ctx))
			awaitCommits(ctx, t, name, map[int32]int64{0: 20})
			must(t, consumer.Await(ctx, clients.Consumed(20)))

			t.Log("a hung consumer can be closed, and leaves its group")
			must(t, consumer.Hang(ctx))
			must(t, writeRecords(ctx, writer, name, 0, 1))
			must(t, consumer.Await(ctx, clients.Blocked))
			must(t, consumer.Close(ctx))
			awaitMembers(ctx, t, name, 0)
		}
	}
	runConcurrently(t, tests)

	for _, host := range hosts {
		must(t, host.Close(ctx))
	}
}
