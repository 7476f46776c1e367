package kubernetes

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/fakekube"
)

func shop() []fakekube.Object {
	return []fakekube.Object{
		&corev1.Namespace{ObjectMeta: named("", "pay", "owner", "payments")},
		&corev1.Node{
			ObjectMeta: named("", "node-1", "topology.kubernetes.io/zone", "us-east-1a", "topology.k8s.aws/zone-id", "use1-az1"),
			Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Address: "10.1.0.1"}, {Address: "node-1"}, {Address: "2001:db8::1"}}},
		},
		&appsv1.Deployment{ObjectMeta: named("pay", "billing"), Spec: appsv1.DeploymentSpec{Replicas: new(int32(3))}},
		&appsv1.ReplicaSet{ObjectMeta: ownedBy("Deployment", "billing", named("pay", "billing-7d9f"))},
		&appsv1.ReplicaSet{ObjectMeta: ownedBy("Rollout", "canary", named("pay", "canary-5c"))},
		&batchv1.CronJob{ObjectMeta: named("pay", "nightly"), Spec: batchv1.CronJobSpec{Schedule: "0 3 * * *", TimeZone: new("Europe/Oslo")}},
		&batchv1.Job{ObjectMeta: ownedBy("CronJob", "nightly", named("pay", "nightly-29"))},
		&batchv1.Job{ObjectMeta: named("pay", "once")},
		runningPod(ownedBy("ReplicaSet", "billing-7d9f", named("pay", "billing-7d9f-a", "pod-template-hash", "7d9f")), "10.0.0.1"),
		runningPod(ownedBy("ReplicaSet", "canary-5c", named("pay", "canary-5c-a", "rollouts-pod-template-hash", "5c")), "10.0.0.2"),
		runningPod(ownedBy("Job", "nightly-29", named("pay", "nightly-29-a", "owner", "finance")), "10.0.0.3"),
		runningPod(ownedBy("Job", "once", named("pay", "once-a", "owner", "finance", "team", "audit")), "10.0.0.4"),
		runningPod(ownedBy("DaemonSet", "logs", named(fakekube.Namespace, "logs-a")), "10.0.0.5"),
		runningPod(named("tools", "bare"), "2001:db8::6"),
	}
}

// owners returns "KIND/WORKLOAD TEAM" by the pod's name.
func owners(k *cluster.Kubernetes) map[string]string {
	all := map[string]string{}
	for _, p := range k.Pods {
		all[p.Name] = p.Workload.Kind + "/" + p.Workload.Name + " " + p.Team
	}
	return all
}

func expect(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not say %q", text, part)
		}
	}
}

func TestPodsGetTheirWorkloadsAndTeams(t *testing.T) {
	source := startSource(t, startServer(t, shop()...), Config{})
	k, status := await(t, source, "the lists", inState(cluster.SourceOK))
	expect(t, map[string]string{
		"billing-7d9f-a": "Deployment/billing payments", "canary-5c-a": "Rollout/canary payments", "nightly-29-a": "CronJob/nightly finance",
		"once-a": "Job/once audit", "logs-a": "DaemonSet/logs ", "bare": "/ ",
	}, owners(k))
	expect(t, []*cluster.Node{{
		Name: "node-1", Zone: "us-east-1a", ZoneID: "use1-az1", Addresses: []netip.Addr{netip.MustParseAddr("10.1.0.1"), netip.MustParseAddr("2001:db8::1")},
	}}, k.Nodes)
	expect(t, []*cluster.Workload{
		{WorkloadID: cluster.WorkloadID{Namespace: "pay", Name: "billing", Kind: "Deployment"}, Replicas: cluster.Some(3)},
		{WorkloadID: cluster.WorkloadID{Namespace: "pay", Name: "nightly", Kind: "CronJob"}, Schedule: "0 3 * * *", TimeZone: "Europe/Oslo"},
	}, k.Workloads)
	expect(t, "bare", k.PodsByAddress[netip.MustParseAddr("2001:db8::6")][0].Name)
	expect(t, "Watching 6 pods and 1 node.", status.Detail)
}

