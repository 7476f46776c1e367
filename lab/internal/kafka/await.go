package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	offsetsTopic = "__consumer_offsets"
	checkEvery   = 200 * time.Millisecond
	checkTimeout = 5 * time.Second
)

func newAdminClient(seeds ...string) (*kgo.Client, error) {
	return kgo.NewClient(kgo.SeedBrokers(seeds...), kgo.ClientID("lab-admin"), kgo.MetadataMinAge(checkEvery/2))
}

// await repeats check until it passes, a broker exits unexpectedly or ctx ends.
func (c *Cluster) await(ctx context.Context, what string, check func(context.Context) error) error {
	for {
		attempt, cancel := context.WithTimeout(ctx, checkTimeout)
		err := check(attempt)
		cancel()
		if err == nil {
			return nil
		}
		for _, broker := range c.Brokers {
			if process := broker.Process(); process != nil && process.Exited() != nil {
				return fmt.Errorf("broker %d: %w", broker.ID, process.Exited())
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w (last check: %w)", what, ctx.Err(), err)
		case <-time.After(checkEvery):
		}
	}
}

func (c *Cluster) awaitReady(ctx context.Context) error {
	err := c.await(ctx, "the brokers to register", func(ctx context.Context) error {
		for _, broker := range c.Brokers {
			view, err := broker.metadata(ctx)
			if err != nil {
				return err
			}
			if len(view.Brokers) < len(c.Brokers) {
				return fmt.Errorf("broker %d knows of %d brokers", broker.ID, len(view.Brokers))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The first FindCoordinator request creates the offsets topic.
	err = c.await(ctx, "a group coordinator", func(ctx context.Context) error {
		return c.Admin.FindGroupCoordinators(ctx, "lab").Error()
	})
	if err != nil {
		return err
	}
	return c.awaitTopic(ctx, offsetsTopic)
}

// awaitTopic waits until every running broker knows the topic and each of its
// leaders answers.
func (c *Cluster) awaitTopic(ctx context.Context, name string) error {
	return c.await(ctx, "topic "+name, func(ctx context.Context) error {
		for _, broker := range c.running() {
			view, err := broker.metadata(ctx)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(view.Topics, func(t kmsg.MetadataResponseTopic) bool { return *t.Topic == name }) {
				return fmt.Errorf("broker %d: %w", broker.ID, kerr.UnknownTopicOrPartition)
			}
		}
		ends, err := c.Admin.ListEndOffsets(ctx, name)
		if err != nil {
			return err
		}
		return ends.Error()
	})
}

// checkCaughtUp checks that the broker is registered, is in sync for all its
// replicas, and leads the partitions for which it is the preferred leader.
func (b *Broker) checkCaughtUp(ctx context.Context) error {
	for _, peer := range b.cluster.running() {
		view, err := peer.metadata(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(view.Brokers, func(m kmsg.MetadataResponseBroker) bool { return m.NodeID == b.ID }) {
			return fmt.Errorf("broker %d does not list it", peer.ID)
		}
		for _, topic := range view.Topics {
			for _, p := range topic.Partitions {
				if slices.Contains(p.Replicas, b.ID) && !slices.Contains(p.ISR, b.ID) {
					return fmt.Errorf("%s-%d is out of sync", *topic.Topic, p.Partition)
				}
				if slices.Index(p.Replicas, b.ID) == 0 && p.Leader != b.ID {
					return fmt.Errorf("%s-%d is led by broker %d", *topic.Topic, p.Partition, p.Leader)
				}
			}
		}
	}
	return nil
}

// metadata returns this broker's own, uncached view of the cluster.
func (b *Broker) metadata(ctx context.Context) (*kmsg.MetadataResponse, error) {
	client, err := newAdminClient(b.internalAddr)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return kmsg.NewPtrMetadataRequest().RequestWith(ctx, client.SeedBrokers()[0])
}
