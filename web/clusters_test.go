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

func smallCluster(name string) *insight.Cluster {
	return &insight.Cluster{
		Name: name, At: now, Interval: 10 * time.Second, Groups: []insight.Group{healthyGroup("steady", 0)},
		Brokers: []insight.Broker{{Broker: cluster.Broker{ID: 1, Rack: "a"}}, {Broker: cluster.Broker{ID: 2, Rack: "b"}}},
	}
}

func handlerOfClusters(clusters ...*insight.Cluster) http.Handler {
	opts := options(shopCluster("orders"))
	opts.Present = fakePresent(clusters)
	return web.New(opts)
}

func TestClusterListSaysWhichNeedAttention(t *testing.T) {
	troubled, _ := shopCluster("orders")
	degraded, unsaved, lost := smallCluster("degraded"), smallCluster("unsaved"), smallCluster("lost")
	degraded.Brokers[1].Failure = "gone"
	unsaved.StoreFailure = "the disk is full"
	lost.Outage = &insight.Outage{Since: now, Cause: "the password is wrong"}
	lost.Findings = []insight.Finding{{ID: "old", Title: "from-before-the-outage"}}
	h := handlerOfClusters(smallCluster("healthy"), &insight.Cluster{Name: "new"}, unsaved, degraded, lost, troubled)

	d := get(t, h, "/", http.StatusOK)
	d.wantText("4 of 6 clusters need attention", "Begin with lost", "the password is wrong", "1 of 2 brokers is down", "the disk is full", "Open findings")
	d.wantNoText("from-before-the-outage")
	order := slices.DeleteFunc(d.firstColumn(), func(name string) bool { return name == "shop" })
	if want := []string{"lost", "degraded", "unsaved", "new", "healthy"}; !slices.Equal(order[:len(want)], want) {
		t.Errorf("the order is %v, want %v", order, want)
	}
	if to := d.link(troubled.Findings[0].Title); to != root+"/findings/"+troubled.Findings[0].ID {
		t.Errorf("the finding leads to %s", to)
	}
	get(t, h, "/?sort=nothing", http.StatusBadRequest)

	get(t, h, "/api/v1/clusters", http.StatusOK).wantText(
		`"state":"good","needs_attention":false`,
		`"state":"critical","needs_attention":true,"summary":"1 of 2 brokers is down","detail":null,"group_count":1,"troubled_group_count":0,"broker_count":2,"down_broker_count":1`,
		`"detail":"the password is wrong","group_count":null,"troubled_group_count":null,"broker_count":null,"down_broker_count":null,"open_finding_count":null`)
}

func TestClusterListIsGreenOnlyWhenAllAreKnown(t *testing.T) {
	get(t, handlerOfClusters(smallCluster("a"), smallCluster("b")), "/", http.StatusOK).wantText("No cluster needs attention")
	get(t, handlerOfClusters(smallCluster("a"), &insight.Cluster{Name: "b"}), "/", http.StatusOK).wantText("1 of 2 clusters is missing some data")
}

func TestClusterMenuKeepsTheSection(t *testing.T) {
	d := get(t, handlerOfClusters(smallCluster("east"), smallCluster("west")), "/clusters/east/group?name=steady", http.StatusOK)
	var got []string
	for _, a := range find(find(d.root, ".picker")[0], "a") {
		got = append(got, attr(a, "href"))
	}
	if want := []string{"/", "/clusters/east/groups", "/clusters/west/groups"}; !slices.Equal(got, want) {
		t.Errorf("the menu leads to %q, want %q", got, want)
	}
}
