package analysis

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/analysis/verdict"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// group is what is remembered of one group.
type group struct {
	Type                   cluster.GroupType
	ProtocolType, Assignor string
	Coordinator            int32
	Team                   string
	Clients                []attribution.Client // its last members
	// When it was last listed, and when its commits and members were last read.
	Listed, CommitsSeen, MembersSeen time.Time
	Deleted                          bool

	Backlog lag.Tracker
	Roster  membership.Tracker

	Active   bool      // it has been seen with a member or making progress
	LastTurn time.Time // when it last made progress or had nothing to read
	Verdict  insight.Verdict
	Since    time.Time

	// skipped is set when its commits last moved forward without anyone reading.
	skipped  bool
	comeback comeback
}

// observe judges a listed group into out.
func (g *group) observe(seen *cluster.Group, c *cycle, out *insight.Group) {
	now := c.tick.Now
	g.Type, g.ProtocolType, g.Coordinator = seen.Type, seen.ProtocolType, seen.Coordinator
	g.Assignor = cmp.Or(seen.Assignor, g.Assignor) // Kafka shows none during a rebalance
	g.Listed, g.Deleted = now, false

	g.Team = c.settings.Teams.OfGroup(seen.Name, g.Clients...)

	*out = g.outline(seen.Name)
	out.State, out.Epoch = seen.State, seen.Epoch
	if seen.MembersKnown {
		out.MemberCount = cluster.Some(len(seen.Members))
	}
	if seen.Log == nil {
		out.Resolution = c.tick.Interval
	}
	if !seen.Kind().Has(cluster.Offsets) {
		g.conclude(out, verdict.Unseen(fmt.Sprintf("This is a %s group, not a group of consumers, so it is listed but not judged.", kind(seen))), now)
		return
	}

	facts := verdict.Case{Now: now, Interval: c.tick.Interval, Group: out, Previous: g.Verdict}
	if seen.CommitsKnown {
		facts.Backlog = g.followBacklog(seen, c)
		out.Lag, out.Partitions = facts.Backlog.Lag, facts.Backlog.Partitions
	}
	if seen.MembersKnown {
		facts.Membership = g.followMembers(seen, out.Partitions, c)
		describeMembers(out, facts.Membership)
		g.followTeam(out, c.settings.Teams)
	} else {
		out.LastMembers = g.Roster.LastSeen()
	}
	out.Hotspot, out.SpareConsumers = lag.Hotspot(out), lag.SpareConsumers(out)

	g.Active = g.Active || len(seen.Members) > 0 || g.Backlog.Unattended > 1
	facts.Active = g.Active
	if job, ok := c.settings.job(seen.Name); ok {
		facts.Job = cluster.Some(verdict.Job{Every: job.Every, LastTurn: g.LastTurn})
	}

	switch {
	case !seen.MembersKnown:
		g.conclude(out, verdict.Unseen("The group's coordinator did not describe it."), now)
	case !seen.CommitsKnown:
		g.conclude(out, verdict.Unseen("The group's commits could not be read."), now)
	default:
		g.conclude(out, g.comeback.temper(verdict.Judge(&facts), out, c.tick), now)
	}
}

// followTeam keeps a team that its members told while they are away.
func (g *group) followTeam(out *insight.Group, teams attribution.Teams) {
	if len(out.Members) == 0 {
		return
	}
	g.Clients = g.Clients[:0]
	for i := range out.Members {
		g.Clients = append(g.Clients, attribution.Client{ID: out.Members[i].ClientID, Pod: out.Members[i].Labels.PodName()})
	}
	g.Team = teams.OfGroup(out.Name, g.Clients...)
	out.Team = g.Team
}

func (g *group) followBacklog(seen *cluster.Group, c *cycle) lag.Report {
	tick := c.tick
	tick.Previous, g.CommitsSeen = g.CommitsSeen, tick.Now

	// A job's whole turn can fit between two looks.
	_, isJob := c.settings.job(seen.Name)
	attended := !seen.MembersKnown || g.Roster.Attended(seen) || isJob
	report := g.Backlog.Observe(seen, attended, lag.World{Snapshot: c.snap, Logs: c.memory.Logs}, tick)
	if report.AdvancedAt.Equal(tick.Now) || report.Records.Known() && report.Records.Value == 0 {
		g.LastTurn = tick.Now
	}

	tell := func(format string, n int64) {
		summary := fmt.Sprintf(format, seen.Name, human.Count(n, "record"))
		c.tell(timeseries.Instant(tick.Now, insight.Event{Kind: insight.OffsetReset, Group: seen.Name, Summary: summary}))
	}
	if report.Replayed > 0 {
		tell("The offsets of %s were moved back by %s.", report.Replayed)
	}
	if g.skipped = report.Skipped > 0; g.skipped {
		tell("The offsets of %s moved forward by %s while it had no members.", report.Skipped)
	}
	return report
}

func (g *group) followMembers(seen *cluster.Group, partitions []insight.Partition, c *cycle) membership.Report {
	tick := c.tick
	tick.Previous, g.MembersSeen = g.MembersSeen, tick.Now
	report := g.Roster.Observe(seen, partitions, membership.World{Clients: c.clients, Resolver: &c.resolver}, tick)
	// A job comes and goes at every turn, which is no news.
	if _, isJob := c.settings.job(seen.Name); report.Event != nil && !isJob {
		c.tell(*report.Event)
	}
	return report
}

// unlisted shows a group whose coordinator has not answered.
func (g *group) unlisted(name string, now time.Time) insight.Group {
	out := g.outline(name)
	out.LastMembers = g.Roster.LastSeen()
	g.conclude(&out, verdict.Unseen(fmt.Sprintf("The group's coordinator, last seen on broker %d, did not answer.", g.Coordinator)), now)
	return out
}

// outline is the group with every figure unknown.
func (g *group) outline(name string) insight.Group {
	const notRead = "not read from its coordinator"
	kind := cluster.Group{Type: g.Type, ProtocolType: g.ProtocolType, Assignor: g.Assignor}
	return insight.Group{
		Name: name, Team: g.Team, Type: g.Type, ProtocolType: g.ProtocolType, Kind: kind.Kind(), Assignor: g.Assignor,
		Coordinator: cluster.Some(g.Coordinator), Lag: lag.Unknown(notRead),
		Heartbeat: noTimer(notRead), Poll: noTimer(notRead),
	}
}

// conclude sets the diagnosis. A verdict keeps the onset that it began with.
func (g *group) conclude(out *insight.Group, d insight.Diagnosis, now time.Time) {
	if d.Verdict != g.Verdict {
		g.Verdict, g.Since = d.Verdict, cmp.Or(d.Since, now)
	}
	d.Since = g.Since
	out.Diagnosis = d
}

func kind(g *cluster.Group) string {
	if g.Type == cluster.ClassicGroup {
		return g.ProtocolType
	}
	return string(g.Type)
}
