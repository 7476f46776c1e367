package api_test

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestCostCutsAndSavings(t *testing.T) {
	crossing := func(kind insight.TrafficKind, group string, gib int64) insight.Traffic {
		return insight.Traffic{
			Route:  insight.Route{Kind: kind, Group: group, Topic: "orders", FromZone: "az1", ToZone: "az2", Evidence: cluster.Inferred},
			Volume: insight.Volume{Bytes: gib << 30, CrossZone: gib << 30},
		}
	}
	b := newBackend()
	b.clusters[0].Teams = attribution.Teams{{Name: "payments", Groups: []string{"billing"}}}
	b.traffic = history.Traffic{
		Range: history.Range{From: now.Add(-3 * time.Hour), To: now}, Observed: time.Hour,
		Routes:  []insight.Traffic{crossing(insight.Fetch, "billing", 100), crossing(insight.Replay, "billing", 50), crossing(insight.Produce, "", 25)},
		Buckets: []history.TrafficBucket{{Start: now.Add(-time.Hour), Length: time.Hour, Observed: time.Hour, Volume: insight.Volume{CrossZone: 175 << 30}}},
	}
	b.traffic.Routes[0].Cause = insight.NoSelector
	b.traffic.Routes[0].Service = attribution.Service{Namespace: "shop", Name: "billing-api"}

	b.get(t, "/clusters/prod/cost").want(`
		price.preset "aws"
		price.direction "both-ends"
		unobserved_seconds 7200
		gaps [{"from":"2026-03-01T09:00:00Z","to":"2026-03-01T11:00:00Z"}]
		sum.cost_cents 350
		evidence_shares.inferred 1
		total 1
		groups.0.team "payments"
		groups.0.cost 3
		no_group.cost_cents 50
		topics.0.cost_cents 350
		teams.1.name "unattributed"
		services.0.name "billing-api"
		services.0.namespace "shop"
		services.0.cost_cents 200
		services.1.name "unattributed"
		services.1.namespace null
		services.1.cost_cents 150
		kinds.1.name "replay"
		avoidable.cost_cents 200
		trend.0.cost 3.5
		saving_per_month_cents 146000
		savings.0.link "no-replica-selector"
		savings.0.groups ["billing"]
		savings.0.advice.0.settings.0.name "replica.selector.class"
		plan.0.kind "replica-selector"
		plan.0.saving_per_month_cents 146000
		plan.0.formula "73,000.00 GiB × 0.02 USD = $1,460.00"
		plan.0.steps.0.snippets.0.text "replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector"
		avoidable.cost_per_month_cents 146000
		achieved []
		change.total_cents 0`)
	b.get(t, "/clusters/prod/cost?team=payments").want("team \"payments\"\nsum.cost_cents 300\ntrend.0.cost 3\nsavings_total 1")
	b.get(t, "/clusters/prod/cost?team=unattributed").want("sum.cost_cents 50\ngroups []\nsavings []")

	// Compression leaves a tenth of the topic, and so comes first in the plan. It is not one of savings[].
	orders := insight.Topic{Topic: cluster.Topic{Name: "orders"}, BytesPerSecond: cluster.Infer(1000.0, cluster.Exact, "")}
	orders.Batching.Problems = []insight.BatchProblem{{Cause: insight.NoCompression}}
	orders.Batching.Waste = insight.Waste{BytesPerSecond: cluster.Infer(900.0, cluster.Exact, ""), Share: 0.9}
	b.clusters[0].Topics = []insight.Topic{orders}
	b.get(t, "/clusters/prod/cost").want(`
		plan.0.kind "compression"
		plan.1.saving_per_month_cents 14600
		savings_total 1
		savings.0.link "no-replica-selector"
		savings.0.saving_per_month_cents 146000`)

	b.traffic = history.Traffic{}
	b.get(t, "/clusters/prod/cost").want("sum.cost_cents null\nsaving_per_month_cents null\nevidence_shares.unknown null\nchange null")
}
