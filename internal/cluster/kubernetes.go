package cluster

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"sort"
	"time"
)

// KubernetesHistory is how long a deleted pod, node or workload stays in a snapshot. It
// outlasts a session timeout, so that a member's pod can be found when the member is evicted.
const KubernetesHistory = 15 * time.Minute

// Kubernetes is what one Kubernetes cluster's API server last said. Successive snapshots
// share what has not changed. Times that come from an object are on that cluster's clock.
type Kubernetes struct {
	// Context is the kubeconfig's name for the cluster. It is empty for the one that Rackpulse runs in.
	Context string
	// At is the time up to which Pods is known to be complete. It is not before the
	// snapshot's own time while the watches run, and is zero until the first list.
	At time.Time

	Pods      []*Pod      // by namespace, then name, then Started
	Nodes     []*Node     // by name; empty without the right to list them
	Workloads []*Workload // by WorkloadID

	// Index fills these.
	PodsByAddress  map[netip.Addr][]*Pod // without pods on the host's network
	PodsByNode     map[string][]*Pod
	NodesByAddress map[netip.Addr][]*Node
}

// Pod is one pod. A StatefulSet reuses its pods' names, so only UID identifies it.
type Pod struct {
	Namespace, Name, UID string
	// Workload is its topmost owner: a Deployment, not its ReplicaSet. It is zero for a bare pod,
	// and for one whose owner may not be read.
	Workload  WorkloadID
	Node      string
	Addresses []netip.Addr // kept after it has ended
	Zone      string       // from its own topology label, which few clusters set
	// Team is the value of the first team label on the pod, or else on its namespace.
	Team string
	// MetricsURL is what its prometheus.io annotations say to scrape. It is set only while
	// the pod runs, and only if scrape discovery is on.
	MetricsURL string

	Revision string   // the hash of its template; it differs between rollouts
	Images   []string // of its containers, in order

	Started time.Time // when a node accepted it, or else when it was created
	// Deleting is when its deletion was requested. It may run on for its grace period.
	Deleting time.Time
	// Ended is when it succeeded, failed or was removed. Its addresses are free from then on.
	Ended time.Time
	// Disruption is set if Kubernetes itself stopped it.
	Disruption Maybe[Disruption]

	Restarts int // of all its containers
	LastExit Maybe[ContainerExit]
	// Waiting is why a container has not started, such as ImagePullBackOff. It is empty if none waits.
	Waiting string

	// The flags stand together, which makes each pod 32 bytes smaller.
	CrashLooping bool // a container waits in CrashLoopBackOff
	HostNetwork  bool
	InitSidecar  bool // an init container keeps running beside the others
}

// Disruption is an eviction or a preemption, or the removal of a pod from a lost node.
type Disruption struct {
	// Reason is that of the DisruptionTarget condition, such as EvictionByEvictionAPI, or
	// else that of the pod's status, such as Evicted.
	Reason string
	At     time.Time
}

// ContainerExit is the latest end of any of a pod's containers.
type ContainerExit struct {
	Container string
	Reason    string // such as OOMKilled, Error or Completed
	Code      int32
	At        time.Time
}

// Node is one node.
type Node struct {
	Name         string
	Addresses    []netip.Addr
	Zone, ZoneID string    // such as us-east-1a and use1-az1
	NotReady     time.Time // since when its Ready condition has not been true; zero while it is
	Deleted      time.Time
}

// WorkloadID names a workload.
type WorkloadID struct {
	Namespace, Name string
	Kind            string // such as Deployment, StatefulSet, DaemonSet or CronJob
}

// Compare orders workloads by namespace, name and kind.
func (w WorkloadID) Compare(other WorkloadID) int {
	return cmp.Or(cmp.Compare(w.Namespace, other.Namespace), cmp.Compare(w.Name, other.Name), cmp.Compare(w.Kind, other.Kind))
}

// Workload is a Deployment, StatefulSet or CronJob. Other kinds are known only as pods' owners.
type Workload struct {
	WorkloadID
	Replicas Maybe[int] // desired; unknown for a CronJob
	Deleted  time.Time

	// These are a CronJob's.
	Schedule, TimeZone string
	Suspended          bool
}

// Location is where in Kubernetes a client runs. A node's address alone sets only
// Context, Node, Zone and ZoneID.
type Location struct {
	Context, Namespace, Pod, UID string
	Workload                     WorkloadID
	Node, Zone, ZoneID           string
	Team                         string // as in Pod
}

