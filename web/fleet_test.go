package web_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web"
)

func calmCluster(name string) *insight.Cluster {
	return &insight.Cluster{
		Name: name, At: now, Interval: 10 * time.Second, Groups: []insight.Group{healthyGroup("steady", 0)},
		Brokers: []insight.Broker{{Broker: cluster.Broker{ID: 1, Rack: "a"}}, {Broker: cluster.Broker{ID: 2, Rack: "b"}}},
	}
}

func fleetSite(clusters ...*insight.Cluster) http.Handler {
	opts := options(shop("orders"))
	opts.Present = present(clusters)
	return web.New(opts)
}

func TestTheFleetSaysWhichClusterNeedsSomeone(t *testing.T) {
	troubled, _ := shop("orders")
	limping, unsaved, lost := calmCluster("limping"), calmCluster("unsaved"), calmCluster("lost")
	limping.Brokers[1].Failure = "gone"
	unsaved.StoreFailure = "the disk is full"
	lost.Outage = &insight.Outage{Since: now, Cause: "the password is wrong"}
	lost.Findings = []insight.Finding{{ID: "old", Title: "from-before-the-outage"}}
	h := fleetSite(calmCluster("calm"), &insight.Cluster{Name: "new"}, unsaved, limping, lost, troubled)

	d := get(t, h, "/", http.StatusOK)
	d.says("4 of 6 clusters need attention", "Begin with lost", "the password is wrong", "1 of 2 brokers is down", "the disk is full", "Open findings")
	d.omits("from-before-the-outage")
	order := slices.DeleteFunc(d.firstColumn(), func(name string) bool { return name == "shop" })
	if want := []string{"lost", "limping", "unsaved", "new", "calm"}; !slices.Equal(order[:len(want)], want) {
		t.Errorf("the order is %v, want %v", order, want)
	}
	if to := d.link(troubled.Findings[0].Title); to != root+"/findings/"+troubled.Findings[0].ID {
		t.Errorf("the finding leads to %s", to)
	}
	get(t, h, "/?sort=nothing", http.StatusBadRequest)

	get(t, h, "/api/v1/clusters", http.StatusOK).says(
		`"state":"good","needs_attention":false`,
		`"state":"critical","needs_attention":true,"summary":"1 of 2 brokers is down","detail":null,"group_count":1,"troubled_group_count":0,"broker_count":2,"down_broker_count":1`,
		`"detail":"the password is wrong","group_count":null,"troubled_group_count":null,"broker_count":null,"down_broker_count":null,"open_finding_count":null`)
}

func TestTheFleetIsGreenOnlyWhenAllOfItIsKnown(t *testing.T) {
	get(t, fleetSite(calmCluster("a"), calmCluster("b")), "/", http.StatusOK).says("No cluster needs attention")
	get(t, fleetSite(calmCluster("a"), &insight.Cluster{Name: "b"}), "/", http.StatusOK).says("1 of 2 clusters is not fully known")
}

func TestAPageLeadsToItsSectionInAnotherCluster(t *testing.T) {
	d := get(t, fleetSite(calmCluster("east"), calmCluster("west")), "/clusters/east/group?name=steady", http.StatusOK)
	var got []string
	for _, a := range find(find(d.root, ".picker")[0], "a") {
		got = append(got, attr(a, "href"))
	}
	if want := []string{"/", "/clusters/east/groups", "/clusters/west/groups"}; !slices.Equal(got, want) {
		t.Errorf("the menu leads to %q, want %q", got, want)
	}
}
