package web_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// wastefulCluster has two topics that waste bytes. The bytes of "chatty" never leave
// their zone, and those of "orders" cross zones twice. Producer 7 writes one record a
// millisecond to "orders".
func wastefulCluster() (*insight.Cluster, *fakePast) {
	c, p := shopCluster("orders")
	run := insight.SampledRun{At: now, PerSecond: 1}
	for i := range int32(1000) {
		run.Batches = append(run.Batches, insight.SampledBatch{Producer: 7, Records: 1, Bytes: 161, Start: i, Timed: true})
	}
	orders := &c.Topics[0].Batching
	orders.Sample.Runs = []insight.SampledRun{run}
	orders.Records = insight.Distribution{{From: 1, To: 1, Share: 0.75}, {From: 2, To: 3, Share: 0.25}}
	orders.Waste.BytesPerSecond = cluster.Infer(1000*pricing.GiB/pricing.Month.Seconds(), cluster.Exact, "")

	chatty := c.Topics[0]
	chatty.Name = "chatty"
	chatty.Batching.Waste.BytesPerSecond.Value *= 10
	c.Topics = slices.Insert(c.Topics, 0, chatty)

	route := func(kind insight.TrafficKind, topic string, crossed int64) insight.Traffic {
		return insight.Traffic{
			Route:  insight.Route{Kind: kind, Topic: topic, Evidence: cluster.Inferred},
			Volume: insight.Volume{Bytes: max(crossed, 100), CrossZone: crossed, CrossZoneLow: crossed, CrossZoneHigh: crossed},
		}
	}
	p.traffic.Routes = []insight.Traffic{route(insight.Produce, "chatty", 0), route(insight.Produce, "orders", 0), route(insight.Replication, "orders", 200)}
	return c, p
}

func TestTopicsAreRankedByMoneyThenBytes(t *testing.T) {
	c, p := wastefulCluster()
	d := get(t, newHandler(c, p), root+"/batching", http.StatusOK)
	d.wantText("Wasted a month $40.00") // 1,000 GiB, twice, at 2 cents
	if got := d.firstColumn(); !slices.Equal(got, []string{"orders", "chatty"}) {
		t.Errorf("the order is %q", got)
	}

	p.err = errors.New("disk I/O error")
	d = get(t, newHandler(c, p), root+"/batching", http.StatusOK)
	d.wantText("Wasted a month unknown")
	if got := d.firstColumn(); !slices.Equal(got, []string{"chatty", "orders"}) {
		t.Errorf("without prices the order is %q", got)
	}
	get(t, newHandler(c, p), "/api/v1"+root+"/batching", http.StatusOK).wantText(`"cost_per_month":null`)
}

func TestWastedRowsAddUpToTheTotal(t *testing.T) {
	c, p := wastefulCluster()
	c.Topics[1].Batching.Problems = nil
	h := newHandler(c, p)
	get(t, h, root+"/batching", http.StatusOK).wantText("Wasted a month $0 ", "orders not counted could save $40.00")
	rows := get(t, h, root+"/batching?csv=list", http.StatusOK).csvRows()
	field := func(name string) string { return rows[2][slices.Index(rows[0], name)] }
	if field("Wasted a month") != "" || field("Could save a month") == "" {
		t.Errorf("the file has %q", rows)
	}
}

func TestALowerBoundOnBytesGivesALowerBoundOnMoney(t *testing.T) {
	c, p := wastefulCluster()
	c.Topics[1].Batching.Waste.BytesPerSecond.Bound = cluster.AtLeast
	get(t, newHandler(c, p), root+"/batching", http.StatusOK).wantText("Wasted a month ≥ $40.00", "orders ≥ $40.00")
	get(t, newHandler(c, p), "/api/v1"+root+"/batching", http.StatusOK).wantText(`"at_least":true`)
}

