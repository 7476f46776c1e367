package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Share counts the members that are measured by their own metrics.
type Share struct{ Members, Measured int }

// Missing counts the members that are not measured.
func (s Share) Missing() int { return s.Members - s.Measured }

// Sentence states the share, without a full stop.
func (s Share) Sentence() string {
	if s.Members == 0 {
		return "No group has members to measure"
	}
	verb := "are"
	if s.Measured == 1 {
		verb = "is"
	}
	percent := 100 * s.Measured / s.Members // rounded down, so that 100% means all
	return fmt.Sprintf("%s of %s %s measured (%d%%)", human.Int(int64(s.Measured)), human.Count(s.Members, "member"), verb, percent)
}

// Coverage says which members have client metrics.
type Coverage struct {
	Share
	Gaps []Gap // those with the most unmeasured members first
}

// Gap is a group with members that are not measured.
type Gap struct {
	Group string
	Share
	Libraries []cluster.Library // of those members, sorted; the empty one is unidentified
}

// LibraryNames returns Libraries as text for display.
func (g *Gap) LibraryNames() string {
	names := make([]string, len(g.Libraries))
	for i, library := range g.Libraries {
		names[i] = cmp.Or(string(library), "unidentified")
	}
	return strings.Join(names, ", ")
}

// Measured reports whether a member's own metrics time its polls or heartbeats.
// Some sources that match a member do neither.
func Measured(m *insight.Member) bool {
	best := max(m.Poll.Current.Evidence, m.Poll.Worst.Evidence, m.Heartbeat.Current.Evidence)
	return m.Metrics != "" && best == cluster.Measured
}

// CoverageOf counts the members of every group that consumes.
func CoverageOf(c *insight.Cluster) Coverage {
	var all Coverage
	for i := range c.Groups {
		g := &c.Groups[i]
		if !g.Kind.Has(cluster.Offsets) {
			continue
		}
		gap := Gap{Group: g.Name, Share: Share{Members: len(g.Members)}}
		for j := range g.Members {
			if m := &g.Members[j]; Measured(m) {
				gap.Measured++
			} else if !slices.Contains(gap.Libraries, m.Library) {
				gap.Libraries = append(gap.Libraries, m.Library)
			}
		}
		all.Members, all.Measured = all.Members+gap.Members, all.Measured+gap.Measured
		if gap.Missing() > 0 {
			slices.Sort(gap.Libraries)
			all.Gaps = append(all.Gaps, gap)
		}
	}
	slices.SortStableFunc(all.Gaps, func(a, b Gap) int { return cmp.Compare(b.Missing(), a.Missing()) })
	return all
}

// Gateway is an address that analysis takes to be shared through NAT.
type Gateway struct {
	Host    string
	Members int
	Groups  []string // sorted
}

// Gateways lists the shared addresses of a cluster's members, sorted.
func Gateways(c *insight.Cluster) []Gateway {
	byHost := map[string]Gateway{}
	for i := range c.Groups {
		g := &c.Groups[i]
		for j := range g.Members {
			if m := &g.Members[j]; m.SharedAddress {
				seen := byHost[m.Host]
				if n := len(seen.Groups); n == 0 || seen.Groups[n-1] != g.Name {
					seen.Groups = append(seen.Groups, g.Name)
				}
				byHost[m.Host] = Gateway{m.Host, seen.Members + 1, seen.Groups}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byHost), func(a, b Gateway) int { return cmp.Compare(a.Host, b.Host) })
}

// What to do about a Gateway, and about a client that matches no member.
const (
	ForGateway   = "A shared address does not show where a member runs. Give each consumer its rack (Java's client.rack), and a client id of its own."
	ForUnmatched = "The metrics of these clients do not match exactly one member, so Rackpulse does not attach them to any. Give each consumer a client.id of its own. " +
		"A consumer that assigns its own partitions also needs records-lag and records-lead for each partition."
)
