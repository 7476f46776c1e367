// Package attribution says where a client runs, and which team owns a group, topic
// or client.
package attribution

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Hints is what Kafka and a client's metrics say about the client. Any may be empty.
type Hints struct {
	Group, ClientID string
	InstanceID      string
	Address         string
	SharedAddress   bool // Address is a NAT gateway's or a proxy's
	Rack            string
	Labels          cluster.Labels
	// Reported is when its metrics were read. It is set for a client that is no member.
	Reported time.Time

	// The rest is a member's.
	FirstSeen      time.Time
	SessionTimeout time.Duration
	Earlier        cluster.Location // the previous result for it
	// FromMetrics is set if it has no id from Kafka, so that a new process may pass for the same member.
	FromMetrics bool
}

// HintsOf returns what a client's own metrics say about it.
func HintsOf(client *cluster.Client) Hints {
	hints := Hints{ClientID: client.ID, Rack: client.Rack, Labels: client.Labels, Reported: client.At}
	if len(client.Hosts) == 1 { // a name with several addresses may be a load balancer's
		hints.Address = client.Hosts[0]
	}
	return hints
}

// Result says where a client runs.
type Result struct {
	Host, Zone cluster.Figure[string]
	Location   cluster.Location
	// PodBasis says how its pod was found, or why none was.
	PodBasis string
	// Labels are those of its metrics, completed from Location.
	Labels cluster.Labels
}

// Resolver locates the clients of one snapshot. It is not safe for concurrent use.
type Resolver struct {
	Now        time.Time
	Teams      Teams
	Zones      Zones
	Racks      []string // the brokers'
	Kubernetes cluster.KubernetesClusters

	networks     map[*cluster.Kubernetes]map[netip.Prefix]bool
	nodesInRacks map[string]*cluster.Node // by context; see nodeInRack
}

// Resolve locates one client.
func (r *Resolver) Resolve(h Hints) Result {
	result := Result{Host: cluster.Missing[string]("its address is shared through NAT"), Labels: h.Labels}
	if h.Address != "" && !h.SharedAddress {
		result.Host = cluster.Measure(h.Address, "the address that it connects from")
	}
	result.Location, result.PodBasis = r.locate(&h)
	at, labels := &result.Location, &result.Labels
	if at.Pod != "" {
		labels.Pod, labels.Namespace, labels.Workload = at.Pod, at.Namespace, at.Workload.Name
	} else if labels.Pod != "" {
		result.PodBasis = "the labels on its metrics"
	}
	zone, _ := r.nodeZone(at)
	labels.Node, labels.Zone = cmp.Or(at.Node, labels.Node), cmp.Or(labels.Zone, zone, at.Zone, at.ZoneID)
	result.Zone = r.zone(&h, at, result.Host)
	return result
}

// zone uses the brokers' name for the zone where they have one. A rack or label
// that matches no known zone is ignored, as it may be another name for any of them.
func (r *Resolver) zone(h *Hints, at *cluster.Location, host cluster.Figure[string]) cluster.Figure[string] {
	for _, label := range []string{h.Labels.ZoneID, h.Labels.Zone} {
		if zone, ok := r.knownZone(label); ok {
			return cluster.Measure(zone, "the zone label on its metrics")
		}
	}
	if zone, ok := r.nodeZone(at); ok {
		return cluster.Measure(zone, "the zone label of its node")
	}
	configured, basis := r.Zones.ofClient(h.Group, h.ClientID, host.Value)
	if zone, ok := r.knownZone(configured); ok {
		return cluster.Infer(zone, cluster.Exact, basis)
	}
	if zone, ok := r.knownZone(h.Rack); ok {
		return cluster.Infer(zone, cluster.Exact, "the rack that it advertises")
	}

	switch {
	case configured != "":
		return cluster.Missing[string]("no zone in the config matches a broker's rack: spell " + configured + " as the brokers do, or give it an alias")
	case at.Zone != "" || at.ZoneID != "":
		return cluster.Missing[string]("its node's zone, " + cmp.Or(at.Zone, at.ZoneID) + ", matches no broker's rack: make it an alias of a rack under zones in the config")
	case at.Node != "":
		return cluster.Missing[string]("its node's zone is unknown: let Rackpulse list nodes, and label them with topology.kubernetes.io/zone")
	case !host.Known():
		return cluster.Missing[string](host.Basis + ": give it a rack (Java's client.rack), or label its metrics with a zone")
	case h.Rack != "":
		return cluster.Missing[string]("its rack matches no broker's: correct it, or list its subnet under zones in the config")
	}
	return cluster.Missing[string]("its zone is unknown: give it a rack (Java's client.rack), or list its subnet under zones in the config")
}

// knownZone accepts a broker's rack, or a zone from the config. The config's zones
// are ignored if none of them is a broker's rack. That usually means that one side
// uses zone names and the other zone ids, and every byte would seem to cross zones.
func (r *Resolver) knownZone(name string) (string, bool) {
	if name == "" {
		return "", false
	}
	if rack, ok := r.rackOf(name); ok {
		return rack, true
	}
	var configured, sharesARack bool
	for _, zone := range r.Zones.names() {
		_, isRack := r.rackOf(zone)
		configured, sharesARack = configured || r.Zones.Name(zone) == r.Zones.Name(name), sharesARack || isRack
	}
	return name, configured && (sharesARack || len(r.Racks) == 0)
}

// rackOf returns the brokers' own name for a zone.
func (r *Resolver) rackOf(zone string) (string, bool) {
	if slices.Contains(r.Racks, zone) {
		return zone, true
	}
	for _, rack := range r.Racks {
		if r.Zones.Name(rack) == r.Zones.Name(zone) {
			return rack, true
		}
	}
	return "", false
}
