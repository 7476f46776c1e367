package alert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// More than mostPages alerts within stormSpan are a storm, and share one incident.
const mostPages, stormSpan = 3, 5 * time.Minute

// announce tells each channel of the firing alerts that it has not heard of, or
// only as warnings. As it looks only at the present, it also serves a silence that
// ends and a route that is new.
func (b *Tracker) announce(p *Policy, now time.Time) []Notice {
	news := map[Channel][]*Alert{}
	var superseded []Notice
	for i := range b.Alerts {
		a := &b.Alerts[i]
		if b.State(a, now) != Firing {
			continue
		}
		for _, c := range p.audience(&a.Content) {
			if at := a.toldAt(c.Name); at < 0 {
				news[c] = append(news[c], a)
			} else if told := a.Notified[at]; told.Severity < a.Severity {
				a.Notified, news[c] = slices.Delete(slices.Clone(a.Notified), at, at+1), append(news[c], a)
				if c.Service.keepsState() { // it routes by severity, so the warning makes way
					superseded = append(superseded, b.release(a, told, now)...)
				}
			}
		}
	}

	var notices []Notice
	for _, c := range p.Channels {
		for _, severity := range []insight.Severity{insight.Critical, insight.Warning} {
			alike := slices.DeleteFunc(slices.Clone(news[c]), func(a *Alert) bool { return a.Severity != severity })
			notices = append(notices, b.tell(c, alike, now)...)
		}
	}
	return append(notices, superseded...)
}

// tell announces alerts of one severity to one channel.
func (b *Tracker) tell(c Channel, alerts []*Alert, now time.Time) (notices []Notice) {
	var storm time.Time
	if c.Service == PagerDuty && len(alerts) > 0 {
		storm = b.storm(c, alerts, now)
	}
	for _, a := range alerts {
		// The key is the same in every spell, so a service merges what a crash repeats.
		told := Told{Channel: c.Name, Fingerprint: c.Fingerprint, At: now, Key: b.key(a.Subject, a.Severity), Severity: a.Severity, Teams: a.Teams}
		if !storm.IsZero() && a.Cause == insight.GroupCause { // a cause is never buried among its effects
			told.Key, told.Storm = b.key(fmt.Sprint("storm/", storm.UnixNano()), a.Severity), storm
		}
		a.Notified = append(slices.Clip(a.Notified), told)
		notices = append(notices, a.notice(Firing, told, now))
	}
	// A storm's notices stand together, to go as one.
	slices.SortStableFunc(notices, func(x, y Notice) int { return x.Told.Storm.Compare(y.Told.Storm) })
	return notices
}

// storm returns when the storm began that new alerts belong to, or zero. A storm
// takes in alerts only for a while, so that it cannot hide later trouble.
func (b *Tracker) storm(c Channel, alerts []*Alert, now time.Time) time.Time {
	count := len(alerts)
	for i := range b.Alerts {
		a := &b.Alerts[i]
		at := a.toldAt(c.Name)
		if at < 0 || !a.Open() || a.Notified[at].Severity != alerts[0].Severity {
			continue
		}
		told := &a.Notified[at]
		if !told.Storm.IsZero() && now.Sub(told.Storm).Abs() < stormSpan {
			return told.Storm
		}
		if now.Sub(told.At).Abs() < stormSpan {
			count++
		}
	}
	if count > mostPages {
		return now
	}
	return time.Time{}
}

func (b *Tracker) key(subject string, severity insight.Severity) string {
	return "rackpulse-" + digest(b.Cluster, subject) + "-" + severity.String()
}

func (a *Alert) toldAt(channel string) int {
	return slices.IndexFunc(a.Notified, func(t Told) bool { return t.Channel == channel })
}

// resolve ends the alerts that are over. Whoever heard of one hears of its end,
// whatever has been silenced or rerouted since.
func (b *Tracker) resolve(p *Policy, over func(*Alert) bool, now time.Time) (notices []Notice) {
	for i := range b.Alerts {
		a := &b.Alerts[i]
		if !a.Open() || !over(a) {
			continue
		}
		a.Calm, a.Resolved = cmp.Or(a.Calm, now), now
		for _, told := range a.Notified {
			if _, exists := p.channel(told.Channel); exists {
				notices = append(notices, b.release(a, told, now)...)
			}
		}
	}
	return notices
}

// release resolves what a channel was told, unless the rest of a storm still holds it.
func (b *Tracker) release(a *Alert, told Told, now time.Time) []Notice {
	for i := range b.Alerts {
		other := &b.Alerts[i]
		if at := other.toldAt(told.Channel); at >= 0 && other.Open() && other.Notified[at].Key == told.Key {
			return nil
		}
	}
	return []Notice{a.notice(Resolved, told, now)}
}

// Standing returns the open alerts that a channel has been told of, as they are now.
func (b *Tracker) Standing(channel string, now time.Time) (notices []Notice) {
	for i := range b.Alerts {
		if a := &b.Alerts[i]; a.Open() {
			if at := a.toldAt(channel); at >= 0 {
				notices = append(notices, a.notice(Firing, a.Notified[at], now))
			}
		}
	}
	return notices
}
