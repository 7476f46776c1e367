package analysis

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// sinkGroupPrefix begins the group id of a sink that does not override it.
const sinkGroupPrefix = "connect-"

// sink is what is remembered of a group that may be a Connect sink's.
type sink struct {
	// Connector is the one that its last members' client ids named, or empty if they named none.
	Connector   string
	MembersSeen time.Time // when it last had members
	// Status is the REST API's last answer, and Suspended the last time that the connector
	// was paused or stopped.
	Status    cluster.Maybe[cluster.Connector]
	Suspended time.Time

	report *insight.Sink // of this cycle; nil if the group is no sink's
}

// followSinks matches groups with connectors. It runs before the groups are judged.
func (c *cycle) followSinks() {
	for name := range c.memory.Sinks {
		if c.memory.Groups[name] == nil {
			delete(c.memory.Sinks, name)
		}
	}
	latest := map[string]time.Time{} // when each connector's tasks were last seen in any group
	for i := range c.snap.Groups {
		seen := &c.snap.Groups[i]
		if s := c.rememberTasks(seen); s != nil && s.MembersSeen.After(latest[s.Connector]) {
			latest[s.Connector] = s.MembersSeen
		}
	}

	groupOf := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.memory.Sinks)) {
		s := c.memory.Sinks[name]
		switch seen := c.snap.Group(name); {
		case seen != nil:
			s.report = s.match(seen, &c.snap.Connect)
		case c.snap.GroupsComplete:
			s.report = nil
		default: // its coordinator did not answer
			g := c.memory.Groups[name]
			s.report = s.match(&cluster.Group{Name: name, Type: g.Type, ProtocolType: g.ProtocolType}, &c.snap.Connect)
		}
		// A connector whose group id was changed has left its old group behind.
		if s.report == nil || latest[s.report.Connector.Value].After(s.MembersSeen) {
			s.report, s.Status = nil, cluster.Maybe[cluster.Connector]{}
			continue
		}
		s.followStatus(&c.snap.Connect, c.tick.Now)
		groupOf[s.report.Connector.Value] = name
	}
	for _, connector := range c.snap.Connect.Sinks {
		c.out.Connectors = append(c.out.Connectors, insight.Connector{Connector: connector, Group: groupOf[connector.Name]})
	}
}

// rememberTasks notes which connector a group's members belong to. It returns nil for a
// group that has shown no sign of being a sink's.
func (c *cycle) rememberTasks(seen *cluster.Group) *sink {
	var connector string
	for i := range seen.Members {
		if name, _, ok := cluster.SinkTaskOf(seen.Members[i].ClientID); ok {
			connector = name
			break
		}
	}
	s := c.memory.Sinks[seen.Name]
	if s == nil {
		if connector == "" && !strings.HasPrefix(seen.Name, sinkGroupPrefix) {
			return nil
		}
		s = &sink{}
		c.memory.Sinks[seen.Name] = s
	}
	if len(seen.Members) > 0 {
		s.Connector, s.MembersSeen = connector, c.tick.Now
	}
	return s
}

// match names the group's connector, or returns nil.
func (s *sink) match(seen *cluster.Group, connect *cluster.ConnectReport) *insight.Sink {
	name, usual := strings.CutPrefix(seen.Name, sinkGroupPrefix)
	kind := seen.Kind()
	switch {
	case s.Connector != "":
		return &insight.Sink{Connector: cluster.Infer(s.Connector, cluster.Exact, "the client ids of the group's members")}
	case !usual || kind != cluster.KindClassic && kind != cluster.KindConsumer:
		return nil
	case connect.Sink(name) != nil || s.Status.Value.Name == name && s.Status.Known:
		return &insight.Sink{Connector: cluster.Infer(name, cluster.Exact, "the group's name, and Connect's list of connectors")}
	case s.MembersSeen.IsZero() && seen.ProtocolType != "": // a group that only commits has none
		return &insight.Sink{Connector: cluster.Infer(name, cluster.Exact, "the group's name alone"), Guessed: true}
	}
	return nil
}

// followStatus keeps the last status while its worker does not answer, so that a failure
// or a pause does not seem to end because Connect cannot be reached.
func (s *sink) followStatus(connect *cluster.ConnectReport, now time.Time) {
	name := s.report.Connector.Value
	current, last := connect.Sink(name), s.Status
	s.Status = cluster.Maybe[cluster.Connector]{}
	switch {
	case current != nil:
		s.report.Source, s.Status = insight.SinkCurrent, cluster.Some(*current)
	case connect.Workers == 0:
		s.report.Source = insight.SinkNotConfigured
	case len(connect.Answered) == connect.Workers:
		s.report.Source = insight.SinkUnlisted
	case last.Value.Name == name && !slices.Contains(connect.Answered, last.Value.URL):
		s.report.Source, s.Status = insight.SinkRemembered, last
	default:
		s.report.Source = insight.SinkUnreachable
	}
	s.report.Status = s.Status
	if current != nil && (current.Suspended() || last.Value.Suspended()) {
		s.Suspended = now
	}
}

// sinkOf returns a group's sink, or nil, and when its connector was last paused or stopped.
func (c *cycle) sinkOf(group string) (*insight.Sink, time.Time) {
	if s := c.memory.Sinks[group]; s != nil {
		return s.report, s.Suspended
	}
	return nil, time.Time{}
}
