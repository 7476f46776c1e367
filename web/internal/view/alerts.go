package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// Alerts is the data of the page of alerts, and of a finding's alert.
type Alerts struct {
	*dispatch.Status
	scope *ui.Scope
	demo  bool

	Open                                      []*alert.Alert
	Listing                                   table.Listing // of Open
	SilenceTable, ResolvedTable, MessageTable *table.Table
}

// NewAlerts returns the data with no lists yet.
func NewAlerts(s *ui.Scope, status *dispatch.Status, demo bool) *Alerts {
	return &Alerts{Status: status, scope: s, demo: demo}
}

// PageOpen cuts Open down to what Listing asks for.
func (a *Alerts) PageOpen() {
	needle := strings.ToLower(a.Listing.Search)
	a.Open = slices.DeleteFunc(a.Open, func(one *alert.Alert) bool {
		return !strings.Contains(strings.ToLower(one.Title+"\n"+one.Summary), needle)
	})
	a.Listing.SetTotal(len(a.Open))
	_, last := a.Listing.Shown()
	a.Open = a.Open[a.Listing.Page().Offset:last]
}

// Answer says how many of the open alerts are firing, and whether anyone hears of them.
func (a *Alerts) Answer() summary.Answer {
	counts, worst := map[alert.State]int{}, format.Good
	for _, one := range a.Open {
		state := a.state(one)
		if counts[state]++; state == alert.Firing {
			worst = max(worst, format.SeverityStatus(one.Severity))
		}
	}
	var others, details []string
	for _, state := range []alert.State{alert.Acknowledged, alert.Pending, alert.Recovering, alert.Silenced} {
		if n := counts[state]; n > 0 {
			others = append(others, format.Int(n)+" "+string(state))
		}
	}
	reply := summary.Answer{Status: worst, Text: "No alert is firing"}
	if len(others) > 0 {
		details = append(details, strings.Join(others, ", ")+".")
	}
	switch n := counts[alert.Firing]; {
	case n > 0:
		reply.Text = human.Count(n, "alert") + format.Verb(n, " is", " are") + " firing"
	case a.scope.Stale():
		reply.Status = format.Unknown
	case len(others) > 0 || len(a.Channels) == 0:
		reply.Status = format.Plain
	}

	if len(a.Channels) == 0 {
		details = append(details, "No channel is set up, so nobody is told.")
	}
	for _, c := range a.Channels {
		if c.Failure != "" {
			reply.Status, details = max(reply.Status, format.Warning), append(details, "The channel "+c.Name+" is failing.")
		}
	}
	reply.Detail = strings.Join(details, " ")
	return reply
}

func (a *Alerts) state(one *alert.Alert) alert.State { return a.State(one, a.scope.Now) }

func (a *Alerts) stateTone(one *alert.Alert) format.Status {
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

// standing says in a sentence why an alert is in its state. It is empty for one
// that fires and has been sent.
func (a *Alerts) standing(one *alert.Alert) string {
	now := a.scope.Now
	noted := func(n *alert.Note) string {
		return fmt.Sprintf("By %s, until %s: %s", n.By, format.Moment(n.Until, now), n.Why)
	}
	switch state := a.state(one); {
	case state == alert.Silenced:
		return noted(&a.SilenceOf(one, now).Note)
	case state == alert.Acknowledged:
		return noted(one.Ack)
	case state == alert.Pending:
		return one.Waiting
	case state == alert.Recovering:
		return "Well for " + format.Elapsed(one.Calm, now) + ". It resolves after " + human.Duration(a.Policy.ResolveAfter) + "."
	case state == alert.Resolved:
		return "Resolved " + format.Ago(one.Resolved, now) + "."
	case len(a.Channels) == 0:
		return "Nobody was told: no channel is set up."
	case len(one.Notified) == 0:
		return "Nobody was told: no route takes it."
	}
	return ""
}

// outcome returns what became of the message that told a channel of an alert.
func (a *Alerts) outcome(one *alert.Alert, channel string) alert.Outcome {
	for i := range a.Deliveries {
		if n := &a.Deliveries[i].Notice; n.AlertID == one.ID && n.Told.Channel == channel && n.State == alert.Firing {
			return a.Deliveries[i].Outcome
		}
	}
	return alert.Sent // only what is finished leaves the outbox
}

var outcomeTones = map[alert.Outcome]format.Status{alert.Sent: format.Good, alert.Queued: format.Notice, alert.Failed: format.Warning}

// routing says what a channel is sent, a line for each route.
func (a *Alerts) routing(c alert.Channel) (lines []string) {
	for _, r := range a.Policy.RoutesTo(c, a.Cluster) {
		line := "All alerts"
		if r.Least(c) == insight.Critical {
			line = "Critical alerts"
		}
		if len(r.Teams) > 0 {
			line += " of " + strings.Join(r.Teams, ", ")
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return []string{"No route leads here from this cluster"}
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
	if a.demo {
		return "In the demo these are stand-ins: nothing leaves this machine."
	}
	return "Channels and routes are set in the config. A test is sent at once, and may page someone."
}

const channelExample = `alerts:
  channels:
    - type: slack
      webhook_file: /run/secrets/slack-webhook
    - type: pagerduty
      routing_key_file: /run/secrets/pagerduty-key`
