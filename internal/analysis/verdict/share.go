package verdict

import (
	"fmt"
	"math"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// notAcknowledged is the stall of a share group, whose partitions have no single owner.
const notAcknowledged reason = "not acknowledged"

// mayAllBeAcknowledged reports whether a broker that gives no lag may have none.
func mayAllBeAcknowledged(p *stall) bool {
	return p.Lag.Basis == insight.MayBeAcknowledged && p.Lag.Value <= thresholds.ShareRecordLocks
}

func notAcknowledgedSeverity(s *Signals, sym *symptom) insight.Severity {
	if mayAllBeAcknowledged(sym.stall) {
		return insight.Notice
	}
	return stallSeverity(s, sym)
}

func (s *Signals) wordNotAcknowledged(w *wording, sym *symptom) {
	p := sym.stall
	w.say("The start offset of %s has stayed at %d for %s, with %s to acknowledge.",
		p.Label(), p.Commit.Value, human.Duration(p.Waiting), bounded(p.Lag.Figure(), records))
	if others := s.stalls[1:]; len(others) > 0 {
		w.fact(cluster.Measured, "Also stuck: %s.", listStalls(others))
	}
	switch {
	case mayAllBeAcknowledged(p):
		w.fact(cluster.Unknown, "The members may have acknowledged all of them. Kafka 4.2 and later report a share group's lag.")
	case p.owner != nil:
		w.fact(cluster.Measured, "Only %s is assigned the partition.", p.Owner)
	default:
		w.fact(cluster.Unknown, "Kafka does not say which member holds the records.")
	}
}

// adviseShareGroup returns the steps that differ from a consumer group's, or nil.
func (s *Signals) adviseShareGroup(sym *symptom) (list steps) {
	if !s.Group.Kind.Has(cluster.Acknowledgements) {
		return nil
	}
	switch sym.reason {
	case notAcknowledged:
		who := "the members"
		if sym.member != nil {
			who = sym.member.Name
		}
		list.add("Take a thread dump of " + who + " to see what the handler waits for.")
		list.add("If it is slow rather than hung, each poll's records must be acknowledged within the group's share.record.lock.duration.ms (30 s by default), " +
			"or Kafka delivers them again. Take fewer records a poll, or raise that limit.")
	case recordsDeleted:
		list.add("Raise retention.ms or retention.bytes on " + sym.partition.Value.Topic + " until the group has caught up.")
	case nearRetention:
		list.add("Raise the topic's retention now, to buy time.")
		list.add(s.shareScalingAdvice())
	case outpaced, hotPartition:
		list.add(s.shareScalingAdvice())
	case abandoned:
		list.add("If it is abandoned, delete it with kafka-share-groups.sh --delete. If it runs on a schedule, declare it under jobs in the config.")
	case resetWhileStopped, rereading:
		list.add("Find out who ran kafka-share-groups.sh --reset-offsets. The records will be handled twice.")
	case commitPastEnd:
		list.add("Stop the group and reset that offset with kafka-share-groups.sh --reset-offsets.")
	}
	return list
}

func (s *Signals) shareScalingAdvice() string {
	const why = "The members of a share group share partitions, so more members than partitions do help."
	members, b := len(s.Membership.Members), &s.Backlog
	if members == 0 || b.ConsumeRate.Value == 0 {
		return "Add consumers. " + why
	}
	shortfall := max(b.ProduceRate.Value/b.ConsumeRate.Value, thresholds.CatchUpHeadroom)
	needed := max(int(math.Ceil(float64(members)*shortfall))-members, 1)
	return fmt.Sprintf("Add at least %s. %s", human.Count(needed, "consumer"), why)
}
