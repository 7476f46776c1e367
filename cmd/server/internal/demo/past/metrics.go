package past

import (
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
		if down, crashed := v.downFor(i, at); crashed {
			heartbeat, poll = down, down
		}
		if slowFor, slow := v.faultDuration(company.SlowHandler, i, at); slow {
			poll = slowFor % company.SlowPollGap
			if slowFor >= company.SlowPollGap {
				gapAvg, gapMax = company.SlowPollGap, company.SlowPollGap
			}
		}
		client := v.client(member.ClientID, cluster.Consumer, at)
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

// bytesIn counts what the member has fetched from each broker: from the one in
// its zone since it has had a rack, and else from each partition's leader.
func (v service) bytesIn(member int, at time.Time) map[int32]int64 {
	topic, local := v.group.Topic, int32(v.group.Members[member].Zone)
	// One size for all time keeps the counters from decreasing.
	recordBytes := bytesPerRecord(topic, v.until)
	bytes := map[int32]int64{}
	readBy := func(p int, at time.Time) int64 { return int64(float64(v.end(topic, v.readTo(p, at))) * recordBytes) }
	for p, leader := range v.Topics[topic.Name].Leaders {
		if v.owner(p, v.until) != member {
			continue
		}
		switch all := readBy(p, at); {
		case v.rack(member, at) == "":
			bytes[leader] += all
		case v.rackSetAt.IsZero():
			bytes[local] += all
		default:
			before := readBy(p, v.rackSetAt)
			bytes[leader] += before
			bytes[local] += all - before
		}
	}
	return bytes
}
