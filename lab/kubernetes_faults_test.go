//go:build lab

package lab_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kubernetes"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// kubeFaults has an API server of its own, since it stops it.
type kubeFaults struct {
	*kubernetes.Cluster
	host  *clients.Host
	topic string
}

const onlyNode = "node-1"

type statefulPod struct {
	kubernetes.Pod
	workload string
	address  netip.Addr
}

// The parts run in order: the first grants the rights that the later ones use.
func TestKubernetesFaults(t *testing.T) {
	t.Parallel()
	ctx := testContext(t)
	cluster := startControlPlane(ctx, t, kubernetes.Config{NoWatchCache: true})
	k := &kubeFaults{cluster, startHost(ctx, t, clients.HostSpec{Runtime: clients.Go}), newTopic(ctx, t, 1)}
	must(t, k.AddNode(ctx, kubernetes.Node{Name: onlyNode, Address: netip.MustParseAddr("127.63.0.1"), Zone: "az-1"}))
	must(t, k.Apply(ctx, `
{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Namespace, metadata: {name: payments, labels: {team: Finance}}},
  {apiVersion: v1, kind: Namespace, metadata: {name: search}},
  {apiVersion: v1, kind: ServiceAccount, metadata: {name: everywhere}},
  {apiVersion: v1, kind: ServiceAccount, metadata: {name: namespaced}}]}`))
	everywhere, err := k.Kubeconfig(ctx, "default", "everywhere")
	must(t, err)
	w := startWithKubeconfig(ctx, t, everywhere, "")
	billing := k.runPod(ctx, t, "payments", "billing", netip.MustParseAddr("127.62.0.1"))
	member := k.join(ctx, t, billing.address)

	runConcurrently(t, map[string]func(*testing.T){
		"missing-rights":    func(t *testing.T) { k.testMissingRights(t, w, member, billing) },
		"namespaced-rights": func(t *testing.T) { k.testNamespacedRights(t, member) },
	})
	if t.Failed() {
		return
	}
	t.Run("server-down", func(t *testing.T) { k.testServerDown(t, w, everywhere, member, billing) })
	t.Run("expired-watch", func(t *testing.T) { k.testExpiredWatch(t, w, billing) })
}

func (k *kubeFaults) testMissingRights(t *testing.T, w watcher, member clients.ConsumerSpec, pod statefulPod) {
	ctx := testContext(t)
	rbac := w.awaitKubernetes(ctx, t, "failed", "has no right to list and watch pods")
	w.awaitGroup(ctx, t, member.Group, hasNoOwner(member))
	must(t, k.Apply(ctx, rbac))
	w.awaitKubernetes(ctx, t, "ok", "and 1 node")
	w.awaitGroup(ctx, t, member.Group, pod.holds(member, "az-1", "Finance"))
}

func (k *kubeFaults) testNamespacedRights(t *testing.T, elsewhere clients.ConsumerSpec) {
	ctx := testContext(t)
	kubeconfig, err := k.Kubeconfig(ctx, "default", "namespaced")
	must(t, err)
	listed := startWithKubeconfig(ctx, t, kubeconfig, "namespaces: [default]")
	roles := slices.DeleteFunc(strings.Split(listed.awaitKubernetes(ctx, t, "failed", "no right to list"), "\n---\n"),
		func(document string) bool { return strings.Contains(document, "ClusterRole") })
	must(t, k.Apply(ctx, strings.Join(roles, "\n---\n")))

	pod := k.runPod(ctx, t, "default", "ledger", netip.MustParseAddr("127.62.0.2"))
	member := k.join(ctx, t, pod.address)
	for w, says := range map[watcher]string{listed: "1 pod in 1 namespace", startWithKubeconfig(ctx, t, kubeconfig, ""): "watches only its own, default"} {
		w.awaitKubernetes(ctx, t, "partial", says, "no right to read nodes")
		w.awaitGroup(ctx, t, member.Group, pod.holds(member, "", "default"))
		w.checkGroupFor(ctx, t, elsewhere.Group, watchInterval, hasNoOwner(elsewhere))
	}
}

func (k *kubeFaults) testServerDown(t *testing.T, w watcher, kubeconfig string, member clients.ConsumerSpec, pod statefulPod) {
	ctx := testContext(t)
	k.StopAPIServer()
	late := startWithKubeconfig(ctx, t, kubeconfig, "")
	late.awaitKubernetes(ctx, t, "failed", "refused the connection")
	late.awaitGroup(ctx, t, member.Group, hasNoOwner(member))
	w.awaitKubernetes(ctx, t, "failed", "refused the connection", "The data about pods is")
	w.checkGroupFor(ctx, t, member.Group, watchInterval, pod.holds(member, "az-1", "Finance"))

	must(t, k.StartAPIServer(ctx))
	late.awaitGroup(ctx, t, member.Group, pod.holds(member, "az-1", "Finance"), func(g product.Group) error {
		if g.Team != "unattributed" && g.Team != "Finance" {
			t.Fatalf("while the API server returns, the team is %s", g.Team)
		}
		return nil
	})
	w.awaitKubernetes(ctx, t, "ok")
	w.checkGroupFor(ctx, t, member.Group, watchInterval, pod.holds(member, "az-1", "Finance"))
}

