package pricing_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

func TestASavedByteIsSavedOnEveryCrossing(t *testing.T) {
	traffic := func(kind insight.TrafficKind, e cluster.Evidence, bytes, low, crossed, high int64) insight.Traffic {
		return insight.Traffic{
			Route:  insight.Route{Kind: kind, Topic: "orders", Evidence: e},
			Volume: insight.Volume{Bytes: bytes, CrossZoneLow: low, CrossZone: crossed, CrossZoneHigh: high},
		}
	}
	routes := []insight.Traffic{
		traffic(insight.Produce, cluster.Unknown, 300, 0, 200, 300),
		traffic(insight.Replication, cluster.Inferred, 600, 600, 600, 600),
		traffic(insight.Fetch, cluster.Measured, 900, 150, 150, 150),
		traffic(insight.Replay, cluster.Measured, 9000, 9000, 9000, 9000),
	}
	gibAMonth := pricing.GiB / pricing.Month.Seconds()
	saved := insight.Range{Low: -300 * gibAMonth, Expected: 300 * gibAMonth, High: 600 * gibAMonth}
	worth := func(e cluster.Evidence, low, expected, high float64) pricing.Worth {
		return pricing.Worth{Range: insight.Range{Low: low, Expected: expected, High: high}, Evidence: e}
	}

	price := pricing.Price{PerGiB: 0.02}
	want := cluster.Some(pricing.Gain{
		Total:       worth(cluster.Unknown, -21, 19, 42),
		Produce:     worth(cluster.Unknown, -6, 4, 12),
		Replication: worth(cluster.Inferred, -12, 12, 24),
		Fetch:       worth(cluster.Inferred, -3, 3, 6),
	})
	if diff := cmp.Diff(want, price.Tariffs(routes)["orders"].Gain(saved), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Error(diff)
	}
	if got := price.Tariffs(routes)["unseen"].Gain(saved); got.Known {
		t.Errorf("a topic with no traffic gains %+v", got)
	}
	price.FreeReplication = true
	if got := price.Tariffs(routes)["orders"].Gain(saved).Value.Replication; got.High != 0 {
		t.Errorf("free replication gains %+v", got)
	}
}
