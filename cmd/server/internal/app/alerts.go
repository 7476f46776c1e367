package app

import (
	"cmp"
	"context"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/channel"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/send"
)

// startAlerts must run after the monitors are added, as the dispatcher reads their results.
func (a *App) startAlerts(ctx context.Context, cfg config.Config) error {
	a.alerts = resumeAlerts(ctx, a.monitors.Clusters, a.store, a.alertSettings(cfg), a.log)
	if cfg.Demo {
		if err := addDemoSilence(a.alerts, cfg.Clusters[0].Name); err != nil {
			return err
		}
	}
	a.alerts.WatchStore(a.storeFailure)
	a.runWriterUntilStop(ctx, a.alerts.Run)
	return nil
}

func (a *App) alertSettings(cfg config.Config) dispatch.Settings {
	if cfg.Demo {
		return demoAlerts()
	}
	s := dispatch.Settings{Policy: cfg.Alerts.Policy(), Senders: map[string]dispatch.Sender{}, PingEvery: cfg.Alerts.DeadManEvery}
	baseURL := cmp.Or(cfg.PublicURL, a.URL())
	for i, c := range cfg.Alerts.Channels {
		s.Senders[c.Name] = sender(c, cfg.SMTP, baseURL)
		if c.Service == alert.PagerDuty {
			s.Channels[i].Fingerprint = alert.Fingerprint(string(c.Token))
		}
	}
	if len(s.Channels) > 0 && cfg.PublicURL == "" {
		a.log.Warn("links in alerts may not work elsewhere until public_url is set in the config", "links", baseURL)
	}
	if url := cfg.Alerts.DeadManURL; url != "" {
		s.Ping = send.Endpoint{URL: string(url)}.Ping
	}
	return s
}

func sender(c config.AlertChannel, smtp *send.Mailer, baseURL string) dispatch.Sender {
	endpoint := send.Endpoint{URL: string(c.URL), Token: string(c.Token)}
	switch c.Service {
	case alert.Slack:
		return &channel.Slack{Webhook: endpoint, BaseURL: baseURL}
	case alert.PagerDuty:
		return &channel.PagerDuty{API: send.Endpoint{URL: endpoint.URL}, RoutingKey: endpoint.Token, BaseURL: baseURL}
	case alert.Mail:
		return &channel.Mail{Mailer: smtp, To: c.To, BaseURL: baseURL}
	case alert.Alertmanager:
		return &channel.Alertmanager{API: endpoint, BaseURL: baseURL}
	}
	return &channel.Webhook{Endpoint: endpoint, BaseURL: baseURL}
}
