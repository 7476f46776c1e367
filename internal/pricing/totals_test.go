package pricing_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

func TestRunningTotalsOnlyGrowUntilTheGroupIsDeleted(t *testing.T) {
	const gib = pricing.GiB
	volume := insight.Volume{Bytes: 3 * gib, CrossZone: 2 * gib}
	c := &insight.Cluster{Groups: []insight.Group{{Name: "billing"}, {Name: "unsized"}}, Traffic: []insight.Traffic{
		{Route: insight.Route{Kind: insight.Fetch, Group: "billing", Topic: "a", Team: "Pay"}, Volume: volume},
		{Route: insight.Route{Kind: insight.Fetch, Group: "billing", Topic: "b", Team: "Pay"}, Volume: volume},
		{Route: insight.Route{Kind: insight.Fetch, Group: "unsized"}, Volume: insight.Volume{Unsized: 5}},
		{Route: insight.Route{Kind: insight.Replication, Topic: "a", Team: "Pay"}, Volume: volume},
	}}
	fetch := insight.Spend{
		Account: insight.Account{Kind: insight.Fetch, Group: "billing", Team: "Pay", Currency: "USD"}, Bytes: 12 * gib, CrossZone: 8 * gib, Cost: 4*1 + 4*0.5,
	}
	replication := insight.Spend{
		Account: insight.Account{Kind: insight.Replication, Team: "Pay", Currency: "USD"}, Bytes: 6 * gib, CrossZone: 4 * gib, Cost: 2,
	}
	byKind := cmpopts.SortSlices(func(a, b insight.Spend) bool { return a.Kind < b.Kind })

	var r pricing.RunningTotals
	r.Add(c, pricing.Price{PerGiB: 1, Currency: "USD"})
	cheaper := pricing.Price{PerGiB: 0.5, Currency: "USD", FreeReplication: true}
	if diff := cmp.Diff([]insight.Spend{fetch, replication}, r.Add(c, cheaper), byKind); diff != "" {
		t.Errorf("after a new price (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]insight.Spend{replication}, r.Add(&insight.Cluster{}, cheaper)); diff != "" {
		t.Errorf("after the group has gone (-want +got):\n%s", diff)
	}
}
