//go:build lab

package lab_test

import (
	"context"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

// Each fault is confirmed by what the brokers see, not only by the client's report.
func TestHarnessInjectsConsumerFaults(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	hosts := map[clients.Runtime]*clients.Host{}
	for _, runtime := range []clients.Runtime{clients.JVM, clients.Python, clients.Go} {
		hosts[runtime] = startHost(ctx, t, clients.HostSpec{Runtime: runtime})
	}

	forEachKind(t, func(t *testing.T, kind clients.Kind) {
		name := uniqueName(t)
		first, second := clients.Partition{Topic: name}, clients.Partition{Topic: name, Partition: 1}
		must(t, shared.CreateTopic(ctx, kafka.Topic{Name: name, Partitions: 2}))
		producer := startProducer(ctx, t, hosts[clients.JVM], clients.ProducerSpec{
			ClientID: name + "-producer", Topic: name, Partitions: []int32{0, 1},
		})
		consumer := startConsumer(ctx, t, hosts[kind.Runtime()], clients.ConsumerSpec{
			Kind: kind, ClientID: name, Group: name, Topics: []string{name},
			SessionTimeout: 6 * time.Second, MaxPollInterval: 8 * time.Second, HandlerTime: time.Millisecond,
			Properties: map[string]string{"auto.commit.interval.ms": "500"},
		})
		must(t, consumer.Await(ctx, clients.Assigned(2)))

		t.Log("a paused partition stays behind")
		must(t, consumer.Pause(ctx, first))
		must(t, consumer.Await(ctx, clients.Paused(1)))
		must(t, producer.Send(ctx, 20))
		awaitCommits(ctx, t, name, map[int32]int64{1: 10})
		// Sarama still delivers the fetch that was in flight.
		if got := consumer.State().Consumed; got > 10 && kind != clients.Sarama {
			t.Errorf("consumed %d records, want only the 10 of the other partition", got)
		}
		must(t, consumer.Resume(ctx, first))
		awaitCommits(ctx, t, name, map[int32]int64{0: 10, 1: 10})

		t.Log("a poison record pins the commit to its offset")
		must(t, consumer.Poison(ctx, second, 13))
		must(t, producer.Send(ctx, 20))
		must(t, consumer.Await(ctx, clients.Failed(3)))
		awaitCommits(ctx, t, name, map[int32]int64{1: 13})
		must(t, consumer.Heal(ctx))
		awaitCommits(ctx, t, name, map[int32]int64{0: 20, 1: 20})

		t.Log("a hung handler makes the member leave, if the library has a poll limit")
		must(t, consumer.Hang(ctx))
		must(t, producer.Send(ctx, 2))
		must(t, consumer.Await(ctx, clients.Blocked))
		if kind != clients.Sarama {
			awaitMembers(ctx, t, name, 0)
		}
		must(t, consumer.Heal(ctx))
		awaitCommits(ctx, t, name, map[int32]int64{0: 21, 1: 21})
		awaitMembers(ctx, t, name, 1)

		t.Log("a sleep between polls needs no record")
		if err := consumer.SleepOnce(ctx, time.Hour); kind != clients.Sarama {
			must(t, err)
			must(t, consumer.Await(ctx, clients.Blocked))
		} else if err == nil {
			t.Error("SleepOnce succeeded for sarama, which has no poll loop")
		}

		must(t, consumer.Close(ctx))
		awaitMembers(ctx, t, name, 0)
	})

	for _, host := range hosts {
		must(t, host.Close(ctx))
	}
}

func TestHarnessSignalsEndTheSession(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	name := uniqueName(t)
	must(t, shared.CreateTopic(ctx, kafka.Topic{Name: name}))
	host := startHost(ctx, t, clients.HostSpec{Runtime: clients.Go})
	consumer := startConsumer(ctx, t, host, clients.ConsumerSpec{
		Kind: clients.Sarama, ClientID: name, Group: name, Topics: []string{name}, SessionTimeout: 3 * time.Second,
	})
	must(t, consumer.Await(ctx, clients.Assigned(1)))

	must(t, host.Suspend())
	awaitMembers(ctx, t, name, 0)
	must(t, host.Continue())
	awaitMembers(ctx, t, name, 1)
	host.Kill()
	awaitMembers(ctx, t, name, 0)

	if err := consumer.Await(ctx, clients.Consumed(1)); err == nil || ctx.Err() != nil {
		t.Errorf("waiting on a dead host gave %v, want a prompt error", err)
	}
}

// awaitCommits waits for a group's commits, by partition, on the topic of the same name.
func awaitCommits(ctx context.Context, t *testing.T, group string, want map[int32]int64) {
	t.Helper()
	eventually(ctx, t, func() error {
		commits, err := shared.Admin.FetchOffsets(context.WithoutCancel(ctx), group)
		if err != nil {
			return err
		}
		got := map[int32]int64{}
		for partition := range want {
			got[partition] = commits[group][partition].At
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("commits are %v, want %v", got, want)
		}
		return nil
	})
}

func awaitMembers(ctx context.Context, t *testing.T, group string, want int) {
	t.Helper()
	eventually(ctx, t, func() error {
		got, err := shared.MemberCount(context.WithoutCancel(ctx), group)
		if err == nil && got != want {
			return fmt.Errorf("%s has %d members, want %d", group, got, want)
		}
		return err
	})
}
