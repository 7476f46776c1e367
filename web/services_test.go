package web_test

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
)

// clusterWithServices runs shopCluster(name)'s slow poller and producer as payments/billing, and its
// healthy group as back/till. Only Kubernetes names their teams.
func clusterWithServices(name string) (*insight.Cluster, *fakePast) {
	c, p := shopCluster(name)
	k := &cluster.Kubernetes{At: c.At, Nodes: []*cluster.Node{{Name: "node-1", Zone: "eu-west-1a"}}}
	addPod := func(namespace, workload, pod, address string) *cluster.Pod {
		k.Pods = append(k.Pods, &cluster.Pod{
			Namespace: namespace, Name: pod, UID: pod, Workload: cluster.WorkloadID{Namespace: namespace, Name: workload, Kind: "Deployment"},
			Node: "node-1", Addresses: []netip.Addr{netip.MustParseAddr(address)}, Images: []string{"registry.test/" + workload + ":2.4.1", name},
			Started: now.Add(-time.Hour),
		})
		return k.Pods[len(k.Pods)-1]
	}
	run := func(g *insight.Group, pod *cluster.Pod) {
		m := &g.Members[0]
		m.Labels = cluster.Labels{Pod: pod.Name, Namespace: pod.Namespace, Workload: pod.Workload.Name, Node: pod.Node}
		m.Location = cluster.Location{Namespace: pod.Namespace, Pod: pod.Name, UID: pod.UID, Workload: pod.Workload, Node: pod.Node}
		g.Team, g.Service = pod.Namespace, attribution.Service{Namespace: pod.Namespace, Name: pod.Workload.Name}
	}
	slow := c.Group(name)
	run(slow, addPod("payments", "billing", "billing-7d9f", "10.1.0.1"))
	run(c.Group("steady"), addPod("back", "till", "till-1", "10.1.0.2"))
	crashing := addPod("payments", "billing", "billing-x2k4", "10.1.0.3")
	crashing.CrashLooping, crashing.Restarts = true, 5
	crashing.LastExit = cluster.Some(cluster.ContainerExit{Reason: "OOMKilled", Code: 137, At: now.Add(-time.Minute)})
	addPod("payments", "website", "website-1", "10.1.0.4")
	k.Workloads = []*cluster.Workload{{WorkloadID: crashing.Workload, Replicas: cluster.Some(2)}}
	k.Index()

	c.Kubernetes, c.FoundTeams = cluster.KubernetesClusters{k}, []string{"back", "payments"}
	c.Topics[0].Team, c.Topics[0].Service = slow.Team, slow.Service
	c.Owners = map[insight.ProducerKey]attribution.Owner{insight.KeyOf(&c.Producers[0]): {Team: slow.Team, Service: slow.Service}}
	p.members[0].Labels = cluster.Labels{Pod: "billing-gone", Namespace: "payments", Workload: "billing", Node: "node-9"}
	return c, p
}

var billingPage = link.Service("shop", "payments/billing")

func TestServicesAreListedWorstFirst(t *testing.T) {
	c, p := clusterWithServices("orders")
	c.Services = attribution.Services{{Name: "mainframe"}}
	h := newHandler(c, p)
	d := get(t, h, root+"/services", http.StatusOK)
	d.wantText("1 of 3 services needs attention")
	if got, want := d.firstColumn(), []string{"billing payments", "till back", "mainframe"}; !slices.Equal(got, want) {
		t.Errorf("the services are %q, want %q", got, want)
	}
	get(t, h, d.link("mainframe"), http.StatusOK).wantText("mainframe: No consumer group", "No traffic of this service")
	if got := get(t, h, root+"/services?team=back", http.StatusOK).firstColumn(); !slices.Equal(got, []string{"till back"}) {
		t.Errorf("the team's services are %q", got)
	}
	get(t, newHandler(shopCluster("orders")), root+"/services", http.StatusOK).wantText("No service is known", "--kubeconfig", "services: - name: billing")
}

func TestAServicesPage(t *testing.T) {
	c, p := clusterWithServices("orders")
	p.traffic.Routes = append(p.traffic.Routes, p.traffic.Routes[0])
	p.traffic.Routes[1].Group = "steady"
	d := get(t, newHandler(c, p), billingPage, http.StatusOK)
	d.wantText("billing: 1 of 1 group needs attention", "Pods: 1 crash looping, 1 running.", "Kind Deployment Desired pods 2",
		"billing-x2k4 10.1.0.3 Crash looping OOMKilled (exit 137) 60 s ago 5 0 node-1 eu-west-1a billing:2.4.1",
		"billing-7d9f 10.1.0.1 Running 0 1 node-1", "281 s of 300 s", "orders Reads and writes", "cost $146 a month", "orders left.")
	d.wantNoText("website")
	d.wantNoText("till")
	if q := p.eventQuery; !slices.Equal(q.Groups, []string{"orders"}) || !slices.Contains(q.Topics, "orders") {
		t.Errorf("the changes are those of %+v", q)
	}

	p.err = errors.New("the disk is gone")
	get(t, newHandler(c, p), billingPage, http.StatusOK).wantText("billing-7d9f", "Cross-zone cost Unknown: history cannot be read.")
}

