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
	// Resolved alerts and expired silences are kept up to this age and this count.
	keepFor, maxKept = 7 * 24 * time.Hour, 100
	// maxStep is the most time that one Step counts as observed.
	maxStep = 10 * time.Second
)

// Tracker holds the alerts and silences of one cluster. It is not safe for concurrent use. Its
// methods replace an Alert's slices and pointers instead of writing through them, so a shallow copy
// is safe to keep.
type Tracker struct {
	Cluster  string
	Alerts   []Alert   // oldest first
	Silences []Silence // oldest first

	lastStep, lastCollection time.Time
}

// Clone returns a copy that later changes do not affect.
func (t *Tracker) Clone() Tracker {
	c := *t
	c.Alerts, c.Silences = slices.Clone(t.Alerts), slices.Clone(t.Silences)
	return c
}

// Step updates the alerts from the latest collection and returns the notices to send. Call it every
// few seconds, even if the collection is the same as last time.
func (t *Tracker) Step(p *Policy, c *insight.Cluster, now time.Time) []Notice {
	unreadable := whyGroupsUnreadable(c)
	t.observe(p.ownConditions(c, unreadable, now), aboutRackpulse, advance(&t.lastStep, now, maxStep), now)

	var notices []Notice
	// Other alerts change only on a new collection, so an unreadable cluster resolves none of them.
	if c.Outage == nil && unreadable == "" && !c.At.IsZero() && !c.At.Equal(t.lastCollection) {
		span := advance(&t.lastCollection, c.At, 3*c.Interval+c.Took)
		conditions := p.conditions(c)
		superseded := t.followHandovers(conditions)
		t.markDeleted(c, conditions)
		notices = t.resolve(p, now, func(a *Alert) string {
			switch {
			case a.Deleted:
				return groupDeleted
			case a.Ignored:
				return groupIgnored
			case slices.Contains(superseded, a.ID):
				return newIncident
			}
			return ""
		})
		t.observe(conditions, func(subject string) bool { return !aboutRackpulse(subject) }, span, now)
	}

	notices = append(notices, t.resolve(p, now, func(a *Alert) string {
		if a.Ended.IsZero() || a.Timers.Healthy < p.ResolveAfter {
			return ""
		}
		return p.recovery(c, a)
	})...)
	notices = append(notices, t.notify(p, now)...)
	t.prune(now)
	return notices
}

// Close resolves every alert, for a cluster that is no longer watched.
func (t *Tracker) Close(p *Policy, now time.Time) []Notice {
	notices := t.resolve(p, now, func(*Alert) string { return clusterRemoved })
	t.prune(now)
	return notices
}

// advance sets clock to a new time and returns the time that passed, between 0 and limit.
func advance(clock *time.Time, to time.Time, limit time.Duration) (span time.Duration) {
	if !clock.IsZero() {
		span = min(max(to.Sub(*clock), 0), limit)
	}
	*clock = to
	return span
}

// observe adds span to the open alerts whose subject it covers, and opens an alert for each new
// condition. It deletes entries from conditions.
func (t *Tracker) observe(conditions map[string]*condition, covers func(subject string) bool, span time.Duration, now time.Time) {
	for i := range t.Alerts {
		a := &t.Alerts[i]
		if !a.Open() || !covers(a.Subject) {
			continue
		}
		a.Held, a.Continued = "", false
		switch cond := conditions[a.Subject]; {
		case cond != nil && cond.held != "":
			a.hold(cond)
		case cond != nil:
			a.update(cond, span, now)
		case a.Ended.IsZero():
			a.Ended = now
		default:
			a.Timers.Healthy += span
		}
		delete(conditions, a.Subject)
	}
	for _, subject := range slices.Sorted(maps.Keys(conditions)) {
		if cond := conditions[subject]; cond.held == "" {
			a := Alert{ID: digest(t.Cluster, subject, fmt.Sprint(now.UnixNano())), Subject: subject, Content: cond.Content, Timers: timers{Aged: cond.aged}}
			a.update(cond, 0, now)
			t.Alerts = append(t.Alerts, a)
		}
	}
}

