// Package attribution says where a client runs, and which team owns a group, topic
// or client.
package attribution

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Hints is what Kafka and a client's metrics say about the client. Any may be empty.
type Hints struct {
	Group, ClientID string
	Address         string
	SharedAddress   bool // Address is a NAT gateway's or a proxy's
	Rack            string
	Labels          cluster.Labels
}

// HintsOf returns what a client's own metrics say about it.
func HintsOf(client *cluster.Client) Hints {
	hints := Hints{ClientID: client.ID, Rack: client.Rack, Labels: client.Labels}
	if len(client.Hosts) == 1 { // a name with several addresses may be a load balancer's
		hints.Address = client.Hosts[0]
	}
	return hints
}

// Result says where a client runs and whose it is. An unknown Team has the value
// Unattributed.
type Result struct{ Host, Pod, Team, Zone cluster.Figure[string] }

// Resolver attributes the clients of one cluster.
type Resolver struct {
	Teams Teams
	Zones Zones
	Racks []string // the brokers'
}

// Resolve attributes one client.
func (r *Resolver) Resolve(h Hints) Result {
	result := Result{
		Host: cluster.Missing[string]("its address is shared through NAT"),
		Pod:  cluster.Missing[string]("its metrics have no pod label"),
		Team: cluster.Figure[string]{Value: Unattributed, Basis: "no team in the config matches its client id or pod"},
	}
	if h.Address != "" && !h.SharedAddress {
		result.Host = cluster.Measure(h.Address, "the address that it connects from")
	}
	if pod := h.Labels.PodName(); pod != "" {
		result.Pod = cluster.Measure(pod, "the labels on its metrics")
	}
	if team := r.Teams.OfClient(Client{ID: h.ClientID, Pod: result.Pod.Value}); Attributed(team) {
		result.Team = cluster.Infer(team, cluster.Exact, "a team's pattern in the config")
	}
	result.Zone = r.zone(h, result.Host)
	return result
}

// zone uses the brokers' name for the zone where they have one. A rack or label
// that matches no known zone is ignored, as it may be another name for any of them.
func (r *Resolver) zone(h Hints, host cluster.Figure[string]) cluster.Figure[string] {
	if zone, ok := r.knownZone(h.Labels.Zone); ok {
		return cluster.Measure(zone, "the zone label on its metrics")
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
		return cluster.Missing[string]("no zone in the config is a broker's rack: spell " + configured + " as the brokers do, or give it an alias")
	case !host.Known():
		return cluster.Missing[string](host.Basis + ": give it a rack (Java's client.rack), or label its metrics with a zone")
	case h.Rack != "":
		return cluster.Missing[string]("its rack matches no broker's: correct it, or list its subnet under zones in the config")
	}
	return cluster.Missing[string]("give it a rack (Java's client.rack), or list its subnet under zones in the config")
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

// SharedAddresses finds the addresses of NAT gateways and proxies: those that Kafka
// sees for several pods, or for several processes whose own addresses differ.
func SharedAddresses(clients map[*cluster.Member]*cluster.Client) map[string]bool {
	const several = 3
	behind, shared := map[string][]string{}, map[string]bool{}
	for m, client := range clients {
		origin := client.Labels.Pod
		if origin == "" && len(client.Hosts) > 0 && !slices.Contains(client.Hosts, m.Host) {
			origin = client.Hosts[0]
		}
		if origin != "" && !shared[m.Host] && !slices.Contains(behind[m.Host], origin) {
			behind[m.Host] = append(behind[m.Host], origin)
			shared[m.Host] = len(behind[m.Host]) >= several
		}
	}
	return shared
}