func TestAServiceSeesItsOwnPartOfThePlan(t *testing.T) {
	c, p := clusterWithServices("orders")
	p.traffic.Routes[0].Kind, p.traffic.Routes[0].Cause = insight.Fetch, insight.NoClientRack
	p.traffic.Routes = append(p.traffic.Routes, p.traffic.Routes[0])
	p.traffic.Routes[1].Group = "steady"
	h := newHandler(c, p)
	get(t, h, root+"/cost", http.StatusOK).wantText("would save $292 a month", "rack on steady")
	d := get(t, h, billingPage, http.StatusOK)
	d.wantText("would save $146 a month", "rack on orders")
	d.wantNoText("steady")
}

func TestAFailingPodShowsThoughItsGroupIsHealthy(t *testing.T) {
	c, p := clusterWithServices("orders")
	k, till := c.Kubernetes[0], link.Service("shop", "back/till")
	get(t, newHandler(c, p), till, http.StatusOK).wantText("till: No group needs attention")
	k.Pods[0].Waiting = "ContainerCreating"
	get(t, newHandler(c, p), till, http.StatusOK).wantText("till: No group needs attention", "Pods: 1 pending.")
	k.Pods[0].Waiting = "ImagePullBackOff"
	get(t, newHandler(c, p), till, http.StatusOK).wantText("till: 1 pod is failing", "Cannot start ImagePullBackOff", "kubectl -n back describe pod/till-1")
	k.Nodes[0].NotReady = now
	get(t, newHandler(c, p), till, http.StatusOK).wantText("till: 1 pod is failing", "Node not ready")
	get(t, newHandler(c, p), root+"/services", http.StatusOK).wantText("1 of 2 services needs attention", "1 pod failing", "1 other service has a failing pod, but no group in trouble")
	k.At = c.At.Add(-time.Minute)
	get(t, newHandler(c, p), till, http.StatusOK).wantText("Pods: 1 unknown.")
	get(t, newHandler(c, p), "/api/v1"+till, http.StatusOK).wantText(`"pod_count":null,"failing_pod_count":null,"restart_count":null`)
}

func TestAServiceIsFoundWithoutItsNamespaceWhereUnique(t *testing.T) {
	c, p := clusterWithServices("orders")
	for _, base := range []string{root, "/api/v1" + root} {
		c.Group("steady").Service.Name = "till"
		get(t, newHandler(c, p), base+"/service?name=billing", http.StatusOK).wantText("billing-7d9f")
		get(t, newHandler(c, p), base+"/service?name=back/billing", http.StatusNotFound)
		get(t, newHandler(c, p), base+"/service", http.StatusBadRequest)
		c.Group("steady").Service.Name = "billing"
		get(t, newHandler(c, p), base+"/service?name=billing", http.StatusBadRequest).wantText("one of back/billing, payments/billing")
	}
}

func TestPagesLeadToTheService(t *testing.T) {
	h := newHandler(clusterWithServices("orders"))
	for _, path := range []string{
		root + "/groups", root + "/cost", link.Team("shop", "payments"), root + "/search?q=billing-x2k4", root + "/search?q=payments/billing",
		link.Group("shop", "orders"), link.Topic("shop", "orders"), link.Producer("shop", "orders", "orders"),
	} {
		if !strings.Contains(get(t, h, path, http.StatusOK).Body.String(), `href="`+billingPage) {
			t.Errorf("%s does not link to the service", path)
		}
	}
}

func TestHostileNamesAreEscapedOnAServicesPage(t *testing.T) {
	want := slices.Sorted(slices.Values(outline(get(t, newHandler(clusterWithServices("orders")), billingPage, http.StatusOK))))
	for name, shown := range hostile {
		d := get(t, newHandler(clusterWithServices(name)), billingPage, http.StatusOK)
		d.wantText(shown)
		if !slices.Equal(slices.Sorted(slices.Values(outline(d))), want) {
			t.Errorf("%q changes the markup", name)
		}
	}
}

