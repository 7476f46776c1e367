package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// unevenCluster has two brokers in zone a and one in each of b and c. Of its three
// partitions, the second has two replicas in a, and the others have one in each zone.
func unevenCluster() (*insight.Cluster, *fakePast) {
	c, p := shopCluster("orders")
	c.Zones, c.Brokers = []string{"a", "b", "c"}, nil
	for id, rack := range []string{"a", "a", "b", "c"} {
		c.Brokers = append(c.Brokers, insight.Broker{Broker: cluster.Broker{ID: int32(id), Rack: rack}})
	}
	topic := &c.Topics[0]
	topic.Config, topic.Partitions = cluster.Some(cluster.TopicConfig{MinInSync: 2}), nil
	for id, replicas := range [][]int32{{0, 2, 3}, {0, 1, 2}, {3, 0, 2}} {
		topic.Partitions = append(topic.Partitions, cluster.Partition{ID: int32(id), Leader: cluster.Some(replicas[0]), Replicas: replicas, InSync: replicas})
	}
	return c, p
}

func TestPlacementShowsTheEffectOfLosingAZone(t *testing.T) {
	c, p := unevenCluster()
	get(t, newHandler(c, p), root+"/placement", http.StatusOK).wantText(
		"1 of 3 partitions depends on a single zone", "If a were lost 1 partition would refuse writes", "If b were lost Nothing would stop",
		"Spread them with kafka-reassign-partitions.sh", "167% more than its share")

	c.Topics[0].Partitions[2].InSync = []int32{3}
	h := newHandler(c, p)
	get(t, h, root+"/placement", http.StatusOK).wantText("1 of 3 partitions is under min.insync.replicas", "If c were lost 1 partition would go offline")
	for query, want := range map[string][]string{
		"": {"orders-2", "orders-1"}, "?zone=a": {"orders-1"}, "?zone=c": {"orders-2"}, "?fault=under-replicated": {"orders-2"},
	} {
		if got := get(t, h, root+"/placement"+query, http.StatusOK).firstColumn(); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%q lists %q, want %q", query, got, want)
		}
	}
	get(t, h, root+"/placement?zone=z", http.StatusBadRequest).wantText("must be the rack of a broker")
	get(t, h, root+"/placement?fault=z", http.StatusBadRequest).wantText("under-replicated")
}

func TestPlacementWithoutRacksOrConfigsIsUnknown(t *testing.T) {
	c, p := unevenCluster()
	c.Topics[0].Config.Known = false
	page := get(t, newHandler(c, p), root+"/placement", http.StatusOK)
	page.wantText("unknown for 3 partitions", "Allow DescribeConfigs", "Under min.insync.replicas unknown")
	page.wantNoText("Nothing would stop")

	for i := range c.Brokers {
		c.Brokers[i].Rack = ""
	}
	get(t, newHandler(c, p), root+"/placement", http.StatusOK).wantText("would stop is unknown", "Set broker.rack", "Replicas share a zone unknown")
}
