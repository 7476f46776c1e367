package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// wording is the text of one symptom.
type wording struct {
	summary string
	facts   []insight.Fact
}

func (w *wording) say(format string, args ...any) { w.summary = fmt.Sprintf(format, args...) }

func (w *wording) fact(e cluster.Evidence, format string, args ...any) {
	w.facts = append(w.facts, insight.Fact{Text: fmt.Sprintf(format, args...), Evidence: e})
}

// byPod names a member by its pod, if Kubernetes gives one.
func byPod(m *membership.Member) string {
	if m.Location.Pod == "" {
		return m.Name
	}
	return m.Location.Pod + " in " + m.Location.Namespace
}

// describe words the primary symptom in full.
func (s *Signals) describe(sym *symptom) insight.Diagnosis {
	w := s.word(sym)
	s.addSinkFacts(&w, sym)
	if m := sym.member; m != nil && m.Location.Pod != "" && s.stopOf(sym) == nil {
		w.fact(cluster.Measured, "The pod of %s is %s.", m.Name, byPod(m))
	}
	if len(sym.stoppedAt) > 0 {
		w.fact(cluster.Measured, "Commits stopped in %s. If a record is the cause, it is at or near that offset.", listStalls(sym.stoppedAt))
	}
	if sym.severity > insight.None && !s.aboutAbandoned(sym) {
		s.addBacklogFacts(&w)
	}
	if s.capabilities.Has(cluster.Offsets) {
		s.addLagNotes(&w)
	}
	if sym.inGrace {
		w.fact(cluster.Measured, "Rackpulse could not read the group, or its coordinator was changing, until %s ago.", human.Duration(s.since(s.ResumedAt)))
	}
	d := insight.Diagnosis{
		Verdict: sym.verdict, Severity: sym.severity, Since: sym.onset, Summary: w.summary, Facts: w.facts, Advice: s.advise(sym),
		Partition: sym.partition, Offset: sym.offset,
	}
	if sym.member != nil {
		d.Member, d.Host = sym.member.Name, sym.member.Host
		d.Pod, d.Node = sym.member.Labels.PodName(), sym.member.Location.Node
	}
	if stop := s.stopOf(sym); stop != nil {
		d.Stop, d.Node = &stop.PodStop, stop.Node
		d.Pod = cluster.Labels{Namespace: stop.Namespace, Pod: stop.Pod}.PodName()
	}
	return d
}

// word falls back on the verdict's description for a symptom that has no summary of its own.
func (s *Signals) word(sym *symptom) (w wording) {
	switch {
	case s.aboutPods(sym):
		s.wordPods(&w, sym)
	case s.aboutSink(sym):
		s.wordSink(&w, sym)
	case sym.aboutJob():
		s.wordJob(&w, sym)
	case sym.reason == retriesRecords:
		s.wordRereader(&w, sym)
	case sym.reason == commitReturns:
		s.wordReturn(&w)
	case sym.reason == notAcknowledged:
		s.wordNotAcknowledged(&w, sym)
	case sym.verdict == insight.LosingData:
		s.wordLoss(&w)
	case sym.verdict == insight.HeartbeatLost:
		s.wordHeartbeat(&w, sym)
	case sym.verdict == insight.SlowPoll:
		s.wordPoll(&w, sym)
	case sym.verdict == insight.Rebalancing:
		s.wordRebalance(&w, sym)
	case sym.verdict == insight.NoMembers:
		s.wordNoMembers(&w, sym)
	case sym.verdict == insight.Stalled:
		s.wordStall(&w, sym)
	case sym.verdict == insight.Rewound:
		w.say("The group's offsets were moved back by %s; %s still to read again.", records(s.Backlog.Rewind.Records), human.Int(s.Backlog.Rewind.Remaining))
	case sym.verdict == insight.FallingBehind:
		s.wordFallingBehind(&w, sym)
	case sym.verdict == insight.Lagging:
		s.wordLagging(&w)
	case sym.verdict == insight.Unknown:
		s.wordUnknown(&w, sym)
	case sym.reason == keepingUp:
		w.summary = s.keepingUpSummary()
	default:
		w.summary = sym.verdict.Traits().Description
	}
	s.addWorkloadState(&w, sym)
	s.addFetchLimits(&w, sym)
	return w
}

