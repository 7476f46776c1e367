package analysis

import (
	"net/netip"
	"time"
)

// Settings is what the operator knows and Kafka does not.
type Settings struct {
	Cluster  string
	Interval time.Duration // between collections
	Subnets  []Subnet
	Jobs     []Job
}

// Subnet places the members whose address it holds in a zone. The longest
// matching prefix wins.
type Subnet struct {
	Prefix netip.Prefix
	Zone   string
}

// Job declares that a group drains its topics once Every, and rests in between.
type Job struct {
	Group string
	Every time.Duration
}
