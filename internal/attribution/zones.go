package attribution

import (
	"maps"
	"net/netip"
	"slices"
)

// Zones is what the config says about zones.
type Zones struct {
	Subnets []Subnet // the longest matching prefix wins
	// Aliases maps other names of a zone to the one that traffic is kept under.
	// Kafka itself matches racks exactly, whatever is said here.
	Aliases map[string]string
	Rules   []ZoneRule // the first that matches wins
	Own     string     // where Rackpulse runs; empty if unknown
}

// Subnet places the addresses that it holds in a zone.
type Subnet struct {
	Prefix netip.Prefix
	Zone   string
}

// ZoneRule places clients in a zone by patterns like a Team's.
type ZoneRule struct {
	Zone            string
	Groups, Clients []string
	Topics          []string // those whose producers all run there
}

// Name returns the name that a zone's traffic is kept under.
func (z *Zones) Name(zone string) string {
	if len(z.Aliases) == 0 || zone == "" {
		return zone
	}
	if name, ok := z.Aliases[zone]; ok {
		return name
	}
	return zone
}

// OfBroker returns the zone of a broker's host:port, or the empty string.
func (z *Zones) OfBroker(address string) string {
	endpoint, _ := netip.ParseAddrPort(address) // no subnet holds the zero address
	return z.subnetOf(endpoint.Addr()).Zone
}

// OfProducers returns the zone that a rule gives a topic's producers, or the empty string.
func (z *Zones) OfProducers(topic string) string {
	return z.byRule(func(r *ZoneRule) bool { return MatchesAny(r.Topics, topic) })
}

// ofClient returns the zone that the config gives a client, and how; or the empty string.
func (z *Zones) ofClient(group, id, address string) (zone, basis string) {
	zone = z.byRule(func(r *ZoneRule) bool { return MatchesAny(r.Clients, id) || group != "" && MatchesAny(r.Groups, group) })
	if zone != "" || len(z.Subnets) == 0 {
		return zone, "a zone rule in the config"
	}
	addr, _ := netip.ParseAddr(address) // no subnet holds the zero address
	subnet := z.subnetOf(addr)
	return subnet.Zone, "its address is in " + subnet.Prefix.String()
}

func (z *Zones) byRule(matches func(*ZoneRule) bool) string {
	for i := range z.Rules {
		if matches(&z.Rules[i]) {
			return z.Rules[i].Zone
		}
	}
	return ""
}

func (z *Zones) subnetOf(addr netip.Addr) Subnet {
	var best Subnet // an invalid prefix has -1 bits
	for _, subnet := range z.Subnets {
		if subnet.Prefix.Contains(addr.Unmap()) && subnet.Prefix.Bits() > best.Prefix.Bits() {
			best = subnet
		}
	}
	return best
}

// names lists every zone that the config mentions. It may repeat some.
func (z *Zones) names() []string {
	names := slices.AppendSeq([]string{z.Own}, maps.Values(z.Aliases))
	for _, subnet := range z.Subnets {
		names = append(names, subnet.Zone)
	}
	for _, rule := range z.Rules {
		names = append(names, rule.Zone)
	}
	return names
}
