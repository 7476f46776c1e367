package verdict

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// steps is a list of advice under construction.
type steps []insight.Advice

// add leaves out the settings that have no name, because the member's library lacks them.
func (list *steps) add(text string, settings ...insight.Setting) {
	settings = slices.DeleteFunc(settings, func(s insight.Setting) bool { return s.Name == "" })
	*list = append(*list, insight.Advice{Text: text, Settings: settings})
}

// advise returns the next steps for the primary symptom.
func (s *Signals) advise(sym *symptom) (list steps) {
	if sym.inGrace {
		list.add("Wait: after an outage, members rejoin and producers send what they held back. " +
			"This needs attention if it lasts another " + human.Duration(thresholds.OutageGrace-s.since(s.ResumedAt)) + ".")
		return list
	}
	if s.aboutSink(sym) {
		list.forSink(s, sym)
		return list
	}
	list.forUnknownTasks(s, sym)
	if share := s.adviseShareGroup(sym); share != nil {
		return share
	}
	switch m, tp := sym.member, sym.partition.Value; sym.reason {
	case recordsDeleted:
		list.add("Raise retention.ms or retention.bytes on " + tp.Topic + " until the group has caught up.")
		list.add("With the assumed default, a consumer whose offset has expired jumps to the end and skips what is left as well. Have it resume from the oldest record.",
			libraryOf(s.anyMember()).Settings.ResetToEarliest)
	case heartbeatLate, staticMemberGone, memberGone:
		list.forCrash(m)
	case crashed:
		list.forCrash(m)
		list.forDuplicates(m)
	case stoppedOrCrashed:
		list.add("If " + m.Name + " was not stopped on purpose, check the process on " + m.Host + ".")
		list.forDuplicates(m)
	case pollTimedOut:
		list.forPollGap(m, max(m.Poll.Worst.Value, sym.exit.At.Sub(sym.exit.LastActive)))
		list.forDuplicates(m)
	case notPolling, longPollGap:
		list.forPollGap(m, m.Poll.Worst.Value)
	case stillHung:
		list.add("Take a thread dump on " + m.Host + " to see where it is stuck, then restart it.")
	case slowRebalance:
		if m == nil {
			list.add("Look for a member that is not polling: a rebalance waits for each one, up to its poll limit. Client metrics would name it.")
		} else {
			list.add("Take a thread dump of " + m.Name + ", or restart it. The rebalance ends when it polls again or times out.")
		}
	case rebalanceStorm:
		list.forStorm(s, sym)
	case missedRun:
		list.add("Check the job's scheduler and its last run.")
	case abandoned:
		list.add("If it is abandoned, delete it with kafka-consumer-groups.sh --delete. If it runs on a schedule, declare it under jobs in the config.")
	case stopped:
		list.add("Start its consumers, or find out why they stopped. If it runs on a schedule, declare it under jobs in the config.")
	case openTransaction, topicDropped, selfAssignedStuck, unassigned, ownerUnknown, ownerRestarts, pausedOrRetrying, ownerSilent:
		list.add(stallAdvice(sym.reason, sym.stall))
	case resetWhileStopped, rereading:
		list.add("If nobody reset the offsets on purpose, look for a seek() in the application, or an offset out of range with auto.offset.reset=earliest. " +
			"The records will be handled twice.")
	case hotPartition:
		list.add("More consumers will not help, as one member reads each partition. Look for a hot key in " + tp.Label() + ", or a slow host under " + m.Name + ".")
	case slowMember:
		list.add("The others keep up, so compare " + m.Name + " with them: its host, and the traffic on its partitions.")
	case nearRetention:
		list.add("Raise the topic's retention now, to buy time.")
		list.add(s.scalingAdvice())
	case outpaced:
		list.add(s.scalingAdvice())
	case partitionNeverCommitted:
		list.add("Check that " + m.Name + " has not paused it, and is not stuck on its first record.")
	case commitPastEnd:
		list.add("Stop the group and reset that offset. Left alone, it falls back on auto.offset.reset, or skips records once the log has grown that far.")
	}
	if s.Visibility != insight.Unobserved {
		list.forSmallFetches(s.Membership.Members)
	}
	return list
}

