package verdict

import (
	"fmt"
	"math"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// steps is a list of advice under construction.
type steps []insight.Advice

func (list *steps) add(text string) { *list = append(*list, insight.Advice{Text: text}) }

// advise returns the next steps for the primary symptom.
func (s *Signals) advise(sym *symptom) (list steps) {
	if sym.inGrace {
		list.add("Wait: after an outage, members rejoin and producers send what they held back. " +
			"This needs attention if it lasts another " + human.Duration(thresholds.OutageGrace-s.since(s.ResumedAt)) + ".")
		return list
	}
	if explained := s.advisePods(sym); explained != nil {
		return explained
	}
	if explained := s.adviseOnQuota(sym); explained != nil {
		return explained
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
		list.forExpiredOffset(s.anyMember())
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
	case openTransaction, topicDropped, selfAssignedStuck, unassigned, ownerUnknown, ownerRestarts, pausedOrRetrying, ownerSilent, poisonRecord:
		list.add(stallAdvice(sym.reason, sym.stall))
	case resetWhileStopped, rereading:
		list.add("If nobody reset the offsets on purpose, look for a seek() in the application, or for an offset out of range that sent it back to the oldest record. " +
			"The records will be handled twice.")
	case hotPartition:
		list.add("More consumers will not help, as one member reads each partition. Look for a hot key in " + tp.Label() + ", or check whether the host of " + m.Name + " is slow.")
	case slowMember:
		list.add("The others keep up, so compare " + m.Name + " with them: its host, and the traffic on its partitions.")
	case nearRetention:
		list.add(raiseRetention)
		list.add(s.scalingAdvice())
	case outpaced:
		list.add(s.scalingAdvice())
	case commitReturns:
		list.add(fmt.Sprintf("Look in the members' logs for a record at offset %d of %s that keeps failing, and send it to a dead-letter topic.", sym.offset.Value, tp.Label()))
		list.add("If the application seeks back, turn auto-commit off and commit from its code. With auto-commit, a restart now would skip the records that it has not handled.")
	case neverCommitted:
		list.add("Check that " + m.Name + " has not paused it, and is not stuck on its first record.")
	case retriesRecords:
		list.forRereader(sym.member)
	case positionUnknown:
		list.forMissingPosition()
	case commitPastEnd:
		list.add("Stop the group and reset that offset. Otherwise the consumer jumps to the start or the end of the log, or skips records once the log has grown that far.")
	}
	list.forFetchLimits(s, sym)
	if s.Visibility != insight.Unobserved {
		list.forSmallFetches(s.Membership.Members)
	}
	return list
}

func stallAdvice(why reason, p *stall) string {
	record := fmt.Sprintf("a record at or near offset %d of %s", p.Commit.Value, p.Label())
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
		return "Look in the logs of " + p.Owner + " for " + record + " that makes it crash."
	case poisonRecord:
		return "Look in the members' logs for an exception on " + record + ". Catch it in the handler, and send the record to a dead-letter topic."
	case pausedOrRetrying:
		return "Look in the logs of " + p.Owner + " for " + record + " that keeps failing, and send it to a dead-letter topic; or for a pause() with no resume()."
	}
	return "Take a thread dump of " + p.Owner + " to see what it waits for, and look in its logs for " + record + "."
}

func (s *Signals) scalingAdvice() string {
	if s.Backlog.ConsumeRate.Value == 0 {
		return "Its commits have become too rare to show how fast it reads. Speed up the handler, or add consumers if there are partitions for them."
	}
	members, spare := len(s.Membership.Members), s.Group.SpareConsumers.Value
	shortfall := max(s.Backlog.ProduceRate.Value/s.Backlog.ConsumeRate.Value, thresholds.CatchUpHeadroom)
	needed := max(int(math.Ceil(float64(members)*shortfall))-members, 1)
	switch spot := s.Group.Hotspot.Value; {
	case members > 1 && spot.Member != "" && spot.MemberShare >= thresholds.LoneBacklogShare:
		return "Nearly all of the backlog is with " + spot.Member + ", so compare it with the others: its host, and the traffic on its partitions."
	case members == 0:
		return fmt.Sprintf("The job must read %s times as fast to keep up: raise its parallelism or speed up its work.", human.Number(shortfall))
	case needed <= spare:
		return fmt.Sprintf("Add at least %s. There are enough partitions for up to %d new members.", human.Count(needed, "consumer"), spare)
	case spare > 0:
		return fmt.Sprintf("To keep up, the group needs another %s, but only %d would get a partition. Add those, and add partitions or speed up the handler.",
			human.Count(needed, "consumer"), spare)
	}
	return fmt.Sprintf("More consumers would get no partition. Make the handler %s times as fast, or add partitions and then consumers.", human.Number(shortfall))
}
