package app

import (
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/mail"
	"github.com/rackpulse/rackpulse/internal/report/slack"
)

// reportChannels returns where the weekly reports are sent.
func (a *App) reportChannels(cfg config.Config) (channels []report.Channel) {
	if to := cfg.Report.MailTo; len(to) > 0 {
		channels = append(channels, &mail.Channel{Mailer: cfg.SMTP, To: to, BaseURL: cfg.PublicURL})
	}
	if webhook := cfg.Report.SlackWebhook; webhook != "" {
		channels = append(channels, &slack.Channel{Webhook: string(webhook), BaseURL: cfg.PublicURL})
	}
	if len(channels) > 0 && !cfg.Price.Chosen() {
		a.log.Warn("no weekly report is sent until price.preset is set in the config")
	}
	return channels
}
