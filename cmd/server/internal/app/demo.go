package app

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo"
	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
)

// simulatedHistory yields snapshots in time order, each with its interval.
type simulatedHistory = iter.Seq2[*cluster.Snapshot, time.Duration]

// startDemo starts the embedded cluster, and returns cfg pointed at it and at a
// temporary database.
func (a *App) startDemo(ctx context.Context, cfg config.Config) (config.Config, simulatedHistory, error) {
	dir, err := os.MkdirTemp("", "rackpulse-demo-")
	if err != nil {
		return cfg, nil, err
	}
	a.onStop(func() error { return os.RemoveAll(dir) })

	shop, err := demo.Start(context.WithoutCancel(ctx), a.log)
	if err != nil {
		return cfg, nil, err
	}
	a.onStop(shop.Close)

	cfg = shop.Configure(cfg)
	cfg.Price, _ = pricing.Preset("aws")
	// Due at midnight, so that last week is in the archive whenever the demo starts.
	cfg.Report = config.Report{Schedule: report.Schedule{Weekday: time.Monday}}
	cfg.Alerts.Rules = demoAlerts().Rules
	cfg.DB = filepath.Join(dir, "demo.db")
	return cfg, shop.History(), nil
}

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
		Routes: []alert.Route{{To: []string{"on-call", "kafka-alerts"}}, {Teams: []string{"payments"}, To: []string{"payments-team"}}},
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
