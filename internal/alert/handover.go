package alert

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// The same trouble can be a shared cause's at one time and a group's at another, and each has an
// alert. The one that was sent first stays open until the trouble is over, and the other is not
// sent to the same channels.

// followHandovers keeps a fired alert open while its trouble continues in other findings. If its
// subject gets into trouble again, that is a new incident, and the alert's id is returned.
func (t *Tracker) followHandovers(conditions map[string]*condition) (superseded []string) {
	continued := map[string]bool{}
	for _, cond := range conditions {
		for _, id := range cond.Continues {
			continued[id] = true
		}
	}
	for i := range t.Alerts {
		a := &t.Alerts[i]
		switch cond := conditions[a.Subject]; {
		case !a.Open() || a.Fired.IsZero():
		case cond == nil && continued[a.FindingID]:
			conditions[a.Subject] = &condition{
				held: "The cause is gone, but a group that it affected is still in trouble.", continued: true, inTrouble: true,
			}
		case cond != nil && cond.held == "" && a.Continued && cond.FindingID != a.FindingID:
			superseded = append(superseded, a.ID)
		}
	}
	return superseded
}

// sentAlerts holds the severity at which each alert whose trouble lasts was sent to each channel.
type sentAlerts map[sentKey]insight.Severity

// sentKey has the id of a shared cause's finding, or the title of a group.
type sentKey struct{ channel, findingID, group string }

func (t *Tracker) sentAlerts() sentAlerts {
	severities := sentAlerts{}
	for i := range t.Alerts {
		a := &t.Alerts[i]
		if !a.Open() || !a.Ended.IsZero() {
			continue
		}
		for _, sent := range a.Notified {
			if a.Cause == insight.GroupCause {
				severities[sentKey{channel: sent.Channel, group: a.Title}] = sent.Severity
			} else {
				severities[sentKey{channel: sent.Channel, findingID: a.FindingID}] = sent.Severity
			}
		}
	}
	return severities
}

// cover reports whether a channel has been sent other alerts about all of a's trouble, at its
// severity. It is never true of a dead broker.
func (severities sentAlerts) cover(channel string, a *Alert) bool {
	switch {
	case a.Cause == insight.BrokerDown:
		return false
	case slices.ContainsFunc(a.Continues, func(id string) bool { return severities[sentKey{channel: channel, findingID: id}] >= a.Severity }):
		return true
	case a.Cause == insight.GroupCause || len(a.Groups) == 0:
		return false
	}
	return !slices.ContainsFunc(a.Groups, func(group string) bool { return severities[sentKey{channel: channel, group: group}] < a.Severity })
}

// SentAsAnother reports whether some channel was not sent an alert because it has an open
// alert about the same trouble.
func (t *Tracker) SentAsAnother(p *Policy, a *Alert) bool {
	severities := t.sentAlerts()
	return slices.ContainsFunc(p.channelsFor(&a.Content), func(c Channel) bool { return severities.cover(c.Name, a) })
}
