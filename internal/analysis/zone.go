package analysis

import (
	"net/netip"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// zone says where a client runs, as the brokers spell it where they do. A rack or
// label that is no known zone names no place: it may be another spelling of any.
func (c *cycle) zone(hints membership.Whereabouts) cluster.Figure[string] {
	if zone, ok := c.knownZone(hints.Label); ok {
		return cluster.Measure(zone, "the zone label on its metrics")
	}
	configured, basis := c.settings.Zones.OfClient(hints.Group, hints.ClientID), "a zone rule in the config"
	if subnet, ok := c.settings.subnetOf(hints.Host); ok && configured == "" {
		configured, basis = subnet.Zone, "its address is in "+subnet.Prefix.String()
	}
	if zone, ok := c.knownZone(configured); ok {
		return cluster.Infer(zone, cluster.Exact, basis)
	}
	if zone, ok := c.knownZone(hints.Rack); ok {
		return cluster.Infer(zone, cluster.Exact, "the rack that it advertises")
	}

	switch {
	case configured != "":
		return cluster.Missing[string]("no zone in the config is a broker's rack: spell " + configured + " as the brokers do, or give it an alias")
	case hints.Host == "":
		return cluster.Missing[string]("its address is shared through NAT: set client.rack, or label its metrics with a zone")
	case hints.Rack != "":
		return cluster.Missing[string]("its rack matches no broker's: correct client.rack, or list its subnet under zones in the config")
	}
	return cluster.Missing[string]("set client.rack, or list its subnet under zones in the config")
}

// knownZone accepts a broker's zone, or one from the config. The config is not
// believed when it shares no zone with the brokers: names against ids are far
// likelier than that, and would make every byte look as if it crossed.
func (c *cycle) knownZone(name string) (string, bool) {
	if name == "" {
		return "", false
	}
	if rack, ok := c.rackOf(name); ok {
		return rack, true
	}
	zones := &c.settings.Zones
	listed := c.configures(func(zone string) bool { return zones.Name(zone) == zones.Name(name) })
	return name, listed && (len(c.out.Zones) == 0 || c.configures(func(zone string) bool {
		_, shared := c.rackOf(zone)
		return shared
	}))
}

// rackOf returns the brokers' own name for a zone.
func (c *cycle) rackOf(zone string) (string, bool) {
	if slices.Contains(c.out.Zones, zone) {
		return zone, true
	}
	for _, rack := range c.out.Zones {
		if c.settings.Zones.Name(rack) == c.settings.Zones.Name(zone) {
			return rack, true
		}
	}
	return "", false
}

// configures reports whether the config names a zone that fits.
func (c *cycle) configures(fits func(zone string) bool) bool {
	for _, subnet := range c.settings.Subnets {
		if fits(subnet.Zone) {
			return true
		}
	}
	for _, rule := range c.settings.Zones.Rules {
		if fits(rule.Zone) {
			return true
		}
	}
	for _, zone := range c.settings.Zones.Aliases {
		if fits(zone) {
			return true
		}
	}
	return fits(c.settings.Zones.Own)
}

// brokerZone places a broker that has no rack by its address.
func (c *cycle) brokerZone(address string) string {
	endpoint, err := netip.ParseAddrPort(address)
	if err != nil {
		return ""
	}
	subnet, _ := c.settings.subnetOf(endpoint.Addr().String())
	return subnet.Zone
}

func (c *cycle) producerZone(client *cluster.Client) string {
	hints := membership.Whereabouts{ClientID: client.ID, Rack: client.Rack, Label: client.Labels.Zone}
	if len(client.Hosts) == 1 { // a name with several addresses may be a load balancer's
		hints.Host = client.Hosts[0]
	}
	return c.zone(hints).Value
}