func (a *Alert) update(cond *condition, span time.Duration, now time.Time) {
	previous := a.Content
	waiting := a.Timers.add(cond, span)
	a.Content, a.Ended = cond.Content, time.Time{}
	a.Since = previous.Since
	if a.FindingID == "" && previous.FindingID == "" && !a.Fired.IsZero() {
		a.Path = previous.Path // keep linking to the time when it fired
	}
	if !a.Fired.IsZero() {
		a.Severity = max(a.Severity, previous.Severity)
		return
	}
	a.Waiting = waiting
	if waiting == "" {
		a.Fired = now
	}
}

// hold keeps an alert from firing and from resolving.
func (a *Alert) hold(cond *condition) {
	a.Held, a.Continued, a.Severity = cond.held, cond.continued, max(a.Severity, cond.Severity)
	if cond.inTrouble {
		a.Ended, a.Timers.Healthy = time.Time{}, 0
	}
}

// markDeleted marks the alerts of groups that are gone or ignored. A finding stays open while its group
// is missing from a listing or two, so a group that is in no listing and no finding was deleted.
func (t *Tracker) markDeleted(c *insight.Cluster, conditions map[string]*condition) {
	for i := range t.Alerts {
		a := &t.Alerts[i]
		name, isGroup := groupOf(a.Subject)
		switch {
		case !a.Open() || !isGroup || conditions[a.Subject] != nil || c.Group(name) != nil:
		case c.Ignores(name):
			a.Ignored = true
		case inFinding(c, name):
			conditions[a.Subject] = &condition{held: "No broker lists the group."}
		case a.Ended.IsZero(): // one that had recovered resolves as usual
			a.Deleted = true
		}
	}
}

func inFinding(c *insight.Cluster, group string) bool {
	return slices.ContainsFunc(c.Findings, func(f insight.Finding) bool {
		_, found := slices.BinarySearch(f.Groups, group)
		return found
	})
}

// Open reports whether the alert has not been resolved.
func (a *Alert) Open() bool { return a.Resolved.IsZero() }

// State returns an alert's state at now.
func (t *Tracker) State(a *Alert, now time.Time) State {
	switch {
	case !a.Open():
		return Resolved
	case !a.Ended.IsZero():
		return Recovering
	case t.SilenceOf(a, now) != nil:
		return Silenced
	case a.Ack != nil && a.Ack.Active(now):
		return Acknowledged
	case a.Fired.IsZero():
		return Pending
	}
	return Firing
}

// Visible returns the alerts to display: open ones worst first, then resolved ones newest first. It
// omits alerts that ended without firing.
func (t *Tracker) Visible(now time.Time) []*Alert {
	var shown []*Alert
	rank := map[*Alert]int{}
	for i := range t.Alerts {
		if a := &t.Alerts[i]; !a.Fired.IsZero() || a.Ended.IsZero() {
			shown = append(shown, a)
			rank[a] = slices.Index([]State{Firing, Acknowledged, Pending, Recovering, Silenced, Resolved}, t.State(a, now))
		}
	}
	slices.SortStableFunc(shown, func(x, y *Alert) int {
		return cmp.Or(cmp.Compare(rank[x], rank[y]), y.Resolved.Compare(x.Resolved), cmp.Compare(y.Severity, x.Severity), y.Fired.Compare(x.Fired))
	})
	return shown
}

func (t *Tracker) prune(now time.Time) {
	t.Alerts = slices.DeleteFunc(t.Alerts, func(a Alert) bool { return !a.Open() && a.Fired.IsZero() })
	t.Alerts = keepLatest(t.Alerts, now, func(a *Alert) (time.Time, bool) { return a.Resolved, !a.Open() })
	t.Silences = keepLatest(t.Silences, now, func(s *Silence) (time.Time, bool) { return s.Until, !s.Active(now) })
}

// keepLatest drops the items that ended more than keepFor ago, and the oldest ended items beyond
// maxKept.
func keepLatest[T any](items []T, now time.Time, end func(*T) (at time.Time, over bool)) []T {
	excess := -maxKept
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
		return over && (excess >= 0 || now.Sub(at) > keepFor)
	})
}
