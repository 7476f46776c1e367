//go:build lab

package lab_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/rackpulse/rackpulse/lab/internal/kafka"
)

func TestHarnessBrokerLeavesAndReturns(t *testing.T) {
	ctx := testContext(t)
	topic := uniqueName(t)
	must(t, shared.CreateTopic(ctx, kafka.Topic{Name: topic, Assignment: [][]int32{{3, 1, 2}}}))
	broker := shared.Broker(3)
	leadsPartition := func(want bool) func() error {
		return func() error {
			topics, err := shared.Admin.ListTopics(ctx, topic)
			if leader := topics[topic].Partitions[0].Leader; err == nil && (leader < 1 || (leader == broker.ID) != want) {
				return fmt.Errorf("the leader is %d", leader)
			}
			return err
		}
	}

	broker.Kill()
	if conn, err := new(net.Dialer).DialContext(ctx, "tcp", broker.Addr); err == nil {
		conn.Close()
		t.Error("a dead broker's address still accepts connections")
	}
	eventually(ctx, t, leadsPartition(false))

	must(t, broker.Restart(ctx))
	eventually(ctx, t, leadsPartition(true))
}
