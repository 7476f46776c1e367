package scrape

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	maxDiscoveredTargets = 2000
	probesPerSecond      = 20

	// A pod without client metrics is asked again after as long as it had then run, within
	// these limits, since an application may take a while to start its clients.
	minProbeWait       = 20 * time.Second
	maxProbeWait       = time.Hour
	maxMemberProbeWait = 5 * time.Minute // for a pod that has a group member's address

	// dropAfter is how long a pod stays a target once it has no client metrics.
	dropAfter = 5 * time.Minute
	// maxPodAge is how old the list of pods may be for an address still to name its pod.
	maxPodAge = 30 * time.Second
)

// discovery finds the pods that serve Kafka client metrics, among those with the
// prometheus.io annotations. Most serve none, so a pod is probed before it becomes a target.
type discovery struct {
	prober  *prober
	pods    map[string]*annotatedPod // by UID
	targets []*annotatedPod          // in the order found
}

type annotatedPod struct {
	*cluster.Pod
	listed bool // in the latest snapshot
	member bool // a group's member has its address
	stale  bool // its address may have passed to another pod
	target bool

	probedAt time.Time
	failure  string    // why the latest probe or scrape got no page
	servedAt time.Time // when it last had clients
}

// update takes a snapshot's pods and the finished probes, and queues the next probes.
func (d *discovery) update(snap *cluster.Snapshot, interval time.Duration, now time.Time) {
	d.follow(snap)
	for _, result := range d.prober.take() {
		if p := d.pods[result.uid]; p != nil {
			p.probedAt, p.failure = now, result.failure
			if result.clients > 0 && !p.target && len(d.targets) < maxDiscoveredTargets {
				p.target, p.servedAt, d.targets = true, now, append(d.targets, p)
			}
		}
	}
	d.targets = slices.DeleteFunc(d.targets, func(p *annotatedPod) bool {
		if !p.listed || now.Sub(p.servedAt) > dropAfter {
			p.target, p.probedAt = false, now
		}
		return !p.target
	})
	limit := min(int(probesPerSecond*interval.Seconds())+1, maxDiscoveredTargets-len(d.targets))
	d.prober.queue(d.due(now, limit))
}

// follow makes pods match the snapshot.
func (d *discovery) follow(snap *cluster.Snapshot) {
	members := map[netip.Addr]bool{}
	for i := range snap.Groups {
		for j := range snap.Groups[i].Members {
			address, _ := netip.ParseAddr(snap.Groups[i].Members[j].Host)
			members[address.Unmap()] = true
		}
	}
	for _, p := range d.pods {
		p.listed = false
	}
	for _, k := range snap.Kubernetes {
		for _, pod := range k.Pods {
			if pod.MetricsURL == "" || inAnotherCluster(pod.Addresses[0], k, snap.Kubernetes) {
				continue
			}
			p := d.pods[pod.UID]
			if p == nil || p.MetricsURL != pod.MetricsURL && !p.target {
				p = &annotatedPod{}
				d.pods[pod.UID] = p
			}
			p.Pod, p.listed, p.stale = pod, true, snap.At.Sub(k.At) > maxPodAge
			p.member = slices.ContainsFunc(pod.Addresses, func(a netip.Addr) bool { return members[a] })
		}
	}
	for uid, p := range d.pods {
		if !p.listed {
			delete(d.pods, uid)
		}
	}
}

// inAnotherCluster reports whether a scrape of the address could reach some other pod.
func inAnotherCluster(address netip.Addr, own *cluster.Kubernetes, all cluster.KubernetesClusters) bool {
	running := func(p *cluster.Pod) bool { return p.Ended.IsZero() }
	return slices.ContainsFunc(all, func(k *cluster.Kubernetes) bool {
		return k != own && slices.ContainsFunc(k.PodsByAddress[address], running)
	})
}

// due returns the next probes: of members' pods, then of those that have waited longest,
// then of the newest.
func (d *discovery) due(now time.Time, limit int) (probes []probe) {
	var due []*annotatedPod
	for _, p := range d.pods {
		longest := maxProbeWait
		if p.member {
			longest = maxMemberProbeWait
		}
		if wait := min(max(p.probedAt.Sub(p.Started), minProbeWait), longest); !p.target && !p.stale && now.Sub(p.probedAt) >= wait {
			due = append(due, p)
		}
	}
	slices.SortFunc(due, func(a, b *annotatedPod) int {
		switch {
		case a.member == b.member:
			return cmp.Or(a.probedAt.Compare(b.probedAt), b.Started.Compare(a.Started))
		case a.member:
			return -1
		}
		return 1
	})
	for _, p := range due[:min(len(due), limit)] {
		probes = append(probes, probe{p.UID, p.endpoint()})
	}
	return probes
}

func (p *annotatedPod) endpoint() Endpoint {
	name, _, _ := strings.Cut(p.MetricsURL, "?")
	e := Endpoint{Name: name, kind: cluster.ScrapeFeed, url: p.MetricsURL, source: podsSource, discovered: true}
	if !p.stale {
		e.labels.Location = cluster.Labels{Pod: p.Name, Namespace: p.Namespace}
	}
	return e
}

func (d *discovery) endpoints() (all []Endpoint) {
	for _, p := range d.targets {
		all = append(all, p.endpoint())
	}
	return all
}

// feed notes the targets' results, given by name, and sums up all pods in one feed. Only a
// target or a member's pod that does not answer counts against it.
func (d *discovery) feed(results map[string]*result, clients map[string]int, now time.Time) cluster.Feed {
	feed := cluster.Feed{Kind: cluster.ScrapeFeed, Name: "Kubernetes pods", State: cluster.SourceOff}
	for _, p := range d.targets {
		name := p.endpoint().Name
		p.failure = ""
		if err := results[name].err; err != nil {
			p.failure = cause(err)
		}
		if clients[name] > 0 {
			p.servedAt, feed.LastOK = now, now
		}
		feed.Clients += clients[name]
	}
	var unasked int
	var failing []*annotatedPod
	for _, p := range d.pods {
		if p.probedAt.IsZero() {
			unasked++
		}
		if p.failure != "" && (p.target || p.member) {
			failing = append(failing, p)
		}
	}

	feed.Detail = fmt.Sprintf("Found Kafka client metrics on %s of %s with the prometheus.io annotations.", human.Int(int64(len(d.targets))), human.Count(len(d.pods), "pod"))
	if len(d.targets) > 0 {
		feed.State = cluster.SourceOK
	}
	if len(d.targets) == maxDiscoveredTargets {
		feed.State, feed.Detail = cluster.SourcePartial, feed.Detail+" That is the limit, so no more pods are checked."
	} else if unasked > 0 {
		feed.Detail += fmt.Sprintf(" Pods still to check: %s.", human.Int(int64(unasked)))
	}
	if len(failing) > 0 {
		first := slices.MinFunc(failing, func(a, b *annotatedPod) int { return cmp.Compare(a.Name, b.Name) })
		feed.State = cluster.SourcePartial
		feed.Detail += fmt.Sprintf(" Cannot scrape %s with Kafka clients: %s/%s %s.", human.Count(len(failing), "pod"), first.Namespace, first.Name, first.failure)
	}
	return feed
}
