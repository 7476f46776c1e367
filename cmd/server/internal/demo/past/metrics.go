package past

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// metrics returns what the members that have metrics reported.
func (v service) metrics(at time.Time) []cluster.Client {
	if v.group.Library != company.JavaWithMetrics {
		return nil
	}
	var clients []cluster.Client
	for i, member := range v.group.Members {
		heartbeat, poll := v.sincePeriodic(i, v.heartbeatEvery(), at), time.Duration(0)
		gapAvg, gapMax := seconds(v.jitter(0.45, 0.2)), seconds(v.jitter(1.05, 0.05))
		gapMax = max(gapMax, v.group.LongestPoll(i, v.until.Sub(at)))
		if down, crashed := v.downFor(i, at); crashed {
			heartbeat, poll = down, down
		}
		if slowFor, slow := v.slowFor(i, at); slow {
			poll = slowFor % company.SlowPollGap
			if slowFor >= company.SlowPollGap {
				gapAvg, gapMax = company.SlowPollGap, company.SlowPollGap
			}
		}
		client := v.scraped(cluster.Client{ID: member.ClientID, Role: cluster.Consumer, Library: cluster.Java, Labels: v.labels[i], At: at})
		client.LastHeartbeat = cluster.Some(heartbeat.Truncate(time.Second))
		client.LastPoll = cluster.Some(poll.Truncate(time.Second))
		client.PollGapAvg, client.PollGapMax = cluster.Some(gapAvg), cluster.Some(gapMax)
		client.BytesInByBroker = v.bytesIn(i, at)
		clients = append(clients, client)
	}
	return clients
}

func (v service) heartbeatEvery() time.Duration {
	// A round trip longer than the interval, so that snapshots see every phase.
	const roundTrip = 13 * time.Millisecond
	if v.group.Protocol == company.KIP848 {
		return 5*time.Second + roundTrip
	}
	return company.HeartbeatEvery + roundTrip
}

// bytesIn counts what the member has fetched from each broker. Until it had a rack, that
// was from each partition's leader.
func (v service) bytesIn(member int, at time.Time) map[int32]int64 {
	topic, bytes := v.group.Topic, map[int32]int64{}
	readBy := func(p int, at time.Time) int64 {
		return int64(float64(v.end(topic, v.readTo(p, at))) * topic.Block().BytesPerRecord())
	}
	for p := range topic.Partitions {
		if p*len(v.group.Members)/topic.Partitions != member {
			continue
		}
		var before int64
		if !v.rackSetAt.IsZero() && !at.Before(v.rackSetAt) {
			before = readBy(p, v.rackSetAt)
			bytes[topic.Leader(int32(p))] += before
		}
		bytes[topic.Source(int32(p), v.rack(member, at))] += readBy(p, at) - before
	}
	return bytes
}

// scraped adds where a client's metrics come from.
func (s *simulation) scraped(client cluster.Client) cluster.Client {
	client.Source, client.Hosts = s.Target(client.Labels.Pod, client.ID), []string{"127.0.0.1"}
	return client
}

func (s *simulation) describeProducers() map[*company.Topic][]cluster.Client {
	producers := map[*company.Topic][]cluster.Client{}
	for i := range company.Topics {
		topic := &company.Topics[i]
		for n := 0; topic.Producer != nil && n < topic.Producer.Replicas; n++ {
			producers[topic] = append(producers[topic], s.scraped(topic.ProducerMetrics(n, s.until)))
		}
	}
	return producers
}

// producerMetrics returns what the replicas of a topic's producer reported.
func (s *simulation) producerMetrics(topic *company.Topic, at time.Time) []cluster.Client {
	clients := slices.Clone(s.producers[topic])
	if len(clients) == 0 {
		return nil
	}
	bytesOut := map[int32]int64{}
	for p := range int32(topic.Partitions) {
		bytesOut[topic.Leader(p)] += topic.SentByReplica(s.end(topic, at))
	}
	rate := cluster.Some(topic.RateAt(at) / float64(len(clients)))
	for i := range clients {
		clients[i].At, clients[i].BytesOutByBroker, clients[i].RecordsPerSecond = at, bytesOut, rate
	}
	return clients
}
