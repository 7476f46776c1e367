package kubernetes

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// resource is a kind of object that is watched.
type resource struct {
	group, name string
	clusterWide bool
	without     string // what is lost if it cannot be read, as a clause
}

var (
	pods         = &resource{name: "pods", without: "members there cannot be matched to their pods"}
	nodes        = &resource{name: "nodes", clusterWide: true, without: "zones and lost nodes are unknown"}
	namespaces   = &resource{name: "namespaces", clusterWide: true, without: "teams cannot be read from namespace labels"}
	replicaSets  = &resource{group: "apps", name: "replicasets", without: "a pod's Deployment is read from its pod-template-hash"}
	deployments  = &resource{group: "apps", name: "deployments", without: "scaling is not seen"}
	statefulSets = &resource{group: "apps", name: "statefulsets", without: "scaling is not seen"}
	jobs         = &resource{group: "batch", name: "jobs", without: "the workload of a Job's pods is unknown"}
	cronJobs     = &resource{group: "batch", name: "cronjobs", without: "schedules are unknown"}

	resources = []*resource{pods, nodes, namespaces, replicaSets, deployments, statefulSets, jobs, cronJobs}
)

// key identifies an object of one resource. A pod's has its UID for a name, so that a
// deleted pod stays beside one that takes its name.
type key struct{ namespace, name string }

// object is what is kept of a Kubernetes object: a *pod, node, workload, owned or namespace.
// What a snapshot may point to is copied before it is changed.
type object interface {
	// following returns the object, with what only its previous version can tell.
	following(previous object, now time.Time) object
	// removed returns the object as it is after its removal from the API server.
	removed(at time.Time) object
}

// keep cuts an object down.
func (c *Config) keep(full metav1.Object) (key, object) {
	k := key{intern(full.GetNamespace()), full.GetName()}
	id := cluster.WorkloadID{Namespace: k.namespace, Name: k.name}
	switch full := full.(type) {
	case *corev1.Pod:
		return key{k.namespace, string(full.UID)}, c.keepPod(full)
	case *corev1.Node:
		return k, keepNode(full)
	case *corev1.Namespace:
		return k, namespace{team: firstLabel(full.Labels, c.TeamLabels...)}
	case *appsv1.Deployment:
		id.Kind = "Deployment"
		return k, workload{&cluster.Workload{WorkloadID: id, Replicas: replicas(full.Spec.Replicas)}}
	case *appsv1.StatefulSet:
		id.Kind = "StatefulSet"
		return k, workload{&cluster.Workload{WorkloadID: id, Replicas: replicas(full.Spec.Replicas)}}
	case *batchv1.CronJob:
		id.Kind = "CronJob"
		return k, workload{&cluster.Workload{WorkloadID: id, Schedule: full.Spec.Schedule, TimeZone: valueOf(full.Spec.TimeZone), Suspended: valueOf(full.Spec.Suspend)}}
	default:
		return k, owned{unique.Make(ownerOf(full))}
	}
}

type node struct{ *cluster.Node }

func keepNode(full *corev1.Node) node {
	n := &cluster.Node{
		Name:   full.Name,
		Zone:   firstLabel(full.Labels, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone),
		ZoneID: firstLabel(full.Labels, "topology.k8s.aws/zone-id"),
	}
	for _, address := range full.Status.Addresses {
		n.Addresses = addAddress(n.Addresses, address.Address)
	}
	for _, condition := range full.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			n.NotReady = cmp.Or(condition.LastTransitionTime.Time, full.CreationTimestamp.Time)
		}
	}
	return node{n}
}

// following keeps the first time of a node that goes from Ready=False to Unknown, or back.
func (n node) following(previous object, _ time.Time) object {
	if since := previous.(node).NotReady; !since.IsZero() && !n.NotReady.IsZero() {
		n.NotReady = since
	}
	return n
}

func (n node) removed(at time.Time) object {
	gone := *n.Node
	gone.Deleted = at
	return node{&gone}
}

type workload struct{ *cluster.Workload }

func (w workload) following(object, time.Time) object { return w }

func (w workload) removed(at time.Time) object {
	gone := *w.Workload
	gone.Deleted = at
	return workload{&gone}
}

// replicas applies the API's default of one.
func replicas(desired *int32) cluster.Maybe[int] {
	if desired == nil {
		return cluster.Some(1)
	}
	return cluster.Some(int(*desired))
}

// owner is the controller of an object, in the same namespace. It is zero if there is none.
type owner struct{ kind, name string }

func ownerOf(full metav1.Object) owner {
	ref := metav1.GetControllerOfNoCopy(full)
	if ref == nil || ref.Kind == "Node" { // a node owns its static pods, but is no workload
		return owner{}
	}
	return owner{intern(ref.Kind), intern(ref.Name)}
}

// owned is a ReplicaSet or a Job, which matters only for what owns it.
type owned struct{ owner unique.Handle[owner] }

func (o owned) following(object, time.Time) object { return o }
func (o owned) removed(time.Time) object           { return o }

type namespace struct{ team string }

func (n namespace) following(object, time.Time) object { return n }
func (n namespace) removed(time.Time) object           { return n }

func firstLabel(labels map[string]string, keys ...string) string {
	for _, key := range keys {
		if value := labels[key]; value != "" {
			return intern(value)
		}
	}
	return ""
}

// addAddress ignores a repeated address, and text that is none, such as a host name.
func addAddress(addresses []netip.Addr, text string) []netip.Addr {
	address, err := netip.ParseAddr(text)
	if err != nil || slices.Contains(addresses, address.Unmap()) {
		return addresses
	}
	return append(addresses, address.Unmap())
}

// intern lets objects that arrive together share one copy of a string.
func intern(s string) string { return unique.Make(s).Value() }

func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		return *optional
	}
	return value
}