// libraryOf returns the library whose setting names to advise. m may be nil.
func libraryOf(m *membership.Member) *clientlib.Library {
	if m == nil {
		return clientlib.Of(cluster.Java)
	}
	return clientlib.Of(m.Library)
}

// forPollGap brings a member that took gap between polls back within its limit.
func (list *steps) forPollGap(m *membership.Member, gap time.Duration) {
	limit, library := m.Poll.Limit, libraryOf(m)
	pollRecords := library.Settings.PollRecords
	if library.ID == "" && !m.AutoCommits { // nothing suggests Java, the only library with this setting
		pollRecords = ""
	}

	each, safeRecords := m.RecordTime.Value, int64(0)
	if each > 0 {
		safeRecords = roundDown(float64(timeseries.Scale(limit.Value, thresholds.SafePollShare)) / float64(each))
	}
	if pollRecords != "" && safeRecords >= 1 && float64(safeRecords) < m.RecordsPerPoll.Value {
		list.add(fmt.Sprintf("%s a record × %s is too near the %s limit: set %s to %d.",
			human.Duration(each), records(int64(m.RecordsPerPoll.Value)), membership.FormatLimit(limit), pollRecords, safeRecords),
			clientlib.Setting(pollRecords, safeRecords))
	} else {
		list.add("Take a thread dump of " + m.Name + " to see what its handler waits for, and give that call a timeout.")
	}
	if pollRecords != "" && each <= 0 {
		list.add("If it is slow rather than hung, lower " + pollRecords + " (500 by default), so that each poll has less to do.")
	}

	if name := library.Settings.PollLimit; name != "" && reaches(gap, thresholds.NearPollLimitShare, limit) {
		raised := (thresholds.RaisedLimitFactor * max(gap, limit.Value)).Round(thresholds.RaisedLimitStep)
		list.add("If the work must take that long, raise the limit to "+human.Duration(raised)+". A member that really hangs then holds its partitions that long.",
			library.Duration(name, raised))
	}
}

