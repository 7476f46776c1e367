package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/jobs"
	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/analysis/verdict"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// group is what is remembered of one group.
type group struct {
	name string // set once it is listed

	Type                   cluster.GroupType
	ProtocolType, Assignor string
	Coordinator            int32
	Team                   string
	Clients                []attribution.Client // its last members
	Service                attribution.Service
	Workloads              []pods.Workload // of its last members
	Listed                 time.Time       // when a broker last listed it
	Deleted                bool
	FromMetrics            cluster.FromMetrics

	Visibility visibility
	Partitions commits.Table
	Backlog    lag.Tracker
	Membership membership.Tracker
	Runs       jobs.Tracker
	Pods       pods.Tracker

	Active   bool      // it has been seen with a member or making progress
	LastTurn time.Time // when it last made progress or had nothing to read; checkpoints fix its name
	// The primary verdict with its onset, and the symptoms, of the previous cycle.
	Verdict  insight.Verdict
	Since    time.Time
	Symptoms []insight.Symptom

	// skipped is set when its commits last moved forward without anyone reading.
	skipped bool
	atQuota bool // in the previous cycle
	cron    *parsedCron
	kept    *verdict.Kept

	readIn    int  // the latest cycle in which both its commits and its members were read
	abandoned bool // it then had no reader, and was no job's, sink's or Streams application's
	inBase    bool // nothing has happened to it since the latest Base
}

// observe judges a listed group into out.
func (g *group) observe(seen *cluster.Group, c *cycle, out *insight.Group) {
	follows := g.readIn > 0 && g.readIn == c.cycles-1
	sameMembers := follows && g.Membership.Unchanged(seen)
	g.inBase = g.inBase && sameMembers && g.Coordinator == seen.Coordinator
	g.Type, g.ProtocolType, g.Coordinator = seen.Type, seen.ProtocolType, seen.Coordinator
	g.Assignor = cmp.Or(seen.Assignor, g.Assignor) // Kafka shows none during a rebalance
	g.Listed, g.Deleted = c.tick.Now, false
	if !follows || !c.sameOwnerRules {
		g.setOwner(seen.Name, c)
	}

	g.describe(seen.Name, out)
	out.State, out.Epoch = seen.State, seen.Epoch
	if seen.MembersKnown {
		out.MemberCount = cluster.Some(len(seen.Members))
	}
	if seen.Log == nil {
		out.Resolution = c.tick.Interval
	}
	c.input = verdict.Input{Now: c.tick.Now, Interval: c.tick.Interval, Group: out}
	in := &c.input
	out.Sink, in.SinkSuspended = c.sinkOf(seen.Name)
	if !out.Kind.Has(cluster.Offsets) {
		g.judge(in, c)
		return
	}
	if seen.CommitsKnown && seen.MembersKnown {
		g.readIn = c.cycles
	}

	g.followPods(seen.Name, c)
	isJob := g.isJob(seen.Name, c)
	commitsNothing := seen.Log == nil || len(seen.Log.Commits) == 0
	if seen.CommitsKnown {
		stillAbandoned := g.abandoned && sameMembers && commitsNothing && out.Sink == nil
		g.followBacklog(&lag.Input{Group: seen, SameMembers: sameMembers, Abandoned: stillAbandoned, Active: g.Active}, isJob, c, &in.Backlog)
		out.Lag, out.Partitions, out.ListPartitions = in.Backlog.Lag, in.Backlog.Partitions, in.Backlog.List
	}
	if in.Backlog.SelfAssigned {
		out.Kind = cluster.KindSelfAssigned
	}
	if seen.MembersKnown {
		in.Membership = g.followMembers(seen, isJob, &in.Backlog, c)
		describeMembers(out, in.Membership)
		countEvictions(out, in.Membership.Exits, c.tick.Now)
		g.followOwner(out, c)
		in.Workloads = g.Pods.Assess(podMembers(in.Membership.Members), g.Workloads, &c.kubernetes)
	} else {
		out.LastMembers = g.Membership.LastSeen()
	}
	out.Hotspot, out.SpareConsumers = in.Backlog.HotspotOf(out), in.Backlog.SpareConsumersOf(out)
	describeSources(seen, out)
	in.Backlog.Lag = out.Lag

	g.Active = g.Active || len(seen.Members) > 0 || g.Backlog.Unattended >= thresholds.SelfAssignedAdvances
	in.Active, out.Abandoned = g.Active, !g.Active
	if isStreams(out) {
		in.InternalTopic = func(topic string) bool { return readsBack(streamsRole(seen.Name, topic)) }
	}
	in.Visibility = g.Visibility.observe(seen, c.tick)
	in.ResumedAt = g.Visibility.graceBegan
	g.followJob(in, c)
	g.followQuotas(in, c)
	was, symptoms := g.Verdict, g.Symptoms
	g.judge(in, c)

	unread := len(seen.Members) == 0 && g.Backlog.Unattended < thresholds.SelfAssignedAdvances
	g.abandoned = unread && !isJob && out.Sink == nil && in.InternalTopic == nil
	sameVerdict := g.Verdict == was && len(g.Symptoms) == len(symptoms)
	g.inBase = g.inBase && g.abandoned && sameVerdict && commitsNothing && !in.Backlog.Moved && in.Membership.Event == nil
	// No group can be summed at first sight, when the partitions of all would be the peak of memory.
	if g.abandoned && !g.Active && !follows && len(out.Partitions) > 0 {
		out.ListPartitions = in.Backlog.Lister(c.snap)
	}
	if out.ListPartitions != nil {
		out.Partitions = nil
	}
	nothingToRead := !in.Backlog.HasBacklog && !in.Backlog.AdvancedAt.Equal(c.tick.Now)
	// The ledger looks up the owners of a group with client metrics in every cycle.
	if commitsNothing && !g.Membership.HasMetrics() && (nothingToRead || len(seen.Members) == 0 && !in.Backlog.SelfAssigned) {
		g.Partitions.Pack()
	}
}

