package kubernetes

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// watchedCluster joins the objects of one Kubernetes cluster's watchers into a view.
type watchedCluster struct {
	server   *server
	config   Config
	watchers []*watcher
	byScope  map[scope]*watcher

	mu      sync.Mutex // guards the rest, and the watchers' state
	changed bool       // since view was built
	// podsChanged is set instead where no other pod's team or workload can have changed.
	podsChanged bool
	view        cluster.Kubernetes
}

// scope is a resource in a configured namespace, or in all.
type scope struct {
	resource  *resource
	namespace string
}

func newWatchedCluster(s *server, config Config) *watchedCluster {
	c := &watchedCluster{server: s, config: config, byScope: map[scope]*watcher{}, view: cluster.Kubernetes{Context: s.context}}
	for _, r := range resources {
		names := config.Namespaces
		if r.clusterWide || len(names) == 0 {
			names = []string{""}
		}
		for _, name := range names {
			w := newWatcher(c, r, name)
			c.watchers, c.byScope[scope{r, name}] = append(c.watchers, w), w
		}
	}
	return c
}

func (c *watchedCluster) read(now time.Time) (*cluster.Kubernetes, cluster.KubernetesStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The view stands still unless every watcher has more to tell, since a pod joined
	// with missing or outdated objects could get the wrong team or workload.
	if at := c.currentAt(now); at.After(c.view.At) {
		if c.changed || c.podsChanged {
			c.view, c.changed, c.podsChanged = c.build(), false, false
		}
		c.view.At = at
	}
	return new(c.view), c.status(now)
}

// currentAt returns the time up to which all that may be read is known. It is zero if no
// pods may be read.
func (c *watchedCluster) currentAt(now time.Time) time.Time {
	if !c.mayReadPods() {
		return time.Time{}
	}
	at := now
	for _, w := range c.watchers {
		if current := w.currentAt(now); !w.refused && current.Before(at) {
			at = current
		}
	}
	return at
}

func (c *watchedCluster) mayReadPods() bool {
	return slices.ContainsFunc(c.watchers, func(w *watcher) bool { return w.resource == pods && !w.refused })
}

func (c *watchedCluster) build() cluster.Kubernetes {
	view := cluster.Kubernetes{Context: c.server.context}
	removed := make(map[*cluster.Pod]bool, len(c.view.Pods)) // until they are found
	for _, p := range c.view.Pods {
		removed[p] = true
	}
	for _, w := range c.watchers {
		if w.refused {
			continue
		}
		for _, kept := range w.objects {
			switch kept := kept.(type) {
			case *pod:
				if c.changed || !removed[kept.Pod] {
					c.complete(kept)
				}
				if removed[kept.Pod] {
					delete(removed, kept.Pod)
				} else {
					view.Pods = append(view.Pods, kept.Pod)
				}
			case node:
				view.Nodes = append(view.Nodes, kept.Node)
			case workload:
				view.Workloads = append(view.Workloads, kept.Workload)
			}
		}
	}
	view.IndexChanges(&c.view, removed)
	return view
}

// complete gives a pod its team and its workload. It keeps a workload that can no longer be found.
func (c *watchedCluster) complete(p *pod) {
	own, _ := c.find(namespaces, key{name: p.Namespace}).(namespace)
	team, id := cmp.Or(p.template.Value().team, own.team), p.Workload
	if top := c.topmostOwner(p); top != (owner{}) {
		id = cluster.WorkloadID{Namespace: p.Namespace, Name: top.name, Kind: top.kind}
	}
	if !p.shown || team != p.Team || id != p.Workload {
		if p.shown {
			p.Pod = new(*p.Pod)
		}
		p.Team, p.Workload, p.shown = team, id, true
		if n, found := c.find(nodes, key{name: p.Node}).(node); found {
			p.Node = n.Name // the same text, stored once
		}
	}
}

// ownedKinds are the owners of pods that usually have an owner themselves.
var ownedKinds = map[string]*resource{"ReplicaSet": replicaSets, "Job": jobs}

// topmostOwner is zero for a bare pod, and for one whose owner's owner is unknown.
func (c *watchedCluster) topmostOwner(p *pod) owner {
	t := p.template.Value()
	r := ownedKinds[t.owner.kind]
	if r == nil {
		return t.owner
	}
	if between, found := c.find(r, key{p.Namespace, t.owner.name}).(owned); found {
		return cmp.Or(between.owner.Value(), t.owner)
	}
	// A Deployment names its ReplicaSet after itself and the hash.
	if name, found := strings.CutSuffix(t.owner.name, "-"+p.Revision); found && t.hashed && r == replicaSets {
		return owner{"Deployment", name}
	}
	return owner{}
}

// find returns an object, or nil if it is unknown or may no longer be read.
func (c *watchedCluster) find(r *resource, k key) object {
	w := cmp.Or(c.byScope[scope{r, k.namespace}], c.byScope[scope{r, ""}])
	if w == nil || w.refused {
		return nil
	}
	return w.objects[k]
}
