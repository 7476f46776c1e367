package app

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
)

// discardSender accepts and drops every message, so that the demo sends nothing.
type discardSender struct{}

func (discardSender) Send(context.Context, []alert.Notice) error { return nil }

// demoAlerts uses short delays, so that alerts soon appear. The delay for an unreachable
// cluster is long, so that seeding the history does not trigger that alert.
func demoAlerts() dispatch.Settings {
	s := dispatch.Settings{Senders: map[string]dispatch.Sender{}, Policy: alert.Policy{
		Timing: alert.Timing{Wait: 10 * time.Second, Grace: time.Minute, ResolveAfter: 30 * time.Second, LostSightAfter: 10 * time.Minute},
		Rules:  []alert.Rule{{Groups: []string{"payment-*", "invoice-*"}, MaxBehind: 45 * time.Second}},
		Channels: []alert.Channel{
			{Name: "on-call", Service: alert.PagerDuty},
			{Name: "kafka-alerts", Service: alert.Slack},
			{Name: "payments-team", Service: alert.Mail},
		},
		Routes: []alert.Route{{To: []string{"on-call", "kafka-alerts"}}, {Teams: []string{"Payments"}, To: []string{"payments-team"}}},
	}}
	for _, c := range s.Channels {
		s.Senders[c.Name] = discardSender{}
	}
	return s
}

func addDemoSilence(alerts *dispatch.Dispatcher, cluster string) error {
	note := alert.Note{By: "the demo", Why: "The search index is being rebuilt.", Until: time.Now().Add(4 * time.Hour)}
	_, err := alerts.Silence(cluster, alert.Silence{Note: note, Groups: "search-*"}, "")
	return err
}
