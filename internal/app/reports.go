package app

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/mail"
	"github.com/rackpulse/rackpulse/internal/report/slack"
)

// reports is the desk that pages read from, and where its weeks are sent.
type reports struct {
	desk     *report.Desk
	channels []report.Channel
}

func (a *App) setUpReports(cfg config.Config) {
	r := cfg.Report
	a.reports.desk = &report.Desk{Archive: a.store, Schedule: r.Schedule, Price: a.live}
	if m := r.Mail; m != nil {
		a.reports.channels = append(a.reports.channels, &mail.Channel{
			Host: m.Host, Port: m.Port, Security: m.Security, Username: m.Username, Password: string(m.Password),
			From: m.From, To: m.To, BaseURL: cfg.PublicURL,
		})
	}
	if r.SlackWebhook != "" {
		a.reports.channels = append(a.reports.channels, &slack.Channel{Webhook: string(r.SlackWebhook), BaseURL: cfg.PublicURL})
	}
	if len(a.reports.channels) > 0 && !cfg.Price.Chosen() {
		a.log.Warn("no weekly report is sent until price.preset is set in the config")
	}
}

// publish issues and sends a cluster's reports until ctx ends.
func (r reports) publish(ctx context.Context, m *monitor) {
	publisher := report.Publisher{Desk: r.desk, Cluster: m.latest.Load, Channels: r.channels, Log: m.log}
	publisher.Run(ctx)
}
