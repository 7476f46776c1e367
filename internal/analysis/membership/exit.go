package membership

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Exit is a departure, with what was last known of the member.
type Exit struct {
	insight.Departure
	Identity string // empty where it cannot be told from the other members
	// LastActive is the last evidence that the member polled.
	LastActive time.Time
	Last       Member
	// Flapping is set when the same member has left several times recently.
	Flapping bool
	// Hung is how long it has not polled, while its metrics show no poll since its eviction.
	Hung time.Duration
	// Over is set once it or a replacement has joined, or its metrics no longer show it hung.
	Over   bool
	Timing departureTiming
}

func (m *member) exit(o *observation, left window, hadRecords bool) Exit {
	e := Exit{
		Departure: insight.Departure{Member: m.Name, Host: m.Host, Pod: m.Last.Labels.PodName(), At: o.lastRebalance},
		Identity:  m.identity(), LastActive: m.Timing.LastActive, Last: m.Last,
	}
	e.Cause, e.Basis = m.departureCause(o, left, hadRecords)
	e.Timing = m.timeDeparture(o, left, e.Cause, hadRecords)
	e.explain(o)
	return e
}

// recordExits adds the new exits, drops old ones, and checks whether evicted members are still hung.
func (t *Tracker) recordExits(exits []Exit, o *observation) {
	if len(t.Exits)+len(exits) == 0 {
		return
	}
	// Earlier reports share the old slice, so it is copied and never changed in place.
	t.Exits = slices.DeleteFunc(slices.Concat(t.Exits, exits), func(e Exit) bool { return o.Now.Sub(e.At) > thresholds.DepartureMemory })
	t.Exits = newest(t.Exits)
	for i := range t.Exits {
		e := &t.Exits[i]
		if isNew := i >= len(t.Exits)-len(exits); isNew {
			e.Flapping = t.flaps(e.Identity, o.Now)
		}
		e.Hung = 0
		if e.Cause != insight.PollTimeout {
			continue
		}
		client := o.Clients.current(e.Last.Metrics, e.Last.ClientID, o.Tick)
		if client != nil && client.LastPoll.Known && client.At.Add(-client.LastPoll.Value).Before(e.At) {
			e.Hung = client.LastPoll.Value
		}
		e.Over = e.Over || e.Last.Poll.Current.Evidence == cluster.Measured && e.Hung == 0 && o.Now.Sub(e.At) > o.Interval
	}
}

// matchReplacements pairs each departure with one member that joined after the one that
// left was last active. A supervisor often starts it before the old session has run out.
func (t *Tracker) matchReplacements() {
	for i := range slices.Backward(t.Exits) {
		e := &t.Exits[i]
		if e.Over {
			continue
		}
		var first *member
		for _, m := range t.Members {
			if !m.Replaces && m.Since.After(e.LastActive) && (first == nil || cmp.Or(m.Since.Compare(first.Since), cmp.Compare(m.Key, first.Key)) < 0) {
				first = m
			}
		}
		if first != nil {
			first.Replaces, e.Over = true, true
		}
	}
}

// newest returns the last thresholds.MaxDepartures items.
func newest[T any](items []T) []T { return items[max(len(items)-thresholds.MaxDepartures, 0):] }

func (t *Tracker) flaps(identity string, now time.Time) bool {
	// Members that share an identity and leave at the same time count once: that is a deploy.
	var times int
	var last time.Time
	for i := range t.Exits {
		if e := &t.Exits[i]; identity != "" && e.Identity == identity && now.Sub(e.At) <= thresholds.FlapWindow && !e.At.Equal(last) {
			times, last = times+1, e.At
		}
	}
	return times >= thresholds.FlapCount
}

// sharesIdentity reports whether a member that was there before has m's client id and
// host, as members with a default client id behind one address do.
func (t *Tracker) sharesIdentity(m *member, now time.Time) bool {
	for _, other := range t.Members {
		if other.ClientID == m.ClientID && other.Host == m.Host && other.Since.Before(now) {
			return true
		}
	}
	return false
}

// restartsOften is flapping for a static member, which restarts without leaving.
func (m *member) restartsOften(now time.Time) bool {
	return len(m.Restarts) == thresholds.FlapCount && now.Sub(m.Restarts[0]) <= thresholds.FlapWindow
}