func TestUnknownWasteIsNotCalledNone(t *testing.T) {
	c, p := wastefulCluster()
	c.Topics[0].Batching.Waste.BytesPerSecond = cluster.Missing[float64]("needs times")
	get(t, newHandler(c, p), root+"/batching", http.StatusOK).wantText("In bytes ≥ ", "Wasted a month ≥ ")

	c.Topics[1].Batching.Waste = c.Topics[0].Batching.Waste
	get(t, newHandler(c, p), root+"/batching", http.StatusOK).wantText("In bytes unknown")
	get(t, newHandler(c, p), "/api/v1"+root+"/batching", http.StatusOK).wantText(`"topic_count":2,"bytes_per_second":null`)

	c.Topics[0].Batching.Problems, c.Topics[1].Batching.Problems = nil, nil
	get(t, newHandler(c, p), root+"/batching", http.StatusOK).wantText("No sampled topic can be judged yet")
	get(t, newHandler(c, p), link.Batching("shop", "orders"), http.StatusOK).wantText("Its waste is unknown: it needs times.")
}

func TestTopicBatchingLinksToItsProducers(t *testing.T) {
	h := newHandler(wastefulCluster())
	topic := get(t, h, get(t, h, root+"/batching", http.StatusOK).link("orders"), http.StatusOK)
	topic.wantText("orders: 1 record a batch", "No linger", "linger.ms=100", "2 – 3 25%", "40 sampled headers")
	get(t, h, topic.link("Producer 7"), http.StatusOK).wantText("Producer 7 in orders", "Batch size 161 B", "Idempotent 100%")
	get(t, h, link.ProducerBatching("shop", "orders", "8"), http.StatusNotFound).wantText("new id whenever it restarts")
}

func TestWhatIfFollowsTheURL(t *testing.T) {
	h, page := newHandler(wastefulCluster()), link.Batching("shop", "orders")
	d := get(t, h, page+"&linger_ms=500&batch_bytes=1100&codec=zstd", http.StatusOK)
	// Ten records of 100 bytes fill a batch, which saves 900 headers a second: 134 GiB a month.
	d.wantText("Records a batch 10 ", "linger.ms=500", "compression.type=zstd", "Saved on produce $0 ", "On replication $5.")

	for _, bad := range []string{"linger_ms=-1", "linger_ms=NaN", "linger_ms=60001", "batch_bytes=1.5", "codec=brotli"} {
		get(t, h, page+"&"+bad, http.StatusBadRequest).wantText("This must be")
		get(t, h, "/api/v1"+root+"/batching/what-if?name=orders&"+bad, http.StatusBadRequest).wantText("but must be")
	}
}

func TestWhatIfRefusesABatchThatTheTopicWould(t *testing.T) {
	c, p := wastefulCluster()
	c.Topics[1].Config = cluster.Some(cluster.TopicConfig{MaxMessageBytes: 1048588})
	h, page := newHandler(c, p), link.Batching("shop", "orders")
	get(t, h, page+"&batch_bytes=1048588", http.StatusOK).wantText("batch.size=1048588")
	get(t, h, "/api/v1"+root+"/batching/what-if?name=orders&batch_bytes=8000000", http.StatusBadRequest).wantText("max.message.bytes")

	d := get(t, h, page+"&linger_ms=37&batch_bytes=8000000", http.StatusBadRequest)
	d.wantText("orders: 1 record a batch", "batch.size This must be a whole number from 1 to 1048588, as the topic refuses")
	for _, typed := range []string{`value="37"`, `value="8000000" aria-invalid`} {
		if !strings.Contains(d.Body.String(), typed) {
			t.Errorf("the form lost %s", typed)
		}
	}
}

func TestASavingTooSmallToAdviseIsStillListed(t *testing.T) {
	c, p := wastefulCluster()
	c.Topics[0].Batching.Problems, c.Topics[1].Batching.Problems = nil, nil
	get(t, newHandler(c, p), root+"/batching?q=orders", http.StatusOK).wantText("orders not counted could save $40.00")
}
