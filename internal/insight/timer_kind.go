package insight

import "github.com/rackpulse/rackpulse/internal/cluster"

// TimerKind is one of the two timers that can get a member evicted. The numbers are stored.
type TimerKind uint8

// The kinds of timer.
const (
	HeartbeatTimer TimerKind = iota // heartbeat age against the session timeout
	PollTimer                       // poll gap against the poll limit
)

// TimerKinds lists both.
var TimerKinds = [...]TimerKind{HeartbeatTimer, PollTimer}

// NearLimitShare is the share of its limit from which a reading is worth acting on. Some
// clients send only two heartbeats a session, so half a session timeout is normal.
func (k TimerKind) NearLimitShare() float64 {
	if k == HeartbeatTimer {
		return 2.0 / 3
	}
	return 1.0 / 2
}

// Of returns a group's timer of this kind.
func (k TimerKind) Of(g *Group) *Timer {
	if k == HeartbeatTimer {
		return &g.Heartbeat
	}
	return &g.Poll
}

// OfMember returns a member's timer of this kind.
func (k TimerKind) OfMember(m *Member) *Timer {
	if k == HeartbeatTimer {
		return &m.Heartbeat
	}
	return &m.Poll
}

// Eviction returns the cause of departure of a member whose timer reached its limit.
func (k TimerKind) Eviction() DepartureCause {
	if k == HeartbeatTimer {
		return Crash
	}
	return PollTimeout
}

// AppliesTo reports whether a group's members have this timer. Readers that assign
// themselves send no heartbeats.
func (k TimerKind) AppliesTo(g *Group) bool {
	return g.Kind.Has(cluster.Offsets) && (k == PollTimer || !g.FromMetrics.Members)
}

// MemberNamed returns the member of that name, or nil.
func (g *Group) MemberNamed(name string) *Member {
	return cluster.Find(g.Members, name, func(m *Member) string { return m.Name })
}

// Empty reports whether the group is known to have no members.
func (g *Group) Empty() bool { return g.MemberCount.Known && g.MemberCount.Value == 0 }
