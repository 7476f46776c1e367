// Command floor is the minimal sarama program that reads the same data from Kafka's
// admin APIs as Rackpulse does. It stores and analyses nothing, so it is the
// benchmark's baseline. It collects until it is stopped.
package main

import (
	"errors"
	"flag"
	"log"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

var topicKeys = []string{"cleanup.policy", "retention.ms", "retention.bytes", "min.insync.replicas", "max.message.bytes"}

// connections holds the open broker connections, by address.
type connections map[string]*sarama.Broker

func main() {
	seed := flag.String("broker", "", "a bootstrap `address`")
	interval := flag.Duration("interval", 10*time.Second, "the time between collections")
	flag.Parse()

	conns := connections{}
	for next := time.Tick(*interval); ; <-next {
		if err := collect(conns, *seed); err != nil {
			log.Fatal(err)
		}
	}
}

func (c connections) get(address string) *sarama.Broker {
	if c[address] == nil {
		config := sarama.NewConfig()
		config.Version = sarama.V3_8_0_0
		c[address] = sarama.NewBroker(address)
		_ = c[address].Open(config) // a failure shows in the first request
	}
	return c[address]
}

func collect(conns connections, seed string) error {
	metadata, err := conns.get(seed).GetMetadata(&sarama.MetadataRequest{Version: 11})
	if err != nil {
		return err
	}
	configs := &sarama.DescribeConfigsRequest{Version: 4}
	for _, topic := range metadata.Topics {
		configs.Resources = append(configs.Resources, &sarama.ConfigResource{Type: sarama.TopicResource, Name: topic.Name, ConfigNames: topicKeys})
	}
	if _, err := conns.get(seed).DescribeConfigs(configs); err != nil {
		return err
	}

	errs := make([]error, len(metadata.Brokers))
	var wg sync.WaitGroup
	for i, listed := range metadata.Brokers {
		broker := conns.get(listed.Addr())
		wg.Go(func() { errs[i] = errors.Join(readGroups(broker), readLogs(broker, listed.ID(), metadata.Topics)) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func readGroups(broker *sarama.Broker) error {
	listed, err := broker.ListGroups(&sarama.ListGroupsRequest{Version: 5})
	if err != nil || len(listed.Groups) == 0 {
		return err
	}
	describe, commits := &sarama.DescribeGroupsRequest{Version: 5}, &sarama.OffsetFetchRequest{Version: 8}
	for name := range listed.Groups {
		describe.AddGroup(name)
		commits.Groups = append(commits.Groups, sarama.OffsetFetchRequestGroup{GroupId: name})
	}
	if _, err := broker.DescribeGroups(describe); err != nil {
		return err
	}
	_, err = broker.FetchOffset(commits)
	return err
}

func readLogs(broker *sarama.Broker, id int32, topics []*sarama.TopicMetadata) error {
	starts, ends := &sarama.OffsetRequest{Version: 6}, &sarama.OffsetRequest{Version: 6}
	sizes := &sarama.DescribeLogDirsRequest{Version: 4}
	for _, topic := range topics {
		led := sarama.DescribeLogDirsRequestTopic{Topic: topic.Name}
		for _, p := range topic.Partitions {
			if p.Leader == id {
				starts.AddBlock(topic.Name, p.ID, sarama.OffsetOldest, 1)
				ends.AddBlock(topic.Name, p.ID, sarama.OffsetNewest, 1)
				led.PartitionIDs = append(led.PartitionIDs, p.ID)
			}
		}
		if len(led.PartitionIDs) > 0 {
			sizes.DescribeTopics = append(sizes.DescribeTopics, led)
		}
	}
	if len(sizes.DescribeTopics) == 0 {
		return nil
	}
	_, startsErr := broker.GetAvailableOffsets(starts)
	_, endsErr := broker.GetAvailableOffsets(ends)
	_, sizesErr := broker.DescribeLogDirs(sizes)
	return errors.Join(startsErr, endsErr, sizesErr)
}
