package app

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/mail"
	"github.com/rackpulse/rackpulse/internal/report/slack"
	"github.com/rackpulse/rackpulse/internal/send"
)

// reports is the desk that pages read from, and where its weeks are sent.
type reports struct {
	desk     *report.Generator
	channels []report.Channel
}

func (a *App) setUpReports(cfg config.Config) {
	r := cfg.Report
	a.reports.desk = &report.Generator{Archive: a.store, Schedule: r.Schedule, Price: a.live}
	if len(r.MailTo) > 0 {
		a.reports.channels = append(a.reports.channels, &mail.Channel{Mailer: mailer(cfg.SMTP), To: r.MailTo, BaseURL: cfg.PublicURL})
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

func mailer(s *config.SMTP) *send.Mailer {
	return &send.Mailer{Host: s.Host, Port: s.Port, Security: s.Security, Username: s.Username, Password: string(s.Password), From: s.From}
}
