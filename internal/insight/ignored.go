package insight

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
)

// Ignores reports whether the config leaves a group out, so that its absence does not mean
// that it was deleted.
func (c *Cluster) Ignores(group string) bool {
	_, readsOnlyIgnored := slices.BinarySearch(c.Ignored.Readers, group)
	return readsOnlyIgnored || attribution.MatchesAny(c.Ignored.GroupPatterns, group)
}

// IgnoredTrafficNote belongs beside the cost of a cluster of which something is ignored.
const IgnoredTrafficNote = "The groups and topics that the config ignores are not counted."
