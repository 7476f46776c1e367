package insight

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// TeamNames lists the configured teams, then attribution.Unattributed. It is empty
// where none is configured.
func (c *Cluster) TeamNames() []string {
	if len(c.Teams) == 0 {
		return nil
	}
	names := make([]string, 0, len(c.Teams)+1)
	for i := range c.Teams {
		names = append(names, c.Teams[i].Name)
	}
	return append(names, attribution.Unattributed)
}

// TeamOfGroup returns a group's team. A deleted group is matched by its name alone.
func (c *Cluster) TeamOfGroup(name string) string {
	if g := c.Group(name); g != nil && attribution.Attributed(g.Team) {
		return g.Team
	}
	return c.Teams.OfGroup(name)
}

// TeamOfTopic returns a topic's team. A deleted topic is matched by its name.
func (c *Cluster) TeamOfTopic(name string) string {
	if t := c.Topic(name); t != nil && attribution.Attributed(t.Team) {
		return t.Team
	}
	return c.Teams.OfTopic(name)
}

// TeamOfClient returns the team of the group that a client names, or else the
// team that matches its id or pod.
func (c *Cluster) TeamOfClient(client *cluster.Client) string {
	if client.Group != "" {
		if name := c.TeamOfGroup(client.Group); attribution.Attributed(name) {
			return name
		}
	}
	resolver := attribution.Resolver{Teams: c.Teams}
	return resolver.Resolve(attribution.HintsOf(client)).Team.Value
}

// TeamsOfFinding returns the teams of the groups that a finding affects, sorted.
func (c *Cluster) TeamsOfFinding(f *Finding) []string {
	names := make([]string, len(f.Groups))
	for i, group := range f.Groups {
		names[i] = c.TeamOfGroup(group)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// TeamOfRoute returns the team that a route had when it was counted, or else the
// team that its group or topic has now.
func (c *Cluster) TeamOfRoute(r *Route) string {
	switch {
	case attribution.Attributed(r.Team):
		return r.Team
	case r.Kind == Fetch || r.Kind == Replay:
		return c.TeamOfGroup(r.Group)
	case r.Topic != "":
		return c.TeamOfTopic(r.Topic)
	}
	return attribution.Unattributed
}
