package app

import (
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/mail"
	"github.com/rackpulse/rackpulse/internal/report/slack"
	"github.com/rackpulse/rackpulse/internal/send"
)

// reportChannels returns where the weekly reports are sent.
func (a *App) reportChannels(cfg config.Config) (channels []report.Channel) {
	if to := cfg.Report.MailTo; len(to) > 0 {
		channels = append(channels, &mail.Channel{Mailer: mailer(cfg.SMTP), To: to, BaseURL: cfg.PublicURL})
	}
	if webhook := cfg.Report.SlackWebhook; webhook != "" {
		channels = append(channels, &slack.Channel{Webhook: string(webhook), BaseURL: cfg.PublicURL})
	}
	if len(channels) > 0 && !cfg.Price.Chosen() {
		a.log.Warn("no weekly report is sent until price.preset is set in the config")
	}
	return channels
}

func mailer(s *config.SMTP) *send.Mailer {
	return &send.Mailer{Host: s.Host, Port: s.Port, Security: s.Security, Username: s.Username, Password: string(s.Password), From: s.From}
}