func (s *Signals) wordLoss(w *wording) {
	w.say("Kafka deleted %s before the group read them, most in %s.", records(s.Backlog.Loss.Records), s.Backlog.Loss.Partition.Label())
	w.fact(cluster.Measured, "Its committed offset was below the log start offset.")
	if !s.Active {
		w.fact(cluster.Measured, "It has had no member and no progress since Rackpulse first saw it, so it may be abandoned.")
	}
}

func (s *Signals) wordHeartbeat(w *wording, sym *symptom) {
	m := sym.member
	session := membership.FormatLimit(m.Heartbeat.Limit)
	switch sym.reason {
	case heartbeatLate:
		w.say("%s has sent no heartbeat for %s of its %s session timeout.", byPod(m), human.Duration(m.Heartbeat.Current.Value), session)
		w.fact(cluster.Measured, "The process still serves its metrics, so it is running but cut off from its coordinator, or starved of CPU time.")
	case staticMemberGone:
		w.say("Static member %s is gone but still holds %s.", byPod(m), human.Count(m.Partitions, "partition"))
	case memberGone:
		w.say("%s seems to have crashed or frozen while holding %s.", byPod(m), human.Count(m.Partitions, "partition"))
	case stoppedOrCrashed:
		w.say("%s stopped or crashed, and its session has run out.", byPod(m))
	case crashed:
		w.say("%s stopped heartbeating and was evicted: it crashed, froze or lost the network.", byPod(m))
	}
	if sym.exit != nil {
		s.addEvictionFacts(w, sym.exit)
	} else if m.GoneBecause != "" {
		w.fact(cluster.Inferred, "Nobody reads them until it is back or its %s session timeout ends: %s.", session, m.GoneBecause)
	}
}

func (s *Signals) addEvictionFacts(w *wording, exit *membership.Exit) {
	if exit.Stop != nil {
		w.fact(cluster.Measured, "That is Kubernetes' report on the pod of %s, which Kafka has since removed from the group.", exit.Member)
	} else {
		w.fact(cluster.Inferred, "Kafka does not say why a member left, but %s.", exit.Basis)
	}
	if exit.Flapping {
		w.fact(cluster.Measured, "It keeps leaving and coming back, and the group rebalances each time.")
	}
	if !exit.Over && s.since(exit.At) > thresholds.HoldAfterEviction {
		w.fact(cluster.Measured, "That was %s ago, and no member has joined in its place.", s.ago(exit.At))
	}
	if s.backlogWithoutMembers() {
		w.fact(cluster.Measured, "No member is left, so nothing is being read.")
	}
}