func TestAChangeLeavesEarlierViewsAlone(t *testing.T) {
	server := startServer(t, shop()...)
	source := startSource(t, server, Config{})
	before, _ := await(t, source, "the lists", listedOnce)

	server.Set(&corev1.Namespace{ObjectMeta: named("", "pay", "team", "money")})
	server.Delete(runningPod(named("tools", "bare"), ""))
	server.Set(runningPod(named("tools", "bare"), "10.0.0.9"))
	after, _ := await(t, source, "the changes", func(k *cluster.Kubernetes, _ cluster.SourceStatus) bool {
		return len(k.Pods) == 7 && k.Pods[0].Team == "money"
	})
	expect(t, "payments", before.Pods[0].Team)
	old := before.PodsNamed("tools", "bare")[0]
	if gone := after.Pod(cluster.Location{Namespace: "tools", Pod: "bare", UID: old.UID}); !old.Ended.IsZero() || gone.Ended.IsZero() {
		t.Errorf("the deleted pod ended at %v in the earlier view and at %v in the later", old.Ended, gone.Ended)
	}
	if before.PodsNamed(fakekube.Namespace, "logs-a")[0] != after.PodsNamed(fakekube.Namespace, "logs-a")[0] {
		t.Error("the views do not share a pod that has not changed")
	}
	source.clusters[0].forget(time.Now().Add(cluster.KubernetesHistory + time.Second))
	later, _ := source.clusters[0].read(time.Now())
	expect(t, 6, len(later.Pods))
}

func TestEveryPageIsListed(t *testing.T) {
	server := startServer(t)
	for i := range 2*pageSize + 1 {
		server.Set(runningPod(named("pay", fmt.Sprint("pod-", i)), "10.0.0.1"))
	}
	k, _ := await(t, startSource(t, server, Config{}), "the lists", listedOnce)
	expect(t, 2*pageSize+1, len(k.Pods))
}

func TestNoPodIsShownBeforeItsTeamAndOwnerAreKnown(t *testing.T) {
	for _, resource := range []string{"namespaces", "jobs"} {
		t.Run(resource, func(t *testing.T) {
			server := startServer(t, shop()...)
			server.Refuse(refusing(http.StatusServiceUnavailable, resource))
			source := startSource(t, server, Config{})
			source.Await(t.Context())
			if k, _ := await(t, source, "the failure", inState(cluster.SourceFailed)); !k.At.IsZero() || len(k.Pods) > 0 {
				t.Errorf("got %d pods as of %v", len(k.Pods), k.At)
			}
			server.Refuse(nil)
			k, _ := await(t, source, "the lists", listedOnce)
			expect(t, "Deployment/billing payments", owners(k)["billing-7d9f-a"])
			expect(t, "CronJob/nightly finance", owners(k)["nightly-29-a"])
		})
	}
}

func TestAnOutageStopsTheClockAndARelistEndsWhatVanished(t *testing.T) {
	server := startServer(t, shop()...)
	source := startSource(t, server, Config{})
	await(t, source, "the lists", inState(cluster.SourceOK))

	server.Refuse(refusing(http.StatusServiceUnavailable))
	down, status := await(t, source, "the failure", inState(cluster.SourceFailed))
	expectText(t, status.Detail, "The API server at 127.0.0.1:", "Service Unavailable", "The data about pods is")
	replaced := time.Now()
	server.Delete(runningPod(named("pay", "once-a"), ""))
	server.Set(runningPod(named("pay", "next"), "10.0.0.4"))
	server.Compact()
	if views, _ := source.Read(); !views[0].At.Equal(down.At) || len(views[0].Pods) != 6 {
		t.Errorf("during the outage, At went from %v to %v, with %d pods", down.At, views[0].At, len(views[0].Pods))
	}

	server.Refuse(nil)
	k, _ := await(t, source, "the relist", func(k *cluster.Kubernetes, _ cluster.SourceStatus) bool { return k.At.After(replaced) })
	if k.Pods[0] != down.Pods[0] {
		t.Error("the relist copied a pod that has not changed")
	}
	held := k.PodsByAddress[netip.MustParseAddr("10.0.0.4")]
	if len(held) != 2 || !held[0].Ended.IsZero() || held[1].Ended.IsZero() || held[1].Ended.After(replaced) {
		t.Errorf("the address was held by %+v and %+v; want the new pod, and the old one ended before %v", held[0], held[len(held)-1], replaced)
	}
}

