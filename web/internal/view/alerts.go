package view

import (
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// Alerts is the data of the alerts page, and of the alert on a finding's page.
type Alerts struct {
	*dispatch.Status
	Scope *ui.Scope
	Demo  bool

	Open, Resolved []*alert.Alert // those that concern the chosen team
}

// Answer says how many open alerts are firing, and whether the channels work.
func (a *Alerts) Answer() summary.Answer {
	counts, worst := map[alert.State]int{}, format.Good
	for _, one := range a.Open {
		state := a.state(one)
		counts[state]++
		if state == alert.Firing {
			worst = max(worst, format.SeverityStatus(one.Severity))
		}
	}
	var others, details []string
	for _, state := range []alert.State{alert.Acknowledged, alert.Pending, alert.Recovering, alert.Silenced} {
		if n := counts[state]; n > 0 {
			others = append(others, format.Int(n)+" "+string(state))
		}
	}
	answer := summary.Answer{Status: worst, Text: "No alert is firing"}
	if len(others) > 0 {
		details = append(details, strings.Join(others, ", ")+".")
	}
	switch n := counts[alert.Firing]; {
	case n > 0:
		answer.Text = human.Count(n, "alert") + format.Verb(n, " is", " are") + " firing"
	case a.Scope.Stale():
		answer.Status = format.Unknown
	case len(others) > 0 || len(a.Channels) == 0:
		answer.Status = format.Plain
	}

	if len(a.Channels) == 0 {
		details = append(details, "No channel is set up, so nobody is notified.")
	}
	for _, c := range a.Channels {
		if c.Failure != "" {
			answer.Status, details = max(answer.Status, format.Warning), append(details, "The channel "+c.Name+" is failing.")
		}
	}
	answer.Detail = strings.Join(details, " ")
	return answer
}

func (a *Alerts) openList() *table.List[*alert.Alert] {
	return table.Search(a.Scope.URL, "", a.Open, func(one *alert.Alert) string {
		shown := []string{one.Title, one.Summary, one.KindInWords(), one.Severity.String(), string(a.state(one)), a.stateReason(one)}
		return strings.Join(append(shown, one.Teams...), "\n")
	})
}

func (a *Alerts) state(one *alert.Alert) alert.State { return a.State(one, a.Scope.Now) }

func (a *Alerts) stateStatus(one *alert.Alert) format.Status {
	switch a.state(one) {
	case alert.Firing:
		return format.SeverityStatus(one.Severity)
	case alert.Acknowledged:
		return format.Notice
	case alert.Recovering, alert.Resolved:
		return format.Good
	}
	return format.Plain
}

// stateReason says why an alert is in its state. It is empty for a firing alert that has
// been sent.
func (a *Alerts) stateReason(one *alert.Alert) string {
	now := a.Scope.Now
	switch state := a.state(one); {
	case state == alert.Silenced:
		return markText(a.Scope, &alert.Mark{State: state, Note: a.SilenceOf(one, now).Note})
	case state == alert.Acknowledged:
		return markText(a.Scope, &alert.Mark{State: state, Note: *one.Ack})
	case one.Held != "" && state != alert.Resolved:
		return one.Held
	case state == alert.Pending:
		return one.Waiting
	case state == alert.Recovering:
		return "Healthy for " + human.Duration(one.Timers.Healthy.Round(time.Second)) + ". The alert resolves after " + human.Duration(a.Policy.ResolveAfter) + " without trouble."
	case one.Ignored:
		return "The group was added to the config's ignore list, so the alert was resolved " + format.Ago(one.Resolved, now) + "."
	case one.Deleted:
		return "The group was deleted, so the alert was resolved " + format.Ago(one.Resolved, now) + "."
	case state == alert.Resolved:
		return joinWords("Resolved "+format.Ago(one.Resolved, now)+".", human.InZone(one.Resolution, now))
	case len(a.Channels) == 0:
		return "Nobody was notified, because no channel is set up."
	case len(one.Notified) == 0 && a.SentAsAnother(&a.Policy, one):
		return "Not sent, because its channels already have an open alert about the same trouble."
	case len(one.Notified) == 0:
		return "Nobody was notified, because no route in the config matches it."
	}
	return ""
}

// outcome returns the outcome of the message that notified a channel that an alert fired.
func (a *Alerts) outcome(one *alert.Alert, channel string) alert.Outcome {
	for i := range a.Deliveries {
		if n := &a.Deliveries[i].Notice; n.AlertID == one.ID && n.Notified.Channel == channel && n.Mailbox == "" && n.State == alert.Firing {
			return a.Deliveries[i].Outcome
		}
	}
	return alert.Sent // only finished messages leave the outbox
}

var outcomeStatuses = map[alert.Outcome]format.Status{alert.Sent: format.Good, alert.Queued: format.Notice, alert.Failed: format.Warning}

// routing describes which alerts a channel receives, one line for each route.
func (a *Alerts) routing(c alert.Channel) (lines []string) {
	for _, r := range a.Policy.RoutesTo(c, a.Cluster) {
		line := "All alerts"
		if r.MinSeverity(c) == insight.Critical {
			line = "Critical alerts"
		}
		if len(r.Teams) > 0 {
			line += " for " + strings.Join(r.Teams, ", ")
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return []string{"No route sends this cluster's alerts here"}
	}
	return lines
}

func serviceName(s alert.Service) string {
	if s == alert.PagerDuty {
		return "PagerDuty"
	}
	return format.Label(s)
}

func (a *Alerts) channelsNote() string {
	if a.Demo {
		return "The demo's channels are simulated, and send nothing."
	}
	return "Channels and routes are set in the config. A test is sent at once, and may page someone."
}

const channelExample = `alerts:
  channels:
    - type: slack
      webhook_file: /run/secrets/slack-webhook
    - type: pagerduty
      routing_key_file: /run/secrets/pagerduty-key`
