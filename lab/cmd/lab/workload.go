package main

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

var (
	allPartitions = []int32{0, 1, 2}
	orders        = []string{"orders"}
	clicks        = []string{"clicks"}
	payments      = []string{"payments"}
)

// sampleProducers has one producer for each topic.
var sampleProducers = map[clients.Runtime][]clients.ProducerSpec{
	clients.JVM: {
		{ClientID: "checkout", Topic: "orders", Partitions: allPartitions, Rate: 100, RecordBytes: 400, Linger: 500 * time.Millisecond, Codec: "lz4"},
		{ClientID: "ledger", Topic: "payments", Partitions: allPartitions, Rate: 5, Burst: 10, Transaction: 10},
	},
	clients.Python: {
		{ClientID: "tracker", Topic: "clicks", Partitions: allPartitions, Rate: 5, Sync: true},
	},
}

var sampleConsumers = []clients.ConsumerSpec{
	{Kind: clients.JavaClassic, Group: "billing", ClientID: "billing-1", Topics: orders, Rack: "az-1"},
	{Kind: clients.JavaKIP848, Group: "shipping", ClientID: "shipping-1", Topics: orders, Rack: "az-2"},
	{Kind: clients.Spring, Group: "receipts", ClientID: "receipts-1", Topics: payments, ReadCommitted: true},
	{Kind: clients.Librdkafka, Group: "analytics", ClientID: "analytics-1", Topics: orders},
	{Kind: clients.Sarama, Group: "audit", ClientID: "audit-1", Topics: clicks, Rack: "az-3"},
	// This group falls behind, and polls every 20 s against a limit of 30 s.
	{
		Kind: clients.JavaClassic, Group: "search", ClientID: "search-1", Topics: orders,
		HandlerTime: 40 * time.Millisecond, MaxPollInterval: 30 * time.Second,
	},
}

// workload holds the hosts of the sample clients.
type workload map[clients.Runtime]*clients.Host

func (w workload) start(ctx context.Context, cluster *kafka.Cluster) error {
	for _, runtime := range []clients.Runtime{clients.JVM, clients.Python, clients.Go} {
		host, err := clients.StartHost(ctx, clients.HostSpec{
			Runtime: runtime, Bootstrap: cluster.Bootstrap(), Dir: cluster.Dir, Metrics: runtime == clients.JVM,
		})
		if err != nil {
			return err
		}
		w[runtime] = host
		for _, spec := range sampleProducers[runtime] {
			if err := cluster.CreateTopic(ctx, sampleTopic(spec.Topic)); err != nil {
				return err
			}
			if _, err := host.StartProducer(ctx, spec); err != nil {
				return err
			}
		}
	}
	for _, spec := range sampleConsumers {
		if spec.Kind == clients.JavaKIP848 && !cluster.HasConsumerProtocol() {
			continue
		}
		if _, err := w[spec.Kind.Runtime()].StartConsumer(ctx, spec); err != nil {
			return err
		}
	}
	return nil
}

// sampleTopic limits retention, so that a lab left running does not fill the disk.
func sampleTopic(name string) kafka.Topic {
	return kafka.Topic{
		Name:       name,
		Partitions: int32(len(allPartitions)),
		Configs:    map[string]string{"segment.bytes": "16777216", "retention.bytes": "67108864"},
	}
}

func (w workload) kill() {
	for _, host := range w {
		host.Kill()
	}
}