func TestMissingRightsLoseOnlyWhatTheyGive(t *testing.T) {
	server := startServer(t, shop()...)
	server.Refuse(refusing(http.StatusForbidden, "nodes", "namespaces", "replicasets", "jobs"))
	source := startSource(t, server, Config{})
	k, status := await(t, source, "the lists", listedOnce)
	expect(t, map[string]string{
		"billing-7d9f-a": "Deployment/billing ", "canary-5c-a": "/ ", "nightly-29-a": "/ finance", "once-a": "/ audit", "logs-a": "DaemonSet/logs ", "bare": "/ ",
	}, owners(k))
	expect(t, cluster.SourcePartial, status.State)
	expectText(t, status.Detail, "Watching 6 pods. It has no right to read nodes, so zones")
	expect(t, fakekube.User, status.Contexts[0].User)
	expect(t, []cluster.KubernetesRight{{Resource: "nodes"}, {Resource: "namespaces"}, {Group: "apps", Resource: "replicasets"}, {Group: "batch", Resource: "jobs"}}, status.Contexts[0].Missing)

	server.Refuse(nil)
	k, _ = await(t, source, "the new rights", func(k *cluster.Kubernetes, s cluster.SourceStatus) bool {
		return s.State == cluster.SourceOK && len(k.Nodes) == 1 && k.Pods[0].Team != "" && k.Pods[1].Workload.Name != "" && k.Pods[2].Workload.Name != ""
	})
	expect(t, "CronJob/nightly finance", owners(k)["nightly-29-a"])
}

func TestPodsThatMayBeListedButNotWatchedAreNotUsed(t *testing.T) {
	server := startServer(t, shop()...)
	server.Refuse(func(r fakekube.Request) int {
		if r.Resource == "pods" && r.Watch {
			return http.StatusForbidden
		}
		return 0
	})
	_, status := await(t, startSource(t, server, Config{}), "the refusal", inState(cluster.SourceFailed))
	expectText(t, status.Detail, "has no right to list and watch pods")
	expect(t, []cluster.KubernetesRight{{Resource: "pods"}}, status.Contexts[0].Missing)
}

func TestNamespacedRightsWatchTheOwnNamespace(t *testing.T) {
	server := startServer(t, shop()...)
	server.Refuse(allowingOnly(fakekube.Namespace))
	source := startSource(t, server, Config{})
	k, status := await(t, source, "the lists", listedOnce)
	expect(t, map[string]string{"logs-a": "DaemonSet/logs "}, owners(k))
	expect(t, cluster.SourcePartial, status.State)
	expectText(t, status.Detail, "watches only its own, rackpulse.")

	source.Await(t.Context())
	server.Refuse(nil)
	await(t, source, "all namespaces", func(k *cluster.Kubernetes, s cluster.SourceStatus) bool {
		return s.State == cluster.SourceOK && len(k.Pods) == 6
	})

	// The pods of other namespaces have not ended; they are unknown.
	server.Refuse(allowingOnly(fakekube.Namespace))
	await(t, source, "the own namespace alone", func(k *cluster.Kubernetes, _ cluster.SourceStatus) bool { return len(k.Pods) == 1 })
}

func TestConfiguredNamespacesAreRefusedOneByOne(t *testing.T) {
	server := startServer(t, shop()...)
	server.Refuse(allowingOnly("pay"))
	k, status := await(t, startSource(t, server, Config{Namespaces: []string{"pay", "tools"}}), "the lists", listedOnce)
	expect(t, 4, len(k.Pods))
	expect(t, "CronJob/nightly finance", owners(k)["nightly-29-a"])
	expectText(t, status.Detail, "It has no right to read pods in tools, so")
	expect(t, cluster.KubernetesRight{Resource: "pods", Namespace: "tools"}, status.Contexts[0].Missing[0])
}

// An API server that has just started refuses everyone until it has read the roles.
func TestABriefRefusalCostsNoTeam(t *testing.T) {
	server := startServer(t, shop()...)
	source := startSource(t, server, Config{})
	await(t, source, "the lists", inState(cluster.SourceOK))

	var refused atomic.Bool
	server.Refuse(func(r fakekube.Request) int {
		if r.Resource == "namespaces" && !refused.Swap(true) {
			return http.StatusForbidden
		}
		return 0
	})
	began := time.Now()
	await(t, source, "the recovery", func(k *cluster.Kubernetes, s cluster.SourceStatus) bool {
		if k.Pods[0].Team != "payments" {
			t.Fatalf("the team is %q, with %+v", k.Pods[0].Team, s)
		}
		return refused.Load() && s.State == cluster.SourceOK && k.At.Sub(began) > 2*catchUp
	})
}