// unlisted describes a group whose coordinator has not answered.
func (g *group) unlisted(name string, c *cycle) insight.Group {
	var out insight.Group
	g.describe(name, &out)
	out.LastMembers = g.Membership.LastSeen()
	coordinator := c.snap.Broker(g.Coordinator)
	throttled := coordinator != nil && coordinator.Throttled
	g.judge(&verdict.Input{Now: c.tick.Now, Group: &out, Visibility: insight.Unobserved, Unlisted: true, Throttled: throttled}, c)
	return out
}

// judge sets the group's diagnosis. A symptom keeps its onset for as long as it lasts,
// except that it takes its rule's latest one on becoming the primary symptom.
func (g *group) judge(in *verdict.Input, c *cycle) {
	if was := g.symptom(insight.FallingBehind); was != nil {
		in.FellBehind = was.Severity
	}
	var r verdict.Result
	r, g.kept = c.judge.DiagnoseOrKeep(in, g.kept)
	if in.Visibility != insight.Unobserved {
		g.Visibility.neededAttention = r.NeedsAttention
	}
	if r.Verdict != g.Verdict {
		g.Verdict, g.Since = r.Verdict, cmp.Or(r.Since, in.Now)
	}
	r.Since = g.Since
	symptoms := c.symptoms[:0]
	for _, s := range r.Symptoms {
		switch was := g.symptom(s.Verdict); {
		case s.Verdict == r.Verdict:
			s.Since = r.Since
		case was != nil:
			s.Since = was.Since
		default:
			s.Since = cmp.Or(s.Since, in.Now)
		}
		symptoms = append(symptoms, s)
	}
	if !slices.Equal(symptoms, g.Symptoms) {
		g.Symptoms = append([]insight.Symptom(nil), symptoms...) // earlier insights share the old slice
	}
	c.symptoms = symptoms
	in.Group.Diagnosis, in.Group.Symptoms, in.Group.Visibility = r.Diagnosis, g.Symptoms, r.Visibility
}

