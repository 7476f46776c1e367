package analysis

import (
	"net"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// zone says where a member runs. A rack or label that is no broker's rack names
// no known place: it may be another spelling of any of them.
func (c *cycle) zone(hints membership.Whereabouts) cluster.Figure[string] {
	if slices.Contains(c.out.Zones, hints.Label) {
		return cluster.Measure(hints.Label, "the zone label on its metrics")
	}
	if subnet, ok := c.settings.subnetOf(hints.Host); ok {
		return cluster.Infer(subnet.Zone, cluster.Exact, "its address is in "+subnet.Prefix.String())
	}
	switch {
	case slices.Contains(c.out.Zones, hints.Rack):
		return cluster.Infer(hints.Rack, cluster.Exact, "the rack that it advertises")
	case hints.Host == "":
		return cluster.Missing[string]("its address is shared through NAT: set client.rack, or label its metrics with a zone")
	case hints.Rack != "":
		return cluster.Missing[string]("its rack matches no broker's: correct client.rack, or list its subnet under zones in the config")
	}
	return cluster.Missing[string]("set client.rack, or list its subnet under zones in the config")
}

// brokerZone places a broker that has no rack by its address.
func (c *cycle) brokerZone(address string) string {
	host, _, _ := net.SplitHostPort(address)
	subnet, _ := c.settings.subnetOf(host)
	return subnet.Zone
}
