package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// followGroups judges every group.
func (c *cycle) followGroups() {
	moves := map[coordinatorMove][]string{}

	before := c.listed
	c.out.Groups, c.listed = make([]insight.Group, len(c.snap.Groups)), make([]*group, len(c.snap.Groups))
	for i := range c.snap.Groups {
		seen := &c.snap.Groups[i]
		var g *group
		if i < len(before) && before[i].name == seen.Name { // usually so, and quicker than the map
			g = before[i]
		} else {
			g = c.memory.Groups[seen.Name]
		}
		if g == nil {
			g = &group{Coordinator: seen.Coordinator, LastTurn: c.tick.Now}
			c.memory.Groups[seen.Name] = g
		} else {
			g.followSources(seen, c)
		}
		c.listed[i], g.name = g, seen.Name
		if g.Coordinator != seen.Coordinator {
			move := coordinatorMove{g.Coordinator, seen.Coordinator}
			moves[move] = append(moves[move], seen.Name)
		}

		c.followCoordinator(g, seen)
		c.noteFailover(seen.Name, g)
		g.observe(seen, c, &c.out.Groups[i])
	}
	c.addMoveEvents(moves)
	c.followUnlistedGroups()
}

func (c *cycle) followUnlistedGroups() {
	listed := len(c.out.Groups)
	if listed == len(c.memory.Groups) {
		return
	}
	for name, g := range c.memory.Groups {
		switch absent := c.tick.Now.Sub(g.Listed); {
		case g.Type == cluster.NoGroup && c.snap.Group(name) == nil: // only its metrics showed it
			delete(c.memory.Groups, name)
		case absent == 0:
		case c.out.Ignores(name), absent > thresholds.UnlistedGroupMemory, c.snap.GroupsComplete && absent.Abs() > thresholds.DeletedGroupMemory:
			delete(c.memory.Groups, name)
		case c.snap.GroupsComplete:
			g.Deleted = true
		case !g.Deleted:
			c.noteFailover(name, g)
			out := g.unlisted(name, c)
			out.Sink, _ = c.sinkOf(name)
			c.out.Groups = append(c.out.Groups, out)
		}
	}
	if len(c.out.Groups) > listed {
		slices.SortFunc(c.out.Groups, func(a, b insight.Group) int { return cmp.Compare(a.Name, b.Name) })
	}
}

// KnownGroups returns the groups that existed when they were last looked for, with only
// their Name, Type, ProtocolType and Coordinator.
func (s *State) KnownGroups() (groups []cluster.Group) {
	for name, g := range s.memory.Groups {
		if !g.Deleted && g.Type != cluster.NoGroup {
			groups = append(groups, cluster.Group{Name: name, Type: g.Type, ProtocolType: g.ProtocolType, Coordinator: g.Coordinator})
		}
	}
	return groups
}

type coordinatorMove struct{ from, to int32 }

func (c *cycle) addMoveEvents(moves map[coordinatorMove][]string) {
	byBrokers := func(a, b coordinatorMove) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) }
	for _, move := range slices.SortedFunc(maps.Keys(moves), byBrokers) {
		add := func(group, subject string) {
			summary := fmt.Sprintf("The coordinator of %s moved from broker %d to broker %d.", subject, move.from, move.to)
			c.addEvents(timeseries.Instant(c.tick.Now, insight.Event{Kind: insight.CoordinatorMove, Group: group, Summary: summary}))
		}
		if names := moves[move]; len(names) > timeseries.MaxEventsPerKind {
			add("", human.Count(len(names), "group"))
		} else {
			for _, name := range names {
				add(name, name)
			}
		}
	}
}
