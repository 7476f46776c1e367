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
	c.Voters = cluster.Measure([]cluster.Voter{{ID: 0}, {ID: 2}, {ID: 3}}, "")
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
		"Losing zone a would stop 1 of 3 partitions", "If a were lost 1 partition would refuse writes", "If b were lost Nothing would stop",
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
	get(t, newHandler(c, p), root+"/placement", http.StatusOK).wantText("losing a zone is unknown", "Set broker.rack", "Replicas share a zone unknown")
}

func TestThePlacementHeadlineIsAboutOneZone(t *testing.T) {
	c, p := unevenCluster()
	c.Topics[0].Config.Value.MinInSync = 1
	for i, broker := range []int32{2, 2, 3} {
		on := []int32{broker}
		c.Topics[0].Partitions[i] = cluster.Partition{ID: int32(i), Leader: cluster.Some(broker), Replicas: on, InSync: on}
	}
	get(t, newHandler(c, p), root+"/placement", http.StatusOK).wantText(
		"Losing zone b would stop 2 of 3 partitions", "2 would go offline. 1 other zone cannot be lost safely either.")
}

func TestPlacementIsGreenOnlyIfTheQuorumSurvives(t *testing.T) {
	const green = "Every partition would survive"
	for want, voters := range map[string]cluster.Figure[[]cluster.Voter]{
		green: cluster.Measure([]cluster.Voter{{ID: 0}, {ID: 2}, {ID: 3}}, ""),
		"Losing zone a would stop the controller quorum":     cluster.Measure([]cluster.Voter{{ID: 0}, {ID: 1}, {ID: 3}}, ""),
		"The zone of 3 is unknown":                           cluster.Measure([]cluster.Voter{{ID: 7}, {ID: 8}, {ID: 9}}, ""),
		"would not survive the loss of one more controller":  cluster.Measure([]cluster.Voter{{ID: 7}, {ID: 8}, {ID: 9, Down: true}}, ""),
		"The controller quorum is unknown. Kafka denied it.": cluster.Missing[[]cluster.Voter]("Kafka denied it."),
	} {
		c, p := unevenCluster()
		c.Voters, c.Topics[0].Partitions = voters, c.Topics[0].Partitions[:1]
		page := get(t, newHandler(c, p), root+"/placement", http.StatusOK)
		page.wantText(want)
		if want != green {
			page.wantNoText(green)
		}
	}
}

func TestAZoneThatIsDownIsNotGreen(t *testing.T) {
	c, p := unevenCluster()
	c.Brokers[3].Absent, c.Brokers[3].Failure = true, "gone"
	c.Topics[0].Partitions = c.Topics[0].Partitions[:1]
	c.Topics[0].Partitions[0].InSync = []int32{0, 2}
	page := get(t, newHandler(c, p), root+"/placement", http.StatusOK)
	page.wantText("Zone c is down, and", "Zone c It is already down", "If a were lost The controller quorum would stop")
	page.wantNoText("Nothing would stop")
}

func TestTopicsShowAWriteOutage(t *testing.T) {
	c, p := unevenCluster()
	c.Topics[0].Partitions[2].InSync, c.Topics[0].UnderReplicated = []int32{3}, 1
	h := newHandler(c, p)
	get(t, h, root+"/topics", http.StatusOK).wantText("refuses writes with acks=all", "1 refusing writes")
	get(t, h, root+"/topic?name=orders", http.StatusOK).wantText("1 of 3 partitions refuses writes with acks=all")
}