// Index sorts the lists and fills the maps. Call it before k goes into a snapshot.
func (k *Kubernetes) Index() { k.IndexChanges(&Kubernetes{}, nil) }

// IndexChanges is like Index, where k.Pods holds only the pods that previous lacks. It adds
// those of previous that are not removed, which is far quicker than indexing them again.
func (k *Kubernetes) IndexChanges(previous *Kubernetes, removed map[*Pod]bool) {
	added, rest := k.Pods, previous.Pods
	slices.SortFunc(added, comparePods)
	slices.SortFunc(k.Nodes, func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(k.Workloads, func(a, b *Workload) int { return a.Compare(b.WorkloadID) })

	k.Pods = make([]*Pod, 0, len(added)+len(rest))
	for _, pod := range added {
		at, _ := slices.BinarySearchFunc(rest, pod, comparePods)
		k.Pods, rest = append(append(k.Pods, rest[:at]...), pod), rest[at:]
	}
	k.Pods = slices.DeleteFunc(append(k.Pods, rest...), func(pod *Pod) bool { return removed[pod] })
	k.PodsByNode = reindex(previous.PodsByNode, added, removed, func(pod *Pod) []string { return []string{pod.Node} })
	k.PodsByAddress = reindex(previous.PodsByAddress, added, removed, func(pod *Pod) []netip.Addr {
		if pod.HostNetwork {
			return nil
		}
		return pod.Addresses
	})
	k.NodesByAddress = map[netip.Addr][]*Node{}
	for _, node := range k.Nodes {
		for _, address := range node.Addresses {
			k.NodesByAddress[address] = append(k.NodesByAddress[address], node)
		}
	}
}

// reindex returns a changed copy of an index, whose lists are sorted like Pods.
func reindex[K comparable](previous map[K][]*Pod, added []*Pod, removed map[*Pod]bool, keysOf func(*Pod) []K) map[K][]*Pod {
	index := maps.Clone(previous)
	if index == nil {
		index = map[K][]*Pod{}
	}
	for pod := range removed {
		for _, key := range keysOf(pod) {
			index[key] = slices.DeleteFunc(slices.Clone(index[key]), func(other *Pod) bool { return other == pod })
			if len(index[key]) == 0 {
				delete(index, key)
			}
		}
	}
	for _, pod := range added {
		for _, key := range keysOf(pod) {
			list := index[key]
			if Same(list, previous[key]) {
				list = slices.Clip(list) // so that it is copied
			}
			at, _ := slices.BinarySearchFunc(list, pod, comparePods)
			index[key] = slices.Insert(list, at, pod)
		}
	}
	return index
}

func comparePods(a, b *Pod) int {
	return cmp.Or(a.compareName(b.Namespace, b.Name), a.Started.Compare(b.Started))
}

func (p *Pod) compareName(namespace, name string) int {
	return cmp.Or(cmp.Compare(p.Namespace, namespace), cmp.Compare(p.Name, name))
}

// PodsNamed returns the pods that have had a name, oldest first.
func (k *Kubernetes) PodsNamed(namespace, name string) []*Pod {
	first := sort.Search(len(k.Pods), func(i int) bool { return k.Pods[i].compareName(namespace, name) >= 0 })
	end := sort.Search(len(k.Pods), func(i int) bool { return k.Pods[i].compareName(namespace, name) > 0 })
	return k.Pods[first:end]
}

// Pod returns the pod at a location, or nil.
func (k *Kubernetes) Pod(at Location) *Pod {
	for _, pod := range k.PodsNamed(at.Namespace, at.Pod) {
		if pod.UID == at.UID {
			return pod
		}
	}
	return nil
}

// Node returns the node of that name, or nil.
func (k *Kubernetes) Node(name string) *Node {
	if i, found := slices.BinarySearchFunc(k.Nodes, name, func(n *Node, name string) int { return cmp.Compare(n.Name, name) }); found {
		return k.Nodes[i]
	}
	return nil
}

// Workload returns the workload with that id, or nil.
func (k *Kubernetes) Workload(id WorkloadID) *Workload {
	if i, found := slices.BinarySearchFunc(k.Workloads, id, (*Workload).Compare); found {
		return k.Workloads[i]
	}
	return nil
}

// KubernetesClusters holds every watched Kubernetes cluster, in the config's order.
type KubernetesClusters []*Kubernetes

// Context returns the cluster with that context. It is empty, never nil, if there is none.
func (ks KubernetesClusters) Context(name string) *Kubernetes {
	for _, k := range ks {
		if k.Context == name {
			return k
		}
	}
	return &Kubernetes{Context: name}
}