func (s *Signals) wordPoll(w *wording, sym *symptom) {
	m := sym.member
	gap, worst, limit := m.Poll.Current, m.Poll.Worst, m.Poll.Limit
	switch sym.reason {
	case pollTimedOut:
		w.say("%s did not poll within its limit and left the group.", byPod(m))
		s.addEvictionFacts(w, sym.exit)
	case stillHung:
		if sym.exit.Hung == 0 {
			w.say("%s was evicted for not polling %s ago, and has not come back.", byPod(m), s.ago(sym.exit.At))
			w.fact(cluster.Inferred, "No member has joined since, so it is still hung or has been stopped.")
			return
		}
		w.say("%s was evicted for not polling, and is still hung.", byPod(m))
		w.fact(cluster.Measured, "Its own metrics show no poll for %s.", human.Duration(sym.exit.Hung))
	case longPollGap:
		w.say("%s took %s between polls, against its %s limit.", byPod(m), human.Duration(worst.Value), membership.FormatLimit(limit))
		w.fact(worst.Evidence, "Source of the poll gap: %s.", worst.Basis)
	case notPolling:
		if limit.Known() {
			w.say("%s has not polled for %s of its %s limit.", byPod(m), bounded(gap, human.Duration), membership.FormatLimit(limit))
		} else if m.Library == "" {
			w.say("%s has not polled for %s.", byPod(m), bounded(gap, human.Duration))
		} else {
			w.say("%s has been in its handler for %s, and its library sets no limit on that.", byPod(m), human.Duration(gap.Value))
		}
		w.fact(gap.Evidence, "Source of the poll gap: %s.", gap.Basis)
		if age := m.Heartbeat.Current; age.Evidence == cluster.Measured {
			w.fact(cluster.Measured, "Its last heartbeat was %s ago. Heartbeats come from a background thread, so they continue even if the handler is stuck.", human.Duration(age.Value))
		}
	}
}

func (s *Signals) wordRebalance(w *wording, sym *symptom) {
	switch m, series := sym.member, &s.Membership.Rebalances; {
	case sym.reason == briefRebalance:
		w.say("The group is rebalancing, which should take a few seconds.")
	case sym.reason == rebalanceStorm:
		w.say("%s in %s: %d joined and %d left.", human.Count(max(series.Rounds, 1), "rebalance"), s.ago(series.Began), series.Joins, series.Leaves)
		if s.eager {
			w.fact(cluster.Measured, "Its rebalances are eager: every member stops reading in each one.")
		}
		if series.TimeLost > 0 {
			w.fact(cluster.Inferred, "At least %s was spent rebalancing.", human.Duration(series.TimeLost))
		}
		if m != nil {
			w.fact(cluster.Measured, "%s keeps leaving and coming back.", m.Name)
		}
	case m == nil:
		w.say("The group has been rebalancing for %s.", s.ago(sym.onset))
	default:
		w.say("The group has been rebalancing for %s, held up by %s.", s.ago(sym.onset), byPod(m))
		if m.Revoking {
			w.fact(cluster.Measured, "It has not given up the partitions that the coordinator asked for.")
		} else {
			w.fact(cluster.Inferred, "Of the members that were there before, it has gone longest without a sign of polling.")
		}
	}
}

func (s *Signals) wordNoMembers(w *wording, sym *symptom) {
	w.summary = "The group has no members."
	switch {
	case s.Backlog.Records.Value == 0:
	case s.aboutAbandoned(sym):
		w.summary = "The group has no members, and has left records unread."
	default:
		w.say("The group has no members, and a backlog of %s.", bounded(s.Backlog.Records, records))
	}
	switch {
	case sym.reason == abandoned:
		w.fact(cluster.Measured, "It has had no member and no progress since Rackpulse first saw it.")
	case sym.exit != nil:
		w.fact(max(sym.exit.Evidence(), cluster.Inferred), "The last member, %s, is gone: %s.", sym.exit.Member, sym.exit.Basis)
	case s.selfAssigned():
		w.fact(cluster.Measured, "Its commits last moved %s ago.", s.ago(s.Backlog.AdvancedAt))
	}
}

