package channel

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/send"
)

// Slack is an incoming webhook.
type Slack struct {
	Webhook send.Endpoint
	BaseURL string
}

// Send posts one alert in full, or a digest of several.
func (s *Slack) Send(ctx context.Context, notices []alert.Notice) error {
	if len(notices) == 1 {
		return s.Webhook.Post(ctx, s.single(&notices[0]))
	}
	return s.Webhook.Post(ctx, s.digest(notices))
}

func (s *Slack) single(n *alert.Notice) *send.Slack {
	m := send.NewSlack(headline(n) + ". " + diagnosis(n))
	m.Header(headline(n))
	m.Plain(diagnosis(n))
	if len(n.Facts) > 0 {
		m.Plain(bulleted("• ", facts(n))...)
	}
	if len(n.Advice) > 0 {
		m.Markdown("*What to do*")
		m.Plain(n.Advice...)
	}
	m.Plain(details(n))
	m.Link(s.BaseURL+n.Path, "Open in Rackpulse")
	if n.State != alert.Resolved {
		m.Link(manualURL(s.BaseURL, n), manualLabel)
	}
	return m
}

func (s *Slack) digest(notices []alert.Notice) *send.Slack {
	m := send.NewSlack(title(notices))
	m.Header(title(notices))
	listed, rest := worstFirst(notices, 10)
	for i := range listed {
		m.Plain(headline(&listed[i]), diagnosis(&listed[i]))
		m.Link(s.BaseURL+listed[i].Path, "Open in Rackpulse")
	}
	if rest > 0 {
		m.Link(s.BaseURL+alert.PagePath(listed[0].Cluster), andMore(rest))
	}
	return m
}
