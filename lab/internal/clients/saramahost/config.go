package saramahost

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/IBM/sarama"
)

// newConfig takes Java's property names, because sarama has no property names.
func newConfig(properties map[string]string) (*sarama.Config, error) {
	config := sarama.NewConfig()
	config.Version = sarama.V3_1_0_0 // the oldest broker that the lab runs
	for key, value := range properties {
		if err := set(config, key, value); err != nil {
			return nil, fmt.Errorf("property %s=%s: %w", key, value, err)
		}
	}
	return config, nil
}

func set(config *sarama.Config, key, value string) (err error) {
	consumer := &config.Consumer
	switch key {
	case "bootstrap.servers", "group.id": // passed to NewConsumerGroup instead
	case "client.id":
		config.ClientID = value
	case "client.rack":
		config.RackID = value
	case "group.instance.id":
		consumer.Group.InstanceId = value
	case "session.timeout.ms":
		consumer.Group.Session.Timeout, err = time.ParseDuration(value + "ms")
	case "heartbeat.interval.ms":
		consumer.Group.Heartbeat.Interval, err = time.ParseDuration(value + "ms")
	case "rebalance.timeout.ms":
		consumer.Group.Rebalance.Timeout, err = time.ParseDuration(value + "ms")
	case "fetch.max.wait.ms":
		consumer.MaxWaitTime, err = time.ParseDuration(value + "ms")
	case "auto.commit.interval.ms":
		consumer.Offsets.AutoCommit.Interval, err = time.ParseDuration(value + "ms")
	case "enable.auto.commit":
		consumer.Offsets.AutoCommit.Enable, err = strconv.ParseBool(value)
	case "auto.offset.reset":
		consumer.Offsets.Initial, err = choose(value, map[string]int64{
			"earliest": sarama.OffsetOldest, "latest": sarama.OffsetNewest,
		})
	case "isolation.level":
		consumer.IsolationLevel, err = choose(value, map[string]sarama.IsolationLevel{
			"read_committed": sarama.ReadCommitted, "read_uncommitted": sarama.ReadUncommitted,
		})
	default:
		err = errors.New("the lab has no sarama setting for it")
	}
	return err
}

func choose[T any](name string, choices map[string]T) (T, error) {
	choice, ok := choices[name]
	if !ok {
		return choice, errors.New("unknown value")
	}
	return choice, nil
}
