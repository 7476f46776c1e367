package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// What is over is kept for this long, and only the latest of it.
	keptFor, mostKept = 7 * 24 * time.Hour, 100
	// longestStep is the most time that one step is taken to have watched.
	longestStep = 10 * time.Second
)

// Tracker holds the alerts and silences of one cluster. Its methods replace, and never
// write to, what an Alert points to, so a shallow copy stays as it was.
type Tracker struct {
	Cluster  string
	Alerts   []Alert   // oldest first
	Silences []Silence // oldest first

	stepped, collected time.Time
}

// Clone returns a copy that later changes do not reach.
func (b *Tracker) Clone() Tracker {
	c := *b
	c.Alerts, c.Silences = slices.Clone(b.Alerts), slices.Clone(b.Silences)
	return c
}

// Step takes in the present, which may be the same collection as last time, and
// returns what is to be sent. It is meant to be called every few seconds.
func (b *Tracker) Step(p *Policy, c *insight.Cluster, now time.Time) []Notice {
	sight := map[string]*symptom{}
	blind := blindness(c)
	if c.Stale(now) || blind != "" {
		sight[clusterSubject] = &symptom{Content: lostSightStory(c, blind, now), wait: p.LostSightAfter}
	}
	b.observe(sight, func(subject string) bool { return subject == clusterSubject }, advance(&b.stepped, now, longestStep), now)

	// Only a new collection says anything of the rest, so losing sight resolves nothing.
	if c.Outage == nil && blind == "" && !c.At.IsZero() && !c.At.Equal(b.collected) {
		span := advance(&b.collected, c.At, 3*c.Interval+c.Took)
		b.observe(p.symptoms(c), func(subject string) bool { return subject != clusterSubject }, span, now)
	}

	notices := b.resolve(p, func(a *Alert) bool { return !a.Calm.IsZero() && a.Watch.Calm >= p.ResolveAfter }, now)
	notices = append(notices, b.announce(p, now)...)
	b.forget(now)
	return notices
}

// Close resolves every alert, for a cluster that is no longer watched.
func (b *Tracker) Close(p *Policy, now time.Time) []Notice {
	notices := b.resolve(p, func(*Alert) bool { return true }, now)
	b.forget(now)
	return notices
}

// advance moves a clock, and returns how much of the way was watched.
func advance(clock *time.Time, to time.Time, most time.Duration) (span time.Duration) {
	if !clock.IsZero() {
		span = min(max(to.Sub(*clock), 0), most)
	}
	*clock = to
	return span
}

// observe follows the covered subjects through a span, and begins alerts for new
// trouble. It uses symptoms up.
func (b *Tracker) observe(symptoms map[string]*symptom, covers func(subject string) bool, span time.Duration, now time.Time) {
	for i := range b.Alerts {
		a := &b.Alerts[i]
		if !a.Open() || !covers(a.Subject) {
			continue
		}
		switch s, listed := symptoms[a.Subject]; {
		case s != nil:
			a.follow(s, span, now)
		case listed:
		case a.Calm.IsZero():
			a.Calm = now
		default:
			a.Watch.Calm += span
		}
		delete(symptoms, a.Subject)
	}
	for _, subject := range slices.Sorted(maps.Keys(symptoms)) {
		if s := symptoms[subject]; s != nil {
			a := Alert{ID: digest(b.Cluster, subject, fmt.Sprint(now.UnixNano())), Subject: subject, Content: s.Content, Watch: watch{Aged: s.aged}}
			a.follow(s, 0, now)
			b.Alerts = append(b.Alerts, a)
		}
	}
}

func (a *Alert) follow(s *symptom, span time.Duration, now time.Time) {
	was := a.Content
	waiting := a.Watch.follow(s, span)
	a.Content, a.Calm = s.Content, time.Time{}
	a.Since = was.Since
	if a.FindingID == "" && was.FindingID == "" && !a.Fired.IsZero() {
		a.Path = was.Path // the moment that it fired
	}
	switch {
	case a.Fired.IsZero():
		if a.Waiting = waiting; waiting == "" {
			a.Fired = now
		}
	case waiting != "": // what could not fire an alert does not raise it either
		a.Severity = was.Severity
	default:
		a.Severity = max(a.Severity, was.Severity)
	}
}

// Open reports whether the alert has not been resolved.
func (a *Alert) Open() bool { return a.Resolved.IsZero() }

// State returns where an alert stands.
func (b *Tracker) State(a *Alert, now time.Time) State {
	switch {
	case !a.Open():
		return Resolved
	case !a.Calm.IsZero():
		return Recovering
	case b.SilenceOf(a, now) != nil:
		return Silenced
	case a.Ack != nil && a.Ack.Holds(now):
		return Acknowledged
	case a.Fired.IsZero():
		return Pending
	}
	return Firing
}

// Shown returns the alerts that are worth a look: the open ones worst first, then
// the resolved ones latest first. One that passed without firing is left out.
func (b *Tracker) Shown(now time.Time) []*Alert {
	var shown []*Alert
	rank := map[*Alert]int{}
	for i := range b.Alerts {
		if a := &b.Alerts[i]; !a.Fired.IsZero() || a.Calm.IsZero() {
			shown = append(shown, a)
			rank[a] = slices.Index([]State{Firing, Acknowledged, Pending, Recovering, Silenced, Resolved}, b.State(a, now))
		}
	}
	slices.SortStableFunc(shown, func(x, y *Alert) int {
		return cmp.Or(cmp.Compare(rank[x], rank[y]), y.Resolved.Compare(x.Resolved), cmp.Compare(y.Severity, x.Severity), y.Fired.Compare(x.Fired))
	})
	return shown
}

func (b *Tracker) forget(now time.Time) {
	b.Alerts = slices.DeleteFunc(b.Alerts, func(a Alert) bool { return !a.Open() && a.Fired.IsZero() })
	b.Alerts = keepLatest(b.Alerts, now, func(a *Alert) (time.Time, bool) { return a.Resolved, !a.Open() })
	b.Silences = keepLatest(b.Silences, now, func(s *Silence) (time.Time, bool) { return s.Until, !s.Holds(now) })
}

// keepLatest drops what is long over, and the earliest of too many that are over.
func keepLatest[T any](items []T, now time.Time, end func(*T) (at time.Time, over bool)) []T {
	excess := -mostKept
	for i := range items {
		if _, over := end(&items[i]); over {
			excess++
		}
	}
	return slices.DeleteFunc(items, func(item T) bool {
		at, over := end(&item)
		if over {
			excess--
		}
		return over && (excess >= 0 || now.Sub(at) > keptFor)
	})
}