// roundDown keeps one significant digit: 242 becomes 200.
func roundDown(v float64) int64 {
	if v < 1 {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	return int64(math.Floor(v/unit) * unit)
}

// forCrash is for a member whose heartbeats stopped.
func (list *steps) forCrash(m *membership.Member) {
	list.add("Check the process on " + m.Host + " for a crash, an out-of-memory kill, a long pause or a network fault.")

	session, library := m.Heartbeat.Limit, libraryOf(m)
	if session.Evidence == cluster.Measured && session.Value < clientlib.DefaultSession {
		text := "If it was only a pause, the " + human.Duration(session.Value) + " session timeout is short. A longer one rides that out, and notices a real crash later."
		if m.ConsumerProtocol {
			list.add(text+" Under this protocol it is a config of the group, on the broker.",
				clientlib.Setting("consumer.session.timeout.ms", clientlib.DefaultSession.Milliseconds()))
		} else {
			list.add(text+" Keep heartbeats under a third of it.",
				library.Duration(library.Settings.Session, clientlib.DefaultSession), library.Duration(library.Settings.Heartbeat, clientlib.DefaultHeartbeat))
		}
	}

	if m.Partitions >= thresholds.ManyPartitions && m.Lag.Value > 0 {
		const defaultPartitionFetch = 1 << 20
		list.add(fmt.Sprintf(
			"If it ran out of memory: with %d partitions behind, the assumed defaults let it fetch up to %s at once, at most 50 MiB from each broker, before decompression.",
			m.Partitions, human.Bytes(float64(m.Partitions*defaultPartitionFetch))),
			clientlib.Setting(library.Settings.PartitionFetch, thresholds.SmallerPartitionFetch), clientlib.Setting(library.Settings.FetchMax, thresholds.SmallerFetch))
	}
}

// forDuplicates is for a member that left without its last commit.
func (list *steps) forDuplicates(m *membership.Member) {
	if m.AutoCommits {
		list.add("It commits on the auto-commit timer, so what it handled since its last commit will be handled again. "+
			"If duplicates matter, commit after each batch instead.", clientlib.Setting("enable.auto.commit", false))
	}
}

// forStorm makes restarts cheaper for the rest of the group.
func (list *steps) forStorm(s *Signals, sym *symptom) {
	if sym.member != nil {
		list.add("Find out why " + sym.member.Name + " keeps restarting: its logs, and its supervisor's.")
	}
	m := s.anyMember()
	if sym.exit != nil {
		m = &sym.exit.Last
	}
	if m == nil || !s.Group.Kind.Has(cluster.RebalanceSettings) {
		return
	}
	names := &libraryOf(m).Settings
	if m.InstanceID == "" && names.InstanceID != "" {
		list.add("Give each member a name that survives a restart, such as its pod's in a StatefulSet. A restart within the session timeout then causes no rebalance.",
			clientlib.Setting(names.InstanceID, "<unique and stable>"))
	}
	if s.eager && names.Cooperative.Name != "" {
		list.add("Use cooperative rebalancing, so that the other members keep reading.", names.Cooperative)
	}
	if !m.ConsumerProtocol && names.ConsumerProtocol.Name != "" {
		list.add("With Kafka 4 brokers and clients, the consumer protocol needs no group-wide pause at all.", names.ConsumerProtocol)
	}
}

func stallAdvice(why reason, p *stall) string {
	record := fmt.Sprintf("a record at or just after offset %d of %s", p.Commit.Value, p.Label())
	switch why {
	case openTransaction:
		return fmt.Sprintf("Find the producer with kafka-transactions.sh describe-producers --topic %s --partition %d, and have it commit or abort. "+
			"The broker aborts it by itself after the producer's transaction.timeout.ms.", p.Topic, p.Partition.Partition)
	case topicDropped:
		return "It commits for other topics but not for " + p.Topic + ". If it has dropped that topic, remove the old commits with kafka-consumer-groups.sh --delete-offsets."
	case selfAssignedStuck:
		return "Look in the job's logs for " + record + " that it keeps retrying."
	case unassigned:
		return "Check that every member subscribes to the same topics, then restart one to force a rebalance."
	case ownerUnknown:
		return "Look in the members' logs for " + record + ", and for a handler that hangs."
	case ownerRestarts:
		return "Look in the logs of " + p.Owner + " for " + record + " that kills it."
	case pausedOrRetrying:
		return "Look in the logs of " + p.Owner + " for " + record + " that keeps failing, and send it to a dead-letter topic; or for a pause() with no resume()."
	}
	return "Take a thread dump of " + p.Owner + " to see what it waits for, and look in its logs for " + record + "."
}

func (s *Signals) scalingAdvice() string {
	members, spare := len(s.Membership.Members), s.Group.SpareConsumers.Value
	shortfall := max(s.Backlog.ProduceRate.Value/s.Backlog.ConsumeRate.Value, thresholds.CatchUpHeadroom)
	needed := max(int(math.Ceil(float64(members)*shortfall))-members, 1)
	switch {
	case members == 0:
		return fmt.Sprintf("The job must read %s times as fast to keep up: raise its parallelism or speed up its work.", human.Number(shortfall))
	case needed <= spare:
		return fmt.Sprintf("Add at least %s; up to %d more would each get a partition.", human.Count(needed, "consumer"), spare)
	case spare > 0:
		return fmt.Sprintf("Keeping up takes %s more, but only %d would get a partition. Add those, and add partitions or speed up the handler.",
			human.Count(needed, "consumer"), spare)
	}
	return fmt.Sprintf("More consumers would get no partition. Make the handler %s times as fast, or add partitions and then consumers.", human.Number(shortfall))
}

// forSmallFetches comes from a member's own metrics, whatever the verdict.
func (list *steps) forSmallFetches(members []membership.Member) {
	for i := range members {
		m := &members[i]
		if m.Client == nil || !m.Client.FetchBytesAvg.Known {
			continue
		}
		if rate, size := m.Client.FetchesPerSecond.Value, m.Client.FetchBytesAvg.Value; rate >= thresholds.FrequentFetches && size < thresholds.SmallFetchBytes {
			library := libraryOf(m)
			list.add(fmt.Sprintf("%s sends %s fetches a second for %s each. Let the broker gather more per fetch, at up to %s more delay.",
				m.Name, human.Number(rate), human.Bytes(size), human.Duration(thresholds.LargerFetchWait)),
				clientlib.Setting(library.Settings.FetchMin, thresholds.LargerFetchBytes), library.Duration(library.Settings.FetchWait, thresholds.LargerFetchWait))
			return
		}
	}
}
