// Command sarama is an example of rackpulse.go. It copies one topic to another. A
// record such as "sleep 12" makes it stall, which shows as a poll gap.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

var (
	url      = flag.String("rackpulse", "http://127.0.0.1:8080/ingest/default", "the cluster's ingest URL")
	brokers  = flag.String("brokers", "127.0.0.1:9092", "bootstrap servers")
	topic    = flag.String("topic", "example", "the topic to read; records are copied to TOPIC-copy")
	group    = flag.String("group", "example", "the consumer group")
	clientID = flag.String("client-id", "example", "the client id")
	rack     = flag.String("rack", "", "the zone that this runs in")
)

func main() {
	flag.Parse()
	log.Fatal(run(context.Background(), strings.Split(*brokers, ","), os.Getenv("RACKPULSE_TOKEN")))
}

func run(ctx context.Context, brokers []string, token string) error {
	producerConfig, consumerConfig := newConfig(*clientID+"-producer"), newConfig(*clientID)
	producer, err := sarama.NewSyncProducer(brokers, producerConfig)
	if err != nil {
		return err
	}
	defer producer.Close()
	consumer, err := sarama.NewConsumerGroup(brokers, *group, consumerConfig)
	if err != nil {
		return err
	}
	defer consumer.Close()

	startRackpulse(ctx, *url, token, "", producerConfig)
	handler := copier{startRackpulse(ctx, *url, token, *group, consumerConfig), producer}
	for err == nil {
		err = consumer.Consume(ctx, []string{*topic}, handler)
	}
	return err
}

func newConfig(clientID string) *sarama.Config {
	config := sarama.NewConfig()
	config.ClientID, config.RackID = clientID, *rack
	config.Version = sarama.V3_1_0_0
	config.Producer.Return.Successes = true
	return config
}

type copier struct {
	reporter *rackpulse
	producer sarama.SyncProducer
}

func (c copier) Setup(session sarama.ConsumerGroupSession) error {
	c.reporter.joined(session)
	return nil
}

func (copier) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (c copier) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		done := c.reporter.begin()
		err := c.handle(message)
		done()
		if err != nil {
			return err
		}
		session.MarkMessage(message, "")
	}
	return nil
}

func (c copier) handle(message *sarama.ConsumerMessage) error {
	var seconds int
	if _, err := fmt.Sscanf(string(message.Value), "sleep %d", &seconds); err == nil {
		began := time.Now()
		time.Sleep(time.Duration(seconds) * time.Second)
		fmt.Printf("%s stalled for %.3f s\n", *clientID, time.Since(began).Seconds())
		return nil
	}
	_, _, err := c.producer.SendMessage(&sarama.ProducerMessage{Topic: *topic + "-copy", Value: sarama.ByteEncoder(message.Value)})
	return err
}
