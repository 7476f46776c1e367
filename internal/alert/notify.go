package alert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// More than maxIncidents alerts within stormSpan are a storm, and share one PagerDuty incident.
const maxIncidents, stormSpan = 3, 5 * time.Minute

// notify sends each firing alert to the channels that have not had it, or had it at a lower
// severity. It compares current state only, so it also handles expired silences and new routes.
func (t *Tracker) notify(p *Policy, now time.Time) []Notice {
	unsent := map[Channel][]*Alert{}
	var superseded []Notice
	escalated := map[[2]string]bool{} // by channel and alert
	sentAlerts := t.sentAlerts()
	for i := range t.Alerts {
		a := &t.Alerts[i]
		causeGone := a.Held != "" && a.Cause != insight.GroupCause // its groups get alerts of their own if they need them
		if t.State(a, now) != Firing || causeGone {
			continue
		}
		for _, c := range p.channelsFor(&a.Content) {
			sent, ok := a.openOn(c.Name)
			if ok && sent.Severity >= a.Severity || sentAlerts.cover(c.Name, a) {
				continue
			}
			unsent[c], escalated[[2]string{c.Name, a.ID}] = append(unsent[c], a), ok
			a.Notified = slices.DeleteFunc(slices.Clone(a.Notified), func(n Notified) bool { return n.Channel == c.Name })
			if ok && c.Service.keepsState() { // the service routes by severity, so resolve the earlier warning
				superseded = append(superseded, t.resolution(a, sent, now)...)
			}
		}
	}

	var notices []Notice
	for _, c := range p.Channels {
		for _, severity := range []insight.Severity{insight.Critical, insight.Warning} {
			sameSeverity := slices.DeleteFunc(slices.Clone(unsent[c]), func(a *Alert) bool { return a.Severity != severity })
			notices = append(notices, t.notifyChannel(c, sameSeverity, now)...)
		}
	}
	for i := range notices {
		n := &notices[i]
		n.Escalated = escalated[[2]string{n.Notified.Channel, n.AlertID}]
	}
	return append(notices, superseded...)
}

// notifyChannel sends alerts of one severity to one channel.
func (t *Tracker) notifyChannel(c Channel, alerts []*Alert, now time.Time) (notices []Notice) {
	var storm time.Time
	if c.Service == PagerDuty && len(alerts) > 0 {
		storm = t.stormStart(c, alerts, now)
	}
	for _, a := range alerts {
		// The key depends only on subject and severity, so the service merges a repeat after a crash.
		sent := Notified{Channel: c.Name, Fingerprint: c.Fingerprint, At: now, Key: t.key(a.Subject, a.Severity), Severity: a.Severity, Teams: a.Teams}
		if !storm.IsZero() && a.Cause == insight.GroupCause { // a shared cause keeps its own incident
			sent.Key, sent.Storm = t.key(fmt.Sprint("storm/", storm.UnixNano()), a.Severity), storm
		}
		a.Notified = append(slices.Clip(a.Notified), sent)
		notices = append(notices, a.notice(Firing, sent, now))
	}
	// Keep a storm's notices adjacent, so that they are sent as one message.
	slices.SortStableFunc(notices, func(x, y Notice) int { return x.Notified.Storm.Compare(y.Notified.Storm) })
	return notices
}

// stormStart returns the start of the storm that new alerts join, or zero. A storm accepts alerts
// only for stormSpan, so that it cannot hide later problems.
func (t *Tracker) stormStart(c Channel, alerts []*Alert, now time.Time) time.Time {
	count := len(alerts)
	for i := range t.Alerts {
		sent, ok := t.Alerts[i].openOn(c.Name)
		if !ok || sent.Severity != alerts[0].Severity {
			continue
		}
		if !sent.Storm.IsZero() && now.Sub(sent.Storm).Abs() < stormSpan {
			return sent.Storm
		}
		if now.Sub(sent.At).Abs() < stormSpan {
			count++
		}
	}
	if count > maxIncidents {
		return now
	}
	return time.Time{}
}

func (t *Tracker) key(subject string, severity insight.Severity) string {
	return "rackpulse-" + digest(t.Cluster, subject) + "-" + severity.String()
}

// openOn returns the record of the alert's message to a channel, unless none was sent or the
// alert is resolved.
func (a *Alert) openOn(channel string) (Notified, bool) {
	for _, sent := range a.Notified {
		if sent.Channel == channel && a.Open() {
			return sent, true
		}
	}
	return Notified{}, false
}

// resolve ends the open alerts for which why returns a reason. Every channel that was sent an alert
// gets its resolution, even if silences or routes have changed since.
func (t *Tracker) resolve(p *Policy, now time.Time, why func(*Alert) string) (notices []Notice) {
	for i := range t.Alerts {
		a := &t.Alerts[i]
		if !a.Open() {
			continue
		}
		a.Resolution = why(a)
		if a.Resolution == "" {
			continue
		}
		a.Ended, a.Resolved = cmp.Or(a.Ended, now), now
		for _, sent := range a.Notified {
			if _, exists := p.channel(sent.Channel); exists {
				notices = append(notices, t.resolution(a, sent, now)...)
			}
		}
	}
	return notices
}

// resolution returns the notice that resolves an alert on one channel, or none while another open
// alert of the same storm shares its key.
func (t *Tracker) resolution(a *Alert, sent Notified, now time.Time) []Notice {
	if !sent.Storm.IsZero() {
		for i := range slices.Backward(t.Alerts) { // alerts resolve oldest first, so this soon finds an open one
			if other, ok := t.Alerts[i].openOn(sent.Channel); ok && other.Key == sent.Key {
				return nil
			}
		}
	}
	return []Notice{a.notice(Resolved, sent, now)}
}

// OpenNotices returns an up-to-date notice for each open alert that was sent to a channel.
func (t *Tracker) OpenNotices(channel string, now time.Time) (notices []Notice) {
	for i := range t.Alerts {
		if sent, ok := t.Alerts[i].openOn(channel); ok {
			notices = append(notices, t.Alerts[i].notice(Firing, sent, now))
		}
	}
	return notices
}
