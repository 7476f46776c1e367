package analysis

import (
	"net/netip"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/team"
)

// Settings is what the operator knows and Kafka does not.
type Settings struct {
	Cluster  string
	Interval time.Duration // between collections
	Subnets  []Subnet
	Jobs     []Job
	Teams    team.Directory
	Zones    cost.Zones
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

func (s *Settings) subnetOf(host string) (Subnet, bool) {
	var best Subnet // an invalid prefix has -1 bits
	if addr, err := netip.ParseAddr(host); err == nil {
		for _, subnet := range s.Subnets {
			if subnet.Prefix.Contains(addr.Unmap()) && subnet.Prefix.Bits() > best.Prefix.Bits() {
				best = subnet
			}
		}
	}
	return best, best.Prefix.IsValid()
}

func (s *Settings) job(group string) (Job, bool) {
	i := slices.IndexFunc(s.Jobs, func(j Job) bool { return j.Group == group })
	if i < 0 {
		return Job{}, false
	}
	return s.Jobs[i], true
}
