package verdict

import (
	"fmt"
	"math"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// set adds a step that changes settings, unless the library is known to lack them.
func (list *steps) set(library *clientlib.Library, change clientlib.Change, text string) {
	if library.Allows(change) {
		*list = append(*list, library.Advise(text, change))
	}
}

// libraryOf returns a member's library, which is unidentified if m is nil.
func libraryOf(m *membership.Member) *clientlib.Library {
	if m == nil {
		return clientlib.Of("")
	}
	return clientlib.Of(m.Library)
}

// forExpiredOffset is for a group whose unread records were deleted. m may be nil.
func (list *steps) forExpiredOffset(m *membership.Member) {
	library, when := libraryOf(m), "By default"
	if library.ID == "" {
		when = "In many libraries"
	}
	list.set(library, clientlib.ResetToEarliest,
		when+", a consumer whose offset has expired jumps to the end and skips what is left as well. Have it resume from the oldest record.")
}

// forPollGap brings a member that took gap between polls back within its limit.
func (list *steps) forPollGap(m *membership.Member, gap time.Duration) {
	limit, library := m.Poll.Limit, libraryOf(m)
	each, safeRecords := m.RecordTime.Value, int64(0)
	if each > 0 {
		safeRecords = roundDown(float64(timeseries.Scale(limit.Value, thresholds.SafePollShare)) / float64(each))
	}
	fewer := clientlib.PollRecords(safeRecords)
	if safeRecords >= 1 && float64(safeRecords) < m.RecordsPerPoll.Value && library.Allows(fewer) {
		list.set(library, fewer, fmt.Sprintf("At %s per record, a poll of %s comes too close to the %s limit. Have each poll return at most %d.",
			human.Duration(each), records(int64(m.RecordsPerPoll.Value)), membership.FormatLimit(limit), safeRecords))
	} else {
		list.add("Take a thread dump of " + m.Name + " to see what its handler waits for, and give that call a timeout.")
	}
	if each <= 0 {
		list.forUntimedRecords(library)
	}

	if reaches(gap, thresholds.NearPollLimitShare, limit) {
		raised := (thresholds.RaisedLimitFactor * max(gap, limit.Value)).Round(thresholds.RaisedLimitStep)
		list.set(library, clientlib.PollLimit(raised),
			"If the work must take that long, raise the limit to "+human.Duration(raised)+". A member that really hangs then holds its partitions that long.")
	}
}

// forUntimedRecords gives no number, as the time that a record takes is not known.
func (list *steps) forUntimedRecords(library *clientlib.Library) {
	const ifSlow = "If it is slow rather than hung, "
	switch name := library.Settings.PollRecords; {
	case library.ID == "":
		list.add(ifSlow + "have each poll return fewer records, as " + clientlib.Of(cluster.Java).Settings.PollRecords + " does in Java's client.")
	case name != "":
		list.add(fmt.Sprintf("%slower %s (%d by default), so that each poll has less to do.", ifSlow, name, library.PollRecordsDefault))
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
	*list = append(*list, insight.Advice{
		Text:    "Check the process on " + m.Host + " for a crash, an out-of-memory kill, a long pause or a network fault.",
		Command: pods.DescribePod(&m.Location),
	})
	session, library := m.Heartbeat.Limit, libraryOf(m)
	if library.HandlerStopsHeartbeats {
		list.add(library.HeartbeatAdvice)
	}

	if session.Evidence == cluster.Measured && session.Value < clientlib.DefaultSession {
		text := "If it was only a pause, the " + human.Duration(session.Value) + " session timeout is short. Raise it to " +
			human.Duration(clientlib.DefaultSession) + ". The member then survives longer pauses, but Kafka takes longer to notice a real crash."
		if m.ConsumerProtocol {
			list.add(text + " Under this protocol it is a config of the group, such as consumer.session.timeout.ms, which kafka-configs.sh sets.")
		} else {
			list.set(library, clientlib.DefaultTimeouts(m.Poll.Limit.Value), text+" Keep the heartbeat interval under a third of the session timeout.")
		}
	}
	list.forMemory(m)
}

func (list *steps) forMemory(m *membership.Member) {
	if m.Partitions >= thresholds.ManyPartitions && m.Lag.Value > 0 {
		list.set(libraryOf(m), clientlib.FetchAtMost(thresholds.SmallerPartitionFetch, thresholds.SmallerFetch), fmt.Sprintf(
			"If it ran out of memory, have it fetch less at a time. It is behind and has %d partitions, so it can hold a full fetch from each at once, and more after decompression.",
			m.Partitions))
	}
}

// forDuplicates is for a member that left without its last commit.
func (list *steps) forDuplicates(m *membership.Member) {
	if m.AutoCommits {
		list.set(libraryOf(m), clientlib.NoAutoCommit, "It commits on a timer, so what it handled since its last commit will be handled again. "+
			"If duplicates matter, have its code commit after each batch, and turn auto-commit off.")
	}
}

// forStorm makes restarts cheaper for the rest of the group.
func (list *steps) forStorm(s *Signals, sym *symptom) {
	if sym.member != nil {
		list.add("Find out why " + sym.member.Name + " keeps restarting. Read its logs, and those of whatever restarts it.")
	}
	m := s.anyMember()
	if sym.exit != nil {
		m = &sym.exit.Last
	}
	if m == nil || !s.Group.Kind.Has(cluster.RebalanceSettings) {
		return
	}
	library := libraryOf(m)
	if m.InstanceID == "" {
		list.set(library, clientlib.StaticMembership,
			"Use static membership: give each member an id that survives a restart, such as its pod's name in a StatefulSet. A restart within the session timeout then causes no rebalance.")
	}

	cooperative := library.CooperativeSteps("Use cooperative rebalancing, so that the other members keep reading.", s.Group.Assignor)
	protocol := "With Kafka 4 brokers and a recent client, use the consumer protocol, which needs no group-wide pause. "
	if s.eager && cooperative != nil {
		*list = append(*list, cooperative...)
		protocol = "Or, with Kafka 4 brokers and a recent client, use the consumer protocol instead, which needs no group-wide pause. "
	}
	if !m.ConsumerProtocol {
		list.set(library, clientlib.ConsumerProtocol, protocol+"Remove its settings for the assignor, the session timeout and heartbeats, which the broker then decides.")
	}
}

// forSmallFetches comes from a member's own metrics, whatever the verdict.
func (list *steps) forSmallFetches(members []membership.Member) {
	for i := range members {
		m := &members[i]
		if m.Client == nil || !m.Client.FetchBytesAvg.Known {
			continue
		}
		if rate, size := m.Client.FetchesPerSecond.Value, m.Client.FetchBytesAvg.Value; rate >= thresholds.FrequentFetches && size < thresholds.SmallFetchBytes {
			list.set(libraryOf(m), clientlib.FetchAtLeast(thresholds.LargerFetchBytes, thresholds.LargerFetchWait),
				fmt.Sprintf("%s sends %s fetches a second for %s each. Let the broker gather more per fetch, at up to %s more delay.",
					m.Name, human.Number(rate), human.Bytes(size), human.Duration(thresholds.LargerFetchWait)))
			return
		}
	}
}