func (s *Signals) wordStall(w *wording, sym *symptom) {
	p := sym.stall
	if others := s.stalls[1:]; len(others) > 0 {
		w.fact(cluster.Measured, "Also stuck: %s.", listStalls(others))
	}
	if sym.reason == openTransaction {
		w.say("A transaction left open at offset %d of %s has held the group back for %s.", p.Commit.Value+p.Markers, p.Label(), human.Duration(p.Waiting))
		w.fact(cluster.Measured,
			"The committed offset is at the partition's last stable offset, and read_committed consumers cannot read past that. The consumer is not at fault.")
		return
	}

	if sym.reason == neverCommitted {
		w.say("%s has been growing for %s with no commit, though the group commits elsewhere.", p.Label(), human.Duration(p.Waiting))
		return
	}

	w.say("%s has been stuck at offset %d for %s, with %s to read.", p.Label(), p.Commit.Value, human.Duration(p.Waiting), bounded(p.Lag.Figure(), records))
	if timeout := s.Backlog.StallTimeout; timeout.Learned {
		w.fact(cluster.Inferred, "This group's commits normally move well within %s.", human.Duration(timeout.Usual))
	} else {
		w.fact(cluster.Unknown, "How often this group normally commits is not known yet.")
	}
	if s.mayBeOneShort(p) {
		w.fact(cluster.Unknown, "The group has never been seen to commit the end of a log. It may be committing the offset of the last record that it read, instead of the next offset.")
	}
	switch sym.reason {
	case poisonRecord:
		w.fact(cluster.Inferred, "One member after another has left while it held this partition, and other partitions were read meanwhile, so a record in it makes them fail.")
	case unassigned:
		w.fact(cluster.Measured, "The partition is assigned to no member.")
	case ownerUnknown:
		w.fact(cluster.Unknown, "Its owner is unknown: a member's client library wrote an assignment that cannot be decoded.")
	case ownerRestarts:
		w.fact(cluster.Measured, "Its owner, %s, keeps restarting.", p.Owner)
	case pausedOrRetrying:
		w.fact(cluster.Inferred, "Its owner, %s, is still active, so it has paused the partition or keeps retrying a record.", p.Owner)
	case ownerSilent:
		w.fact(cluster.Inferred, "Its owner, %s, is still a member but commits nothing: its handler hangs, keeps retrying a record, or is working through a large batch.", p.Owner)
	}
}

func listStalls(stalls []stall) string {
	const listed = 3
	var places []string
	for _, p := range stalls[:min(len(stalls), listed)] {
		place := p.Label()
		if p.Commit.Known {
			place += fmt.Sprintf(" at offset %d", p.Commit.Value)
		}
		places = append(places, place)
	}
	if more := len(stalls) - listed; more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(places, ", ")
}

func (s *Signals) wordFallingBehind(w *wording, sym *symptom) {
	b, spot := &s.Backlog, s.Group.Hotspot.Value
	switch {
	case sym.reason == nearRetention:
		w.say("The group is %s behind, and retention may delete unread records in %s.", human.Duration(b.Behind.Value), human.Duration(b.UntilLoss.Value))
	case b.ConsumeRate.Value >= b.ProduceRate.Value:
		w.say("The group has fallen %s behind. Its lag has stopped growing, but it is not clearly catching up yet.", s.howFarBehind())
	default:
		w.say("Records arrive at %s a second and are read at %s, so the group is %s behind and its lag is growing.",
			human.Number(b.ProduceRate.Value), human.Number(b.ConsumeRate.Value), s.howFarBehind())
	}
	switch sym.reason {
	case hotPartition:
		w.fact(cluster.Measured, "%s alone holds %s of the backlog.", spot.Partition.Label(), human.Percent(spot.PartitionShare))
	case slowMember:
		w.fact(cluster.Measured, "%s holds %s of the backlog.", spot.Member, human.Percent(spot.MemberShare))
	}
}

