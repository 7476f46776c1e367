package pricing_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

func savings(c *insight.Cluster, routes ...insight.Traffic) pricing.Savings {
	bill := dollar.BillFor(c, month(routes...), "")
	return bill.Savings(c)
}

// wantSavings compares lines of link, subject and monthly saving.
func wantSavings(t *testing.T, got pricing.Savings, want ...string) {
	t.Helper()
	var lines []string
	for _, s := range got.Items {
		lines = append(lines, fmt.Sprintf("%s %s%s %s", s.Link, s.Group, s.Topic, s.Monthly.In("USD")))
	}
	if strings.Join(lines, "; ") != strings.Join(want, "; ") {
		t.Fatalf("savings are %q, want %q", lines, want)
	}
}

func wantText(t *testing.T, s pricing.Saving, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if text := fmt.Sprint(s.Owner, s.Remedy); !strings.Contains(text, phrase) {
			t.Errorf("%q is not in %s", phrase, text)
		}
	}
}

func setSelector(c *insight.Cluster) {
	for i := range c.Brokers {
		c.Brokers[i].RackAware = cluster.Some(true)
	}
}

func TestASavingFollowsTheFirstLinkThatIsStillBroken(t *testing.T) {
	c := newCluster("bare", "ready")
	c.Groups[0].Team, c.Groups[0].Members[0].Library = "payments", cluster.FranzGo
	c.Groups[1].Members[0].Rack = "b"
	routes := []insight.Traffic{crossing("bare", 5*gib, insight.NoSelector, insight.NoClientRack), crossing("ready", 2*gib, insight.NoSelector)}

	got := savings(c, routes...)
	wantSavings(t, got, "no-replica-selector  $7.00")
	wantText(t, got.Items[0], pricing.Operators, "brokers 0, 1 and 2", "RackAwareReplicaSelector", "Nothing is saved on bare until", "500 ms", "load unevenly")

	setSelector(c)
	got = savings(c, routes...)
	wantSavings(t, got, "no-client-rack bare $5.00")
	wantText(t, got.Items[0], "payments", "kgo.Rack", "exactly: a, b, c")

	c.Groups[0].Members[0].Rack = "b"
	wantSavings(t, savings(c, routes...))
}

func TestWrongRacks(t *testing.T) {
	c, route := newCluster("g"), crossing("g", gib, insight.WrongClientRack)
	for rack, problem := range map[string]string{"B": `"B", which no broker has`, "c": `in b names the rack "c"`} {
		c.Groups[0].Members[0].Rack = rack
		got := savings(c, route)
		wantSavings(t, got, "wrong-client-rack g $1.00")
		wantText(t, got.Items[0], problem)
	}
	c.Groups[0].Members[0].Rack = "b"
	wantSavings(t, savings(c, route))
}

func TestSettingAWrongRackFixesNothing(t *testing.T) {
	c := newCluster("g")
	c.Groups[0].Members[0].Rack = "us-east-1b"
	got := savings(c, crossing("g", 9*gib, insight.NoClientRack), crossing("g", gib, insight.WrongClientRack))
	wantSavings(t, got, "wrong-client-rack g $10.00")
	wantText(t, got.Items[0], `"us-east-1b", which no broker has`)
}

func TestAHiddenRackCountsAsFixedOnceReadsAreMeasuredLocal(t *testing.T) {
	c, route := newCluster("g"), crossing("g", gib, insight.NoClientRack)
	c.Traffic = []insight.Traffic{local("g", 100)}
	wantSavings(t, savings(c, route), "no-client-rack g $1.00")
	c.Traffic[0].Evidence = cluster.Measured
	wantSavings(t, savings(c, route))
}

func TestUnknownTrafficStaysOutOfTheHeadline(t *testing.T) {
	c := newCluster("g", "h")
	c.Brokers[1].Rack = ""
	got := savings(c, zoneUnknown(crossing("g", 300*gib, insight.NoBrokerRack)), crossing("h", gib, insight.NoClientRack))
	wantSavings(t, got, "no-client-rack h $1.00", "no-broker-rack  $0.00")
	wantText(t, got.Items[1], "not set on broker 1,")
	if got.Monthly != 100 || got.Possible != 200_00 {
		t.Errorf("the headline is %d cents, and %d more are possible", got.Monthly, got.Possible)
	}
}

func TestANewReplicaMustPayForItself(t *testing.T) {
	c := newCluster("g", "h")
	partition := &c.Topics[0].Partitions[0]
	partition.Replicas, partition.InSync = []int32{0, 2}, []int32{0, 2}
	written, g, h := ofKind(insight.Produce, 9*gib), crossing("g", 6*gib, insight.NoLocalReplica), crossing("h", 6*gib, insight.NoLocalReplica)

	wantSavings(t, savings(c, written, g))
	got := savings(c, written, g, h)
	wantSavings(t, got, "no-local-replica orders $3.00")
	wantText(t, got.Items[0], "net of $9.00", "kafka-reassign-partitions")

	partition.Replicas = []int32{0, 1, 2}
	got = savings(c, written, g)
	wantSavings(t, got, "no-local-replica orders $6.00")
	wantText(t, got.Items[0], "back in sync")

	partition.InSync = partition.Replicas
	wantSavings(t, savings(c, written, g))

	g.ToZone = "brokerless"
	wantSavings(t, savings(c, written, g), "no-local-replica orders $6.00")
}

func TestADeletedGroupHasNothingToSave(t *testing.T) {
	route := crossing("g", gib, insight.NoClientRack)
	wantSavings(t, savings(newCluster(), route))
	// Before the first collection, nothing is known to have changed.
	wantSavings(t, savings(&insight.Cluster{}, route), "no-client-rack g $1.00")
}

func TestNoByteIsSavedTwice(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		traffic := randomTraffic(rng)
		for i := range traffic.Routes {
			traffic.Routes[i].OtherCauses = insight.CrossZoneCausesOf(insight.NoClientRack, insight.NoSelector) &^ insight.CrossZoneCausesOf(traffic.Routes[i].Cause)
		}
		c := newCluster("", "g", "h", "i")
		bill := dollar.BillFor(c, traffic, "")
		var found int64
		all := bill.Savings(c)
		for _, s := range all.Items {
			found += s.Known.CrossZone
		}
		if found > bill.Avoidable.CrossZone || all.Monthly > bill.Avoidable.MonthlyCents {
			t.Fatalf("savings claim %d bytes and %d cents of %+v", found, all.Monthly, bill.Avoidable)
		}
	}
}

func TestRoundingSavesNoMoreThanIsAvoidable(t *testing.T) {
	const underACent = gib * 6 / 1000
	got := savings(newCluster("g", "h"), crossing("g", underACent, insight.NoClientRack), crossing("h", underACent, insight.NoClientRack))
	wantSavings(t, got, "no-client-rack g $0.01")
}
