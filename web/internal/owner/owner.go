// Package owner says whose things are, and narrows a cluster to one team's part.
package owner

import (
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/team"
)

// Teams lists the teams that can be chosen: the configured ones, then
// team.Unattributed. It is empty where none is configured.
func Teams(c *insight.Cluster) []string {
	if len(c.Teams) == 0 {
		return nil
	}
	names := make([]string, 0, len(c.Teams)+1)
	for i := range c.Teams {
		names = append(names, c.Teams[i].Name)
	}
	return append(names, team.Unattributed)
}

// Choose returns the team that a URL names, as the config spells it. Blank text
// chooses no team, which stands for all of them.
func Choose(c *insight.Cluster, text string) (name string, ok bool) {
	text = strings.TrimSpace(text)
	choices := append(Teams(c), team.Unattributed, "")
	if slices.Contains(choices, text) {
		return text, true
	}
	if i := slices.IndexFunc(choices, func(name string) bool { return strings.EqualFold(name, text) }); i >= 0 {
		return choices[i], true
	}
	return "", false
}

// Choices says what Choose accepts, to follow "must be".
func Choices(c *insight.Cluster) string {
	if len(c.Teams) == 0 {
		return "left out, as no team is configured"
	}
	return "one of " + strings.Join(Teams(c), ", ")
}

// OfGroup returns a group's team. One that no longer exists goes by its name.
func OfGroup(c *insight.Cluster, name string) string {
	if g := c.Group(name); g != nil {
		return ofGroup(c, g)
	}
	return c.Teams.OfGroup(name)
}

func ofGroup(c *insight.Cluster, g *insight.Group) string {
	if g.Team != "" {
		return g.Team
	}
	return c.Teams.OfGroup(g.Name)
}

// OfTopic returns a topic's team. One that no longer exists goes by its name.
func OfTopic(c *insight.Cluster, name string) string {
	if t := c.Topic(name); t != nil {
		return ofTopic(c, t)
	}
	return c.Teams.OfTopic(name)
}

func ofTopic(c *insight.Cluster, t *insight.Topic) string {
	if t.Team != "" {
		return t.Team
	}
	return c.Teams.OfTopic(t.Name)
}

// OfClient returns the team of the group that a client names, or else of its id
// or pod.
func OfClient(c *insight.Cluster, client *cluster.Client) string {
	if client.Group != "" {
		if name := OfGroup(c, client.Group); name != team.Unattributed {
			return name
		}
	}
	return c.Teams.OfClient(team.Client{ID: client.ID, Pod: client.Labels.PodName()})
}

// OfFinding returns the teams of the groups that a finding affects, sorted.
func OfFinding(c *insight.Cluster, f *insight.Finding) []string {
	names := make([]string, len(f.Groups))
	for i, group := range f.Groups {
		names[i] = OfGroup(c, group)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