func (s *Signals) wordUnknown(w *wording, sym *symptom) {
	switch g, tp := s.Group, sym.partition.Value; sym.reason {
	case positionUnknown:
		s.wordMissingPosition(w, sym)
	case coordinatorSilent:
		w.say("The group's coordinator, last seen on broker %d, did not answer.", g.Coordinator.Value)
		if s.Throttled {
			w.say("Rackpulse could not read the group, because broker %d throttles Rackpulse with a quota.", g.Coordinator.Value)
		}
	case notAConsumerGroup:
		kind := string(g.Type)
		if g.Type == cluster.ClassicGroup {
			kind = cmp.Or(g.ProtocolType, kind)
		}
		if g.Kind == cluster.KindConnect {
			w.say("Kafka Connect's workers use this group to share out their tasks. It reads no topic, so Rackpulse does not check its health.")
			return
		}
		w.say("This is a %s group, not a group of consumers, so Rackpulse lists it but does not check its health.", kind)
	case notDescribed:
		w.say("The group's coordinator did not describe it.")
	case commitsUnreadable:
		w.say("The group's commits could not be read.")
	case commitPastEnd:
		w.say("The commit for %s is offset %d, past the end of the log at %d.", tp.Label(), sym.offset.Value, s.partition(tp).End.Value)
	case partitionsUnreadable:
		w.say("Some of the group's partitions cannot be read, so its lag is not known.")
	case noCommits:
		w.say("The group has committed nothing, so its progress cannot be seen.")
	case notSeenToKeepUp:
		w.say("The group has a backlog of %s, and has not been watched long enough to tell whether it keeps up.", bounded(s.Backlog.Records, records))
	}
}

// addBacklogFacts says how large the backlog is, and whether it will be read in time.
func (s *Signals) addBacklogFacts(w *wording) {
	b := &s.Backlog
	switch {
	case !b.HasBacklog:
		return
	case b.Behind.Known():
		w.fact(min(b.Records.Evidence, b.Behind.Evidence), "The backlog is %s, the oldest written %s ago.", bounded(b.Records, records), bounded(b.Behind, human.Duration))
	default:
		w.fact(b.Records.Evidence, "The backlog is %s.", bounded(b.Records, records))
	}
	if b.CatchUp.Value > 0 {
		w.fact(cluster.Inferred, "At this pace it catches up in %s.", human.Duration(b.CatchUp.Value))
	}
	if b.UntilLoss.Known() && b.Expired.Value == 0 && !s.catchesUpInTime {
		w.fact(cluster.Inferred, "The group has %s left before retention deletes unread records.", bounded(b.UntilLoss, human.Duration))
	}
}

// addLagNotes explains what the group's figures leave out, whatever the verdict.
func (s *Signals) addLagNotes(w *wording) {
	var unsubscribed []string
	for i := range s.Backlog.Partitions {
		if p := &s.Backlog.Partitions[i]; p.Unsubscribed {
			unsubscribed = append(unsubscribed, p.Topic)
		}
	}
	s.addMetricsNote(w)
	if s.selfAssigned() {
		w.fact(cluster.Inferred, "It commits without members, as Flink, Spark and other users of assign() do.")
	}
	if s.Backlog.OneShort {
		w.fact(cluster.Inferred, "It commits the offset of the last record that it read, instead of the next offset. So its lag never reaches zero, and it reads that record again after a restart.")
	}
	if s.Backlog.Uncommitted > 0 && s.Backlog.Records.Known() {
		w.fact(cluster.Measured, "The totals leave out %s with no commit.", human.Count(s.Backlog.Uncommitted, "partition"))
	}
	for _, topic := range slices.Compact(unsubscribed) {
		w.fact(cluster.Measured, "It has commits for %s but no longer subscribes to it, so that lag is not counted.", topic)
	}
}

// howFarBehind gives the backlog's age, or its size if that is not known.
func (s *Signals) howFarBehind() string {
	if b := &s.Backlog; b.Behind.Value == 0 {
		return bounded(b.Records, records)
	}
	return bounded(s.Backlog.Behind, human.Duration)
}

func (s *Signals) ago(t time.Time) string {
	return human.Duration(max(s.since(t), 0).Round(time.Second))
}

var boundWords = [...]string{cluster.Exact: "", cluster.AtMost: "at most ", cluster.AtLeast: "at least ", cluster.Estimate: "about "}

// bounded writes a known figure with its bound.
func bounded[T any](f cluster.Figure[T], unit func(T) string) string {
	return boundWords[f.Bound] + unit(f.Value)
}

func records(n int64) string { return human.Count(n, "record") }
