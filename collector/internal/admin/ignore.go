package admin

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Ignore holds the patterns of the groups and topics that are left out.
type Ignore struct{ Groups, Topics []string }

func (i Ignore) group(name string) bool { return attribution.MatchesAny(i.Groups, name) }

// topic is false for the offsets topic, which the groups' coordinators and commit times come from.
func (i Ignore) topic(name string) bool {
	return name != offsetsTopic && attribution.MatchesAny(i.Topics, name)
}

// ignores also knows topics that the metadata does not list.
func (c *catalog) ignores(topic string) bool {
	if t := c.byName[topic]; t != nil {
		return t.ignored
	}
	return c.ignore.topic(topic)
}

var _ = slices.Clone[[]cluster.Commit]
