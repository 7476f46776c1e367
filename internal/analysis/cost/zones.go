package cost

import "github.com/rackpulse/rackpulse/internal/team"

// Zones is what the operator knows about zones beyond subnets.
type Zones struct {
	// Aliases maps other names of a zone to the one that traffic is kept under.
	// Kafka itself matches racks exactly, whatever is said here.
	Aliases map[string]string
	Rules   []ZoneRule // the first that matches wins
	Own     string     // where Rackpulse runs; empty if unknown
}

// ZoneRule places clients in a zone by patterns, as in a team.
type ZoneRule struct {
	Zone            string
	Groups, Clients []string
	Topics          []string // those whose producers all run there
}

// Name returns the name that a zone's traffic is kept under.
func (z *Zones) Name(zone string) string {
	if name, ok := z.Aliases[zone]; ok && zone != "" {
		return name
	}
	return zone
}

// OfClient returns the zone that a rule gives a client, or the empty string. A
// producer has no group.
func (z *Zones) OfClient(group, id string) string {
	for _, rule := range z.Rules {
		if team.MatchesAny(rule.Clients, id) || group != "" && team.MatchesAny(rule.Groups, group) {
			return rule.Zone
		}
	}
	return ""
}

func (z *Zones) ofProducers(topic string) string {
	for _, rule := range z.Rules {
		if team.MatchesAny(rule.Topics, topic) {
			return rule.Zone
		}
	}
	return ""
}