// symptom returns the previous cycle's symptom with that verdict, or nil.
func (g *group) symptom(v insight.Verdict) *insight.Symptom {
	if i := slices.IndexFunc(g.Symptoms, func(s insight.Symptom) bool { return s.Verdict == v }); i >= 0 {
		return &g.Symptoms[i]
	}
	return nil
}

// followBacklog completes in, and fills in report.
func (g *group) followBacklog(in *lag.Input, isJob bool, c *cycle, report *lag.Report) {
	seen := in.Group
	if !in.Abandoned || in.Active {
		in.Group = withPurges(seen, c.snap)
	}
	in.Snapshot, in.Logs, in.Tick = c.snap, c.memory.Logs, g.Visibility.readCommits(c.tick)
	// A whole run of a job can fit between two cycles.
	in.HadMembers = !seen.MembersKnown || g.Membership.HadMembers(seen) || isJob
	g.Backlog.Observe(in, &g.Partitions, report)
	for _, name := range report.Topics {
		topic := c.out.Topic(name)
		topic.Groups = append(topic.Groups, seen.Name)
	}

	addReset := func(format string, n int64) {
		summary := fmt.Sprintf(format, seen.Name, human.Count(n, "record"))
		c.addEvents(timeseries.Instant(c.tick.Now, insight.Event{Kind: insight.OffsetReset, Group: seen.Name, Summary: summary}))
	}
	if report.Replayed > 0 {
		addReset("The offsets of %s were moved back by %s.", report.Replayed)
	}
	g.skipped = report.Skipped > 0
	if g.skipped {
		addReset("The offsets of %s moved forward by %s while it had no members.", report.Skipped)
	}
}

func (g *group) followPods(name string, c *cycle) {
	events := g.Pods.Observe(name, &c.kubernetes)
	c.addEvents(events...)
	if slices.ContainsFunc(events, func(e insight.Event) bool {
		return e.Kind == insight.OOMKill || e.Kind == insight.PodRestart || e.Kind == insight.CrashLoop
	}) {
		c.evicted[name] = true
	}
}

func (g *group) followMembers(seen *cluster.Group, isJob bool, backlog *lag.Report, c *cycle) membership.Report {
	tick := g.Visibility.readMembers(c.tick)
	report := g.Membership.Observe(membership.Input{
		Group: seen, Tick: tick, ResumedAt: g.Visibility.MembersResumed, Clients: c.clients, Resolver: &c.resolver,
		Stops:          func(at cluster.Location) []pods.Stop { return g.Pods.Stops(at, &c.kubernetes) },
		SamePartitions: backlog.Unchanged || backlog.Summed, Buffer: c.members,
	}, &g.Partitions, backlog.Partitions)
	c.members = report.Members
	if report.Event != nil && slices.ContainsFunc(report.Exits, func(e membership.Exit) bool { return e.Cause == insight.Crash || e.Cause == insight.PollTimeout }) {
		c.evicted[seen.Name] = true
	}
	if report.Event != nil && !isJob { // a job joins and leaves in every run
		c.addEvents(*report.Event)
	}
	return report
}

const notRead = "not read from its coordinator"

var lagNotRead, timerNotRead = lag.Unknown(notRead), noTimer(notRead)

// describe fills in an empty out, with every figure unknown.
func (g *group) describe(name string, out *insight.Group) {
	described := cluster.Group{Type: g.Type, ProtocolType: g.ProtocolType, Assignor: g.Assignor}
	out.Name, out.Team, out.Service, out.Coordinator = name, g.Team, g.Service, cluster.Some(g.Coordinator)
	out.Type, out.ProtocolType, out.Kind, out.Assignor = g.Type, g.ProtocolType, described.Kind(), g.Assignor
	out.Lag, out.Heartbeat, out.Poll = lagNotRead, timerNotRead, timerNotRead
}
