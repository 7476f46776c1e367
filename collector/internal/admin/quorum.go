package admin

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	quorumRefreshCycles = 6
	// maxVoterSilence is well above controller.quorum.fetch.timeout.ms, which is 2 s by default.
	maxVoterSilence = 15 * time.Second
)

// quorum is the controller quorum, as last read.
type quorum struct {
	voters cluster.Figure[[]cluster.Voter]
	due    int // the cycle of the next read
}

func (b *broker) readQuorum(ctx context.Context) cluster.Figure[[]cluster.Voter] {
	missing := cluster.Missing[[]cluster.Voter]
	if !b.serves(kmsg.DescribeQuorum, 0) {
		return missing(cluster.QuorumNotServed)
	}
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}}
	response, err := request.RequestWith(ctx, b.franz)
	if ctx.Err() != nil && !b.link.Throttled() { // a broker forwards the request, and waits for a controller to lead
		return missing("No controller answered in time. Check that most of the controllers are up.")
	}
	var voters []cluster.Voter
	if err == nil {
		voters, err = votersOf(response)
	}
	if err != nil {
		p := describeQuorum.problem(b, err)
		return missing(strings.TrimSpace(p.cause + ". " + p.remedy))
	}
	return cluster.Measure(voters, "DescribeQuorum")
}

func votersOf(response *kmsg.DescribeQuorumResponse) ([]cluster.Voter, error) {
	if response.ErrorCode != 0 {
		return nil, sarama.KError(response.ErrorCode)
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return nil, errOmitted
	}
	log := &response.Topics[0].Partitions[0]
	if log.ErrorCode != 0 {
		return nil, sarama.KError(log.ErrorCode)
	}
	leader := slices.IndexFunc(log.CurrentVoters, func(v kmsg.DescribeQuorumResponseTopicPartitionReplicaState) bool {
		return v.ReplicaID == log.LeaderID
	})
	if leader < 0 {
		return nil, errOmitted
	}
	// The leader gives its own clock as its last fetch. Before Kafka 3.3 every time is -1.
	now := log.CurrentVoters[leader].LastFetchTimestamp
	voters := make([]cluster.Voter, len(log.CurrentVoters))
	for i, v := range log.CurrentVoters {
		voters[i] = cluster.Voter{ID: v.ReplicaID, Down: now-v.LastFetchTimestamp > maxVoterSilence.Milliseconds()}
	}
	return voters, nil
}
