package savings

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// wasteful returns a topic that wastes gib GiB a month.
func wasteful(name, team string, gib float64, causes ...insight.BatchCause) insight.Topic {
	t := insight.Topic{Topic: cluster.Topic{Name: name}, Team: team}
	t.Batching.Waste.BytesPerSecond = cluster.Infer(gib*pricing.GiB/pricing.Month.Seconds(), cluster.Exact, "")
	for _, cause := range causes {
		t.Batching.Problems = append(t.Batching.Problems, insight.BatchProblem{
			Cause: cause, Summary: string(cause) + ".", Advice: []insight.Advice{{Text: "Fix " + string(cause)}},
		})
	}
	return t
}

// written is 100 bytes produced to a topic, of which low to high crossed zones.
func written(topic string, low, high int64) insight.Traffic {
	t := insight.Traffic{
		Route:  insight.Route{Kind: insight.Produce, Topic: topic, Evidence: cluster.Inferred},
		Volume: insight.Volume{Bytes: 100, CrossZoneLow: low, CrossZone: (low + high) / 2, CrossZoneHigh: high},
	}
	if low != high {
		t.Evidence = cluster.Unknown
	}
	return t
}

func TestActions(t *testing.T) {
	partly := wasteful("partly", "web", 3, insight.NoLinger, insight.NoCompression)
	partly.Batching.Waste.BytesPerSecond.Bound = cluster.AtLeast
	unpredicted := wasteful("unpredicted", "web", 0, insight.NoCompression)
	unpredicted.Batching.Waste.BytesPerSecond = cluster.Missing[float64]("")
	internal := wasteful("internal", "", 99, insight.NoLinger)
	internal.Internal = true
	c := &insight.Cluster{Topics: []insight.Topic{
		wasteful("clicks", "web", 20, insight.NoCompression),
		wasteful("fine", "web", 99),
		internal,
		wasteful("local", "web", 99, insight.NoLinger),
		wasteful("no-traffic", "web", 99, insight.NoLinger),
		wasteful("no-zones", "web", 100, insight.NoLinger),
		partly,
		wasteful("some-zones", "", 10, insight.SpreadThin),
		unpredicted,
	}}
	prices := Prices{tariffs: pricing.Price{PerGiB: 1}.Tariffs([]insight.Traffic{
		written("clicks", 100, 100), written("fine", 100, 100), written("internal", 100, 100), written("local", 0, 0),
		written("no-zones", 0, 100), written("partly", 100, 100), written("some-zones", 60, 100), written("unpredicted", 100, 100),
	})}
	zone := pricing.Savings{Items: []pricing.Saving{
		{Owner: "pay", Monthly: 10_00, Remedy: pricing.Remedy{Title: "Set client.rack"}},
		{Owner: pricing.Operators, Possible: 70_00, Remedy: pricing.Remedy{Title: "Set broker.rack"}},
	}}
	const (
		clicks     = "batching: Compress the writes to clicks (web) 2000+0 inferred"
		clientRack = "zone: Set client.rack (pay) 1000+0 inferred"
		someZones  = "batching: Batch the writes to some-zones (unattributed) 600+200 inferred"
		atLeast    = "batching: Batch and compress the writes to partly (web) 300+0 inferred, at least"
		brokerRack = "zone: Set broker.rack (cluster operators) 0+7000 unknown"
		noZones    = "batching: Batch the writes to no-zones (web) 0+5000 unknown"
	)
	for name, test := range map[string]struct {
		got  []Action
		want []string
	}{
		"all":       {prices.Actions(c, zone, ""), []string{clicks, clientRack, someZones, atLeast, brokerRack, noZones}},
		"one team":  {prices.Actions(c, pricing.Savings{}, "web"), []string{clicks, atLeast, noZones}},
		"no prices": {Prices{}.Actions(c, zone, ""), []string{clientRack, brokerRack}},
		"no sample": {prices.Actions(&insight.Cluster{}, zone, ""), []string{clientRack, brokerRack}},
	} {
		var got []string
		for _, a := range test.got {
			line := fmt.Sprintf("%s: %s (%s) %d+%d %s", a.Kind, a.Title, a.Owner, a.Monthly, a.Possible, a.Evidence)
			if a.AtLeast {
				line += ", at least"
			}
			got = append(got, line)
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}

	both := prices.Actions(&insight.Cluster{Topics: []insight.Topic{partly}}, pricing.Savings{}, "")[0]
	if both.Topic != "partly" || both.Problem != "no-linger. no-compression." || len(both.Steps) != 2 {
		t.Errorf("a topic's action does not hold all its problems: %+v", both)
	}
}
