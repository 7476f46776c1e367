// Package slack posts a report's summary to an incoming webhook.
package slack

import (
	"context"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/send"
)

const (
	listedTeams, listedActions, listedMovers = 8, 5, 3
	maxNameLength                            = 80
)

// Channel is a webhook.
type Channel struct {
	Webhook string // a secret
	BaseURL string // where readers reach Rackpulse; no link without it
}

// Name implements report.Channel.
func (*Channel) Name() string { return "slack" }

// Send posts one message.
func (c *Channel) Send(ctx context.Context, r *report.Report, _ []string) error {
	return send.Endpoint{URL: c.Webhook}.Post(ctx, compose(r, r.URL(c.BaseURL)))
}

func compose(r *report.Report, link string) *send.Slack {
	m := send.NewSlack(r.Title() + ". " + r.Headline())
	list := func(title string, lines []string) {
		if len(lines) > 0 {
			m.Markdown("*" + title + "*")
			m.Plain(lines...)
		}
	}

	m.Header(r.Title())
	if r.Reason != "" {
		m.Plain("Corrected: " + r.Reason.Short(500))
	}
	m.Markdown("*" + r.Headline() + "*\n" + r.Outlook())
	list("Why it changed", lines(r.Parts(), 4, func(p *report.Part) string {
		return fmt.Sprintf("%s  %s: %s", r.Signed(p.Amount), p.Name, p.Meaning)
	}))
	list("Cost by team", lines(report.Top(r.Teams, listedTeams), listedTeams, func(l *report.Line) string {
		return r.Cost(l) + "  " + l.Name.Short(maxNameLength)
	}))
	list("Largest changes", lines(r.Movers, listedMovers, func(m *report.Mover) string {
		return fmt.Sprintf("%s  %s %s", r.Signed(m.Cost-m.Previous), m.Kind, m.Name.Short(maxNameLength))
	}))
	shown, rest := r.Highlights(listedActions)
	actions := lines(shown, len(shown), func(a *report.Action) string {
		return fmt.Sprintf("%s  %s (%s)", r.MonthlySaving(a), a.Numbered(a.Title.Short(maxNameLength)), a.Owner.Short(maxNameLength))
	})
	if len(rest) > 0 {
		what, saving := r.More(rest)
		actions = append(actions, saving+"  "+what)
	}
	list("What would save the most per month", actions)
	if note := r.ActionsNote(); note != "" {
		m.Plain(note)
	}
	list("Savings achieved", lines(r.Achieved, listedMovers, func(a *report.Achievement) string {
		return fmt.Sprintf("%s  %s (%s)", r.Money(a.Saved), a.Title().Short(maxNameLength), a.Team.Short(maxNameLength))
	}))
	m.Plain(r.Reliability(), r.Price.Rate())
	m.Link(link, "Open the full report")
	return m
}

func lines[T any](items []T, limit int, format func(*T) string) (formatted []string) {
	for i := range min(len(items), limit) {
		formatted = append(formatted, format(&items[i]))
	}
	return formatted
}
