package cost

// Zones is what the operator knows about zones beyond subnets.
type Zones struct {
	// Aliases maps other names of a zone to the one that traffic is kept under.
	// Kafka itself matches racks exactly, whatever is said here.
	Aliases map[string]string
	Rules   []ZoneRule
	Own     string // where Rackpulse runs; empty if unknown
}

// ZoneRule places members in a zone by patterns, as in a team.
type ZoneRule struct {
	Zone            string
	Groups, Clients []string
}

// Name returns the name that a zone's traffic is kept under.
func (z *Zones) Name(zone string) string {
	if name, ok := z.Aliases[zone]; ok && zone != "" {
		return name
	}
	return zone
}
