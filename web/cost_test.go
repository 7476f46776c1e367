package web_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/web"
)

// clusterWithTraffic has ten hours of traffic. Team checkout's group reads 100 GiB
// across zones because it has no client.rack, and team platform's topic replicates 300
// GiB.
func clusterWithTraffic() (*insight.Cluster, *fakePast) {
	c, p := shopCluster("orders")
	c.Teams = attribution.Teams{{Name: "checkout", Groups: []string{"orders"}}, {Name: "platform", Topics: []string{"*"}}}
	fetch := &p.traffic.Routes[0]
	fetch.Kind, fetch.Cause = insight.Fetch, insight.NoClientRack
	replication := insight.Traffic{
		Route:  insight.Route{Kind: insight.Replication, Topic: "orders", FromZone: "orders", ToZone: "b", Evidence: cluster.Inferred},
		Volume: insight.Volume{Bytes: 300 << 30, CrossZone: 300 << 30, CrossZoneLow: 300 << 30, CrossZoneHigh: 300 << 30},
	}
	own := insight.Traffic{Route: insight.Route{Kind: insight.Monitoring, Evidence: cluster.Measured}, Volume: insight.Volume{Bytes: 1 << 20}}
	p.traffic.Routes = append(p.traffic.Routes, replication, own)
	p.traffic.Buckets = []history.TrafficBucket{{Start: now.Add(-10 * time.Hour), Length: 10 * time.Hour, Observed: 10 * time.Hour}}
	return c, p
}

func TestCostPageLeadsWithTheFix(t *testing.T) {
	c, p := clusterWithTraffic()
	get(t, newHandler(c, p), root+"/cost", http.StatusOK).wantText(
		"cost $584 a month", "would save $146 a month",
		"Set the consumers' rack on orders checkout", "client.rack=orders", "500 ms",
		"To save a month $146.00", "The plan saves $146.00", "Remaining cost $438.00", "7,300.00 GiB × 0.02 USD = $146.00", "platform $438.00", "The other $438.00 a month", "Rackpulse Rackpulse's own requests",
		"14 h not observed", "Missing: 8 Mar 12:00 to 9 Mar 02:00 UTC")

	c.Groups[0].Members[0].Rack = "orders"
	fixed := get(t, newHandler(c, p), root+"/cost", http.StatusOK)
	fixed.wantText("No change is known")
	fixed.wantNoText("would save")
}

func TestCostPageAddsUpOverlappingSteps(t *testing.T) {
	c, p := clusterWithTraffic()
	c.Topics[0].BytesPerSecond = cluster.Infer(1000.0, cluster.Exact, "")
	c.Topics[0].Batching.Waste = insight.Waste{BytesPerSecond: cluster.Infer(500.0, cluster.Exact, "a prediction"), Share: 0.5}
	h := newHandler(c, p)
	get(t, h, root+"/cost", http.StatusOK).wantText("would save $365 a month", "To save a month $365.00", "The plan saves $365.00",
		"1 Batch the writes to orders platform", "14,600.00 GiB × 0.02 USD = $292.00", "2 Set the consumers' rack on orders", "3,650.00 GiB × 0.02 USD = $73.00")

	written := insight.Route{Kind: insight.Produce, Topic: "orders", FromZone: "b", ToZone: "b", Evidence: cluster.Inferred}
	p.traffic.Routes = append(p.traffic.Routes, insight.Traffic{Route: written, Volume: insight.Volume{Bytes: 150 << 30}})
	get(t, h, root+"/batching", http.StatusOK).wantText("$292")

	file := httptest.NewRecorder()
	h.ServeHTTP(file, httptest.NewRequest(http.MethodGet, root+"/cost?csv=savings-list", nil))
	for _, row := range []string{"1,Batch the writes to orders,batching,platform,,,orders,,14600,0.02,292,0,USD,inferred,", "2,Set the consumers' rack on orders,"} {
		if !strings.Contains(file.Body.String(), "\n"+row) {
			t.Errorf("no row starts with %q:\n%s", row, file.Body)
		}
	}
}

func TestCostPageCountsTheLowEndWhereNoZoneIsKnown(t *testing.T) {
	for low, want := range map[int64][]string{
		50 << 30: {"would save at least $73.00 a month", "To save a month ≥ $73.00", "The plan saves $73.00", "It may also save $73.00"},
		0:        {"may save about $146 a month", "To save a month ≈ $146.00", "This saving is not certain"},
	} {
		c, p := clusterWithTraffic()
		fetch := &p.traffic.Routes[0]
		fetch.ToZone, fetch.Evidence, fetch.CrossZoneLow = "", cluster.Unknown, low
		get(t, newHandler(c, p), root+"/cost", http.StatusOK).wantText(append(want, "assumed to run in one of the brokers' zones")...)
	}
}

func TestCostOfOneTeam(t *testing.T) {
	page := get(t, newHandler(clusterWithTraffic()), root+"/cost?team=platform", http.StatusOK)
	page.wantText("cost $438 a month")
	page.wantNoText("Set the consumers' rack on")
}

func TestCostFollowsThePrice(t *testing.T) {
	c, p := clusterWithTraffic()
	c.Platform = cluster.Infer(cluster.MSK, cluster.Exact, "")
	azure, _ := pricing.Preset("azure")
	for price, phrases := range map[pricing.Price][]string{
		{}:                              {"cost $146 a month", "The price is assumed", "recognised as Amazon MSK", "Not billed at this price"},
		{PerGiB: 0.01, Currency: "EUR"}: {"cost €292 a month", "Price. 0.01 EUR for each GiB"},
		azure:                           {"free at this price", "400 GiB crossed zones"},
	} {
		opts := options(c, p)
		opts.Price = price
		get(t, web.New(opts), root+"/cost", http.StatusOK).wantText(phrases...)
	}
}

// improvedPast is a history in which all of the group's fetches crossed zones until a day ago.
type improvedPast struct{ *fakePast }

func (p improvedPast) Traffic(_ context.Context, _ string, r history.Range) (history.Traffic, error) {
	traffic, fetch := p.traffic, p.traffic.Routes[0]
	if r.To.Before(now) {
		fetch.CrossZone = fetch.Bytes
	}
	traffic.Range, traffic.Routes = r, []insight.Traffic{fetch}
	return traffic, nil
}

func TestCostShowsTheSavingThatWasAchieved(t *testing.T) {
	c, p := clusterWithTraffic()
	opts := options(c, p)
	opts.Past = improvedPast{p}
	get(t, web.New(opts), root+"/cost", http.StatusOK).wantText(
		"Savings achieved", "orders reads within its zone checkout since the previous range 100% crossed 67% crossed $1.00 (inferred) $73.00", "From placement −$1.00")
	get(t, web.New(opts), root+"/cost?csv=achieved-list", http.StatusOK).wantText( // the released columns come first
		"Group,Team,Crossed before,Crossed before evidence,Crossed since,Crossed since evidence,Saved in this range,Saved in this range evidence,A month,A month evidence,",
		"orders,checkout,1,inferred,0.66", "orders reads within its zone")
}
