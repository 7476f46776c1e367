package membership

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	exitMemory = time.Hour
	// MostExits is how many departures are listed for a group or a rebalance.
	MostExits = 20
	// A member flaps when it has left this often in flapWindow.
	flapExits  = 3
	flapWindow = 15 * time.Minute
)

// Exit is a departure, with what was last known of the member.
type Exit struct {
	insight.Departure
	Identity string // empty where it cannot be told from the other members
	// Onset is the member's last sign of life.
	Onset time.Time
	Last  Member
	// Flapping is set when the same member has left several times of late.
	Flapping bool
	// Hung is how long it has not polled, while its metrics show none since its eviction.
	Hung time.Duration
}

func (r *Tracker) remember(exits []Exit, now time.Time) {
	// Reports share the old slice, so it is never changed in place.
	r.Exits = slices.DeleteFunc(slices.Concat(r.Exits, exits), func(e Exit) bool { return now.Sub(e.At) > exitMemory })
	r.Exits = r.Exits[max(len(r.Exits)-MostExits, 0):]
	for i := max(len(r.Exits)-len(exits), 0); i < len(r.Exits); i++ {
		r.Exits[i].Flapping = r.flaps(r.Exits[i].Identity, now)
	}
}

// followEvicted must come after remember, whose slice no report shares yet.
func (r *Tracker) followEvicted(clients *Clients, tick timeseries.Tick) {
	for i := range r.Exits {
		e := &r.Exits[i]
		if e.Hung = 0; e.Cause != insight.PollTimeout {
			continue
		}
		client := clients.current(e.Last.Metrics, e.Last.ClientID, tick)
		if client != nil && client.LastPoll.Known && client.At.Add(-client.LastPoll.Value).Before(e.At) {
			e.Hung = client.LastPoll.Value
		}
	}
}

func (r *Tracker) flaps(identity string, now time.Time) bool {
	// Members that share an identity and leave together are one deploy, not a flap.
	var times int
	var last time.Time
	for i := range r.Exits {
		if e := &r.Exits[i]; identity != "" && e.Identity == identity && now.Sub(e.At) <= flapWindow && !e.At.Equal(last) {
			times, last = times+1, e.At
		}
	}
	return times >= flapExits
}

// hasNamesake reports whether a member that was there before shares m's identity,
// as members with a default client id behind one address do.
func (r *Tracker) hasNamesake(m *member, now time.Time) bool {
	for _, other := range r.Members {
		if other.ClientID == m.ClientID && other.Host == m.Host && other.Since.Before(now) {
			return true
		}
	}
	return false
}

// restartsOften is flapping for a static member, which restarts without leaving.
func (m *member) restartsOften(now time.Time) bool {
	return len(m.Restarts) == flapExits && now.Sub(m.Restarts[0]) <= flapWindow
}

// exit explains a member's departure, by its metrics if it had any and else by
// how long it was silent before it left.
func (m *member) exit(l *observation, clients *Clients) Exit {
	e := Exit{
		Departure: insight.Departure{Member: m.Name, Host: m.Host, At: l.lastRound},
		Identity:  m.identity(), Onset: m.Pulse.Sign, Last: m.Last,
	}
	if !l.Continuous() {
		e.Cause, e.Basis = insight.UnknownCause, "it left while the group was out of sight"
		return e
	}
	// A coordinator that comes back gives each member it remembers one more session,
	// though a client may have dropped its id in the outage and joined anew.
	if back := m.Pulse.Resighted; m.Pulse.Commit.Before(back) && l.lastRound.Sub(back) <= 2*m.sessionLimit().Value {
		e.Cause, e.Basis = insight.UnknownCause, "it gave no sign of life after the group came back into sight"
		return e
	}
	if e.Cause, e.Basis = m.causeByMetrics(l, clients); e.Cause == "" {
		e.Cause, e.Basis = m.causeBySilence(l)
	}
	return e
}

