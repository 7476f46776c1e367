// Package headroom says what would keep a group's members further from the limit at which
// they are evicted. It needs no state, so pages call it.
package headroom

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Input is a timer's worst reading in some range, and the group as it is now.
type Input struct {
	Kind  insight.TimerKind
	Worst history.TimerCell
	Group *insight.Group // nil if it no longer exists
	// Killed is set if Kubernetes reports that every evicted member's process had ended.
	Killed bool
}

// Advise returns the steps that give room, or none if there is enough.
func Advise(in Input) []insight.Advice {
	share, _ := in.Worst.Share()
	if in.Group == nil || share < in.Kind.NearLimitShare() && in.Worst.Evictions == 0 {
		return nil
	}
	m := worstMember(in)
	limit := in.Kind.OfMember(m).Limit
	if limit.Bound == cluster.Exact && limit.Value > in.Worst.Limit && in.Worst.Bound == cluster.Exact && in.Worst.Reached() &&
		in.Worst.Value < timeseries.Scale(limit.Value, in.Kind.NearLimitShare()) {
		return words("The limit is now " + human.Duration(limit.Value) + ", which leaves enough room.")
	}
	if !limit.Known() {
		limit = cluster.Figure[time.Duration]{Value: in.Worst.Limit, Evidence: in.Worst.LimitEvidence, Bound: in.Worst.LimitBound}
	}
	if in.Kind == insight.PollTimer {
		return forPolls(in.Worst, limit.Value, clientlib.Of(m.Library))
	}
	return forHeartbeats(in, limit, m)
}

// worstMember returns the member that had the worst reading. If that has left, another stands
// for it, provided that all have one library. Otherwise nothing is known of it.
func worstMember(in Input) *insight.Member {
	members := in.Group.Members
	if m := in.Group.MemberNamed(in.Worst.Member.Name); m != nil {
		return m
	}
	for i := range members {
		if members[i].Library != members[0].Library {
			return &insight.Member{}
		}
	}
	if len(members) == 0 {
		return &insight.Member{}
	}
	return &members[0]
}

func words(text string) []insight.Advice { return []insight.Advice{{Text: text}} }

func forPolls(worst history.TimerCell, limit time.Duration, library *clientlib.Library) (steps []insight.Advice) {
	raised := (thresholds.RaisedLimitFactor * max(worst.Value, limit)).Round(thresholds.RaisedLimitStep)
	if change := clientlib.PollLimit(raised); limit > 0 && worst.Value <= thresholds.RaisedLimitFactor*limit && library.Allows(change) {
		text := "Raise the poll limit to " + human.Duration(raised) + ". A member that hangs then holds its partitions for that long."
		steps = append(steps, library.Advise(text, change))
	}
	opening := "Do less work"
	if len(steps) > 0 {
		opening = "Or do less work"
	}
	text := opening + " between polls, and give slow calls in the handler a timeout."
	if name := library.Settings.PollRecords; name != "" {
		text = fmt.Sprintf("%s between polls: lower %s (%d by default), and give slow calls a timeout.", opening, name, library.PollRecordsDefault)
	}
	return append(steps, insight.Advice{Text: text})
}

func forHeartbeats(in Input, session cluster.Figure[time.Duration], m *insight.Member) []insight.Advice {
	if in.Killed {
		return words("Kubernetes reports that the process had ended, so a longer session timeout would not help. The departures below give the cause.")
	}
	library := clientlib.Of(m.Library)
	steps := words("Look for long garbage collections, CPU throttling, crashes or network faults at that time.")
	if library.HandlerStopsHeartbeats {
		steps = append(steps, insight.Advice{Text: library.HeartbeatAdvice})
	}
	if session.Evidence != cluster.Measured || session.Value >= clientlib.DefaultSession {
		return steps
	}
	text := "If it was a pause, raise the session timeout to " + human.Duration(clientlib.DefaultSession) + ". A crash then takes that long to notice."
	if config := brokerSessionConfigs[in.Group.Type]; config != "" {
		return append(steps, insight.Advice{Text: text + " Under this protocol the broker sets it, not the client: change the group's " + config + " with kafka-configs.sh."})
	}
	if change := clientlib.DefaultTimeouts(cmp.Or(m.Poll.Limit.Value, library.PollLimit)); library.Allows(change) {
		steps = append(steps, library.Advise(text, change))
	}
	return steps
}

// brokerSessionConfigs names the session timeout of the types of group whose clients cannot set it.
var brokerSessionConfigs = map[cluster.GroupType]string{
	cluster.ConsumerGroup: "consumer.session.timeout.ms",
	cluster.ShareGroup:    "share.session.timeout.ms",
	cluster.StreamsGroup:  "streams.session.timeout.ms",
}
