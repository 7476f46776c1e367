package alert

import (
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// What a resolution says when the alert ends without a recovery.
const (
	groupDeleted   = "The group was deleted before any recovery was seen."
	groupIgnored   = "The config now ignores the group. The trouble may still be there."
	newIncident    = "A new incident has begun, and has an alert of its own."
	nowCritical    = "This warning has been replaced by a critical alert."
	clusterRemoved = "The cluster is no longer in Rackpulse's config, so its state is unknown."
	nowMuted       = "The alert has been muted in the config. The trouble may still be there."
)

// recovery says what is true in c about the subject of an alert whose trouble is no longer seen.
func (p *Policy) recovery(c *insight.Cluster, a *Alert) string {
	switch {
	case a.Kind == LostSight:
		return "Rackpulse can read the cluster again."
	case a.Kind == StoreFailing:
		return "The database works again."
	case p.mutes(c.Name, a.Cause, a.Groups):
		return nowMuted
	}
	switch a.Cause {
	case insight.GroupCause:
		name, _ := groupOf(a.Subject)
		if g := c.Group(name); g != nil {
			return shortSentence("The group has recovered. " + g.Summary)
		}
		return "The group recovered, and is no longer listed."
	case insight.BrokerDown:
		up := slices.DeleteFunc(slices.Clone(c.Brokers), func(b insight.Broker) bool { return b.Down() })
		return fmt.Sprintf("The broker is no longer down. Brokers up: %d of %d.", len(up), len(c.Brokers))
	}
	return "It no longer holds up the " + human.Count(len(a.Groups), "group") + " that it affected."
}