func TestMembersAreNamedByTheirPods(t *testing.T) {
	c, p := clusterWithServices("orders")
	group := func() *document { return get(t, newHandler(c, p), link.Group("shop", "orders"), http.StatusOK) }
	heatRows := func() string { return textOf(find(group().root, ".charts")[0]) }
	group().wantText("member billing-7d9f holds 100%", "orders-0 billing-7d9f", "billing-gone orders-old orders billing payments node-9")
	get(t, newHandler(c, p), root+"/polls", http.StatusOK).wantText("billing-7d9f")
	if !strings.Contains(heatRows(), "billing-7d9f") {
		t.Errorf("the chart does not name the pod: %s", heatRows())
	}
	p.members[0].Name = "orders" // an earlier pod had the same client id and address
	if strings.Contains(heatRows(), "billing-") {
		t.Errorf("the chart gives one pod the history of two: %s", heatRows())
	}

	group().wantText("Joined payments/billing-7d9f")
	c.Group("orders").Members[0].Since = now // it took over the name after that rebalance
	group().wantText("Joined orders")
}

func TestSearchLeadsToAPodThatIsNoMember(t *testing.T) {
	h := newHandler(clusterWithServices("orders"))
	pods := textOf(find(get(t, h, get(t, h, root+"/search?q=10.1.0.3", http.StatusOK).link("billing-x2k4"), http.StatusOK).root, "tbody")[1])
	if !strings.HasPrefix(pods, "billing-x2k4") || strings.Contains(pods, "billing-7d9f") {
		t.Errorf("the pods shown are %s", pods)
	}
}

func TestSearchLeadsToWhenAPastPodLeft(t *testing.T) {
	c, p := clusterWithServices("orders")
	p.members[0].Ended = now.Add(-48 * time.Hour)
	p.members = []history.Membership{p.members[0], p.members[0]}
	d := get(t, newHandler(c, p), root+"/search?q=billing-gone", http.StatusOK)
	d.wantText("1 result", "Past member", "node-9")
	if got, want := d.link("billing-gone"), link.Group("shop", "orders")+"&from=2026-03-07T11%3A30%3A00Z&to=2026-03-07T12%3A30%3A00Z"; got != want {
		t.Errorf("it leads to %s, want %s", got, want)
	}
}

func TestTeamsFromKubernetesWorkLikeConfiguredOnes(t *testing.T) {
	h := newHandler(clusterWithServices("orders"))
	teams := get(t, h, root+"/teams", http.StatusOK)
	if got, want := teams.firstColumn(), []string{"payments", "back", "unattributed"}; !slices.Equal(got, want) {
		t.Errorf("the teams are %q, want %q", got, want)
	}
	get(t, h, teams.link("payments"), http.StatusOK).wantText("payments: 1 of 1 group needs attention", "$146 a month", "Teams")
	get(t, h, root+"/findings/open1/summary.md", http.StatusOK).wantText("- Team: `payments`")
	get(t, h, root+"/triage?team=payments", http.StatusOK).wantText("1 finding is open")
	get(t, h, root+"/triage?team=back", http.StatusOK).wantText("No finding is open")
	for _, path := range []string{"/timeline", "/groups", "/heartbeats", "/polls", "/cost", "/batching", "/producers", "/topics"} {
		get(t, h, root+path+"?team=Payments", http.StatusOK).wantText("orders")
		get(t, h, root+path+"?team=back", http.StatusOK).wantNoText("orders")
	}
	for _, path := range []string{"/groups", "/topics", "/producers", "/findings", "/events", "/cost", "/batching", "/departures"} {
		get(t, h, "/api/v1"+root+path+"?team=payments", http.StatusOK).wantText(`"orders"`)
		get(t, h, "/api/v1"+root+path+"?team=back", http.StatusOK).wantNoText(`"orders"`)
	}
}

func TestATeamThatOwnsNothingNowKeepsItsCost(t *testing.T) {
	c, p := clusterWithServices("orders")
	c.Teams = attribution.Teams{{Name: "ops", FormerNames: []string{"sre"}}}
	p.traffic.Routes[0].Team = "gone"
	for _, h := range []http.Handler{newHandler(c, p), newHandler(&insight.Cluster{Name: "shop", Teams: c.Teams}, p)} { // as before the first collection
		get(t, h, get(t, h, root+"/cost", http.StatusOK).link("gone"), http.StatusOK).wantText("$146 a month")
		get(t, h, root+"?team=gone", http.StatusOK)
		get(t, h, "/api/v1"+root+"/cost?team=Gone", http.StatusOK).wantText(`"orders"`)
		get(t, h, "/api/v1"+root+"/cost?team=sre", http.StatusOK).wantNoText(`"orders"`)
		get(t, h, root+"/cost?team=gon", http.StatusBadRequest)
		get(t, h, "/api/v1"+root+"/cost?team=gon", http.StatusBadRequest)
	}
}