// Another team's pod takes an address while Rackpulse is cut off, and the events are lost.
func (k *kubeFaults) testExpiredWatch(t *testing.T, w watcher, old statefulPod) {
	ctx := testContext(t)
	k.Disconnect()
	w.awaitKubernetes(ctx, t, "failed")
	must(t, old.Delete(ctx))
	pod := k.runPod(ctx, t, "search", "crawler", old.address)
	member := k.join(ctx, t, pod.address)
	w.awaitGroup(ctx, t, member.Group, hasMembers(1))
	w.checkGroupFor(ctx, t, member.Group, watchInterval, hasNoOwner(member))

	must(t, k.Compact(ctx))
	must(t, k.Reconnect(ctx))
	w.awaitGroup(ctx, t, member.Group, pod.holds(member, "az-1", "search"), func(g product.Group) error {
		if memberOf(g, member.ClientID).Labels.Pod == old.Name {
			t.Fatal("the member was given the pod that had its address before")
		}
		return nil
	})
	w.awaitKubernetes(ctx, t, "ok", "Watching 2 pods") // crawler and ledger
}

// runPod runs the one pod of a StatefulSet, in the first zone.
func (k *kubeFaults) runPod(ctx context.Context, t *testing.T, namespace, workload string, address netip.Addr) statefulPod {
	t.Helper()
	must(t, k.Apply(ctx, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata:
  namespace: %s
  name: %s-0
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %[2]s, uid: %[2]s, controller: true}]
spec: {containers: [{name: app, image: app}]}`, namespace, workload)))
	pod := k.Pod(namespace, workload+"-0")
	must(t, pod.Run(ctx, onlyNode, address))
	return statefulPod{pod, workload, address}
}

// join starts the one member of a new group.
func (k *kubeFaults) join(ctx context.Context, t *testing.T, address netip.Addr) clients.ConsumerSpec {
	t.Helper()
	spec := clients.ConsumerSpec{Kind: clients.Sarama, ClientID: uniqueName(t), Group: uniqueName(t), Topics: []string{k.topic}}
	shared.Proxy.SetHost(spec.ClientID, address)
	consumer := startConsumer(ctx, t, k.host, spec)
	must(t, consumer.Await(ctx, func(s clients.State) bool { return len(s.Assigned) > 0 }))
	return spec
}

func startWithKubeconfig(ctx context.Context, t *testing.T, kubeconfig, moreKeys string) watcher {
	t.Helper()
	yaml := fmt.Sprintf("interval: %s\nkubernetes: {kubeconfig: %q, %s}\nclusters: [{brokers: [%s], sampling: {enabled: false}}]\n",
		watchInterval, kubeconfig, moreKeys, shared.Bootstrap())
	return watcher{startRackpulse(ctx, t, product.Config{YAML: yaml, Dir: shared.Dir})}
}

// awaitKubernetes waits for the source's state and words, and returns the RBAC that it prints.
func (w watcher) awaitKubernetes(ctx context.Context, t *testing.T, state string, says ...string) (rbac string) {
	t.Helper()
	type source struct {
		product.Source
		Steps []struct{ Code string }
	}
	eventually(ctx, t, func() error {
		var answer struct{ Sources []source }
		body, err := w.Get(context.WithoutCancel(ctx), "/api/v1/clusters/"+w.Cluster+"/sources")
		if err != nil {
			return err
		}
		must(t, json.Unmarshal(body, &answer))
		got := find(answer.Sources, func(s source) bool { return s.Name == "kubernetes" })
		for _, step := range got.Steps {
			rbac = step.Code
		}
		unsaid := slices.ContainsFunc(says, func(words string) bool { return !strings.Contains(got.Detail, words) })
		return expect(got.State == state && !unsaid, "want %s with %q: %+v", state, says, got.Source)
	})
	return rbac
}

func (p statefulPod) holds(member clients.ConsumerSpec, zone, team string) groupCheck {
	return isAttributed(member, product.Labels{Pod: p.Name, Namespace: p.Namespace, Workload: p.workload, Node: onlyNode}, zone, team)
}

func hasNoOwner(member clients.ConsumerSpec) groupCheck {
	return isAttributed(member, product.Labels{}, "", "unattributed")
}

func isAttributed(member clients.ConsumerSpec, labels product.Labels, zone, team string) groupCheck {
	return func(g product.Group) error {
		m := memberOf(g, member.ClientID)
		return errors.Join(expectEqual("the client id", m.ClientID, member.ClientID),
			expectEqual("the member's place", m.Labels, labels), expectEqual("the zone", m.Zone, zone), expectEqual("the team", g.Team, team))
	}
}