func (m *member) causeByMetrics(l *observation, clients *Clients) (insight.DepartureCause, string) {
	if !m.Metrics.Known {
		return "", ""
	}
	client := clients.current(m.Metrics.Value.Source, m.Metrics.Value.ID, l.Tick)
	if client == nil {
		if m.Last.Vanished != "" && !m.leaving {
			return insight.Crash, m.Last.Vanished
		}
		return "", ""
	}

	// The reading may be from just before the member left.
	gap := max(client.LastPoll.Value+max(l.Now.Sub(client.At), 0)+time.Second, client.PollGapMax.Value)
	limit := m.Rebalance.Value
	if !m.Rebalance.Known {
		limit = 2 * AutoCommitInterval // the default may have been lowered to anything
	}
	switch {
	case gap >= limit && m.Backlog && (client.LastPoll.Value > AutoCommitInterval || client.PollGapMax.Value >= limit):
		return insight.PollTimeout, "its own metrics show a poll gap of " + human.Duration(max(client.LastPoll.Value, client.PollGapMax.Value))
	case client.LastHeartbeat.Value >= m.sessionLimit().Value:
		return insight.Crash, "its own metrics show no heartbeat for " + human.Duration(client.LastHeartbeat.Value)
	}
	return "", ""
}

// span is a range of durations.
type span struct{ low, high time.Duration }

// fit returns the share of s that lies in seen: how well a cause that produces a
// silence anywhere in s explains the one that was seen.
func (s span) fit(seen span) float64 {
	const slack = time.Second
	s = span{s.low - slack, s.high + slack}
	return float64(max(min(s.high, seen.high)-max(s.low, seen.low), 0)) / float64(s.high-s.low)
}

// candidateCause is a cause with the silence before departure that it would produce.
type candidateCause struct {
	cause   insight.DepartureCause
	silence span
	because string
}

func (m *member) causeBySilence(l *observation) (insight.DepartureCause, string) {
	if l.heardUntil().Before(l.Previous) {
		return insight.UnknownCause, "the offsets topic had not been read that far"
	}
	// It left after the previous look and by the end of the rebalance.
	sign := m.Pulse.Sign
	seen := span{max(l.Previous.Sub(sign), 0), max(l.lastRound.Sub(sign), 0)}
	if l.Log == nil {
		seen.high += l.Interval
	}
	seen.high = max(seen.high, seen.low+time.Millisecond)

	suspects := m.suspects(l)
	slices.SortStableFunc(suspects, func(a, b candidateCause) int { return cmp.Compare(b.silence.fit(seen), a.silence.fit(seen)) })
	best, next := suspects[0], suspects[1]
	silence := "it left " + human.Duration((seen.low+seen.high)/2) + " after its last commit or join"
	const clearLead = 1.2
	switch {
	case best.silence.fit(seen) <= clearLead*next.silence.fit(seen):
		return insight.UnknownCause, silence + ", which fits no one cause"
	case best.cause != insight.CleanClose && seen.high-seen.low > 2*m.sessionLimit().Value+time.Second:
		return insight.UnknownCause, "collections are too far apart to time its silence"
	case best.cause != insight.CleanClose && !m.Backlog && m.Pulse.Proxy != fullProxy:
		return insight.UnknownCause, "it had nothing to commit, so its silence says nothing"
	}
	return best.cause, fmt.Sprintf("%s, %s", silence, best.because)
}

// shortestExpiry is how soon after it dies a member can be evicted: its session
// runs from its last heartbeat.
func (m *member) shortestExpiry() time.Duration {
	session := m.sessionLimit().Value
	return session - min(session/3, AutoCommitInterval)
}

func (m *member) suspects(l *observation) []candidateCause {
	cadence, session := m.cadence(l), m.sessionLimit()
	// Whatever stopped it may have come as late as the last time it had nothing to commit.
	idle := m.owedSince(l).Sub(m.Pulse.Sign)

	closing := span{0, time.Second}
	if l.Log == nil { // the last commit, made on closing, cannot be told from its successor's
		closing.high = cadence + l.Interval
	}
	suspects := []candidateCause{
		{insight.CleanClose, closing, "as a client does when it is closed"},
		{
			insight.Crash,
			span{m.shortestExpiry(), session.Value + cadence + idle},
			"which fits its " + Limit(session) + " session timeout",
		},
	}
	if limit := m.pollLimit(); limit.Known() {
		timeout := span{limit.Value, limit.Value + min(cadence, AutoCommitInterval) + idle}
		if m.library() != cluster.Java && m.Pulse.Proxy == noProxy { // a timer may commit once more after the last poll
			timeout.low -= AutoCommitInterval
		}
		if m.InstanceID != "" { // a static member does not leave: it stops heartbeating
			timeout = span{timeout.low + session.Value - defaultHeartbeat, timeout.high + session.Value}
		}
		suspects = append(suspects, candidateCause{insight.PollTimeout, timeout, "which fits its " + Limit(limit) + " poll limit"})
	}
	return suspects
}
