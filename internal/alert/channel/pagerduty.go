package channel

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/send"
)

// PagerDuty is an integration of the Events API v2.
type PagerDuty struct {
	API        send.Endpoint
	RoutingKey string // a secret
	BaseURL    string
}

type pagerEvent struct {
	RoutingKey string        `json:"routing_key"`
	Action     string        `json:"event_action"`
	DedupKey   string        `json:"dedup_key"`
	Payload    *pagerPayload `json:"payload,omitempty"`
	Client     string        `json:"client,omitempty"`
	ClientURL  string        `json:"client_url,omitempty"`
	Links      []pagerLink   `json:"links,omitempty"`
}

type pagerPayload struct {
	Summary   string       `json:"summary"`
	Source    string       `json:"source"`
	Severity  string       `json:"severity"`
	Timestamp time.Time    `json:"timestamp"`
	Component string       `json:"component,omitempty"`
	Group     string       `json:"group,omitempty"`
	Class     string       `json:"class"`
	Details   pagerDetails `json:"custom_details"`
}

type pagerDetails struct {
	Evidence []string `json:"evidence,omitempty"`
	WhatToDo []string `json:"what_to_do,omitempty"`
	Groups   []string `json:"groups,omitempty"`
	Alerts   []string `json:"alerts,omitempty"` // of a storm
}

type pagerLink struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

var (
	pagerActions    = map[alert.State]string{alert.Firing: "trigger", alert.Acknowledged: "acknowledge", alert.Resolved: "resolve"}
	pagerSeverities = map[insight.Severity]string{insight.Notice: "info", insight.Warning: "warning", insight.Critical: "critical"}
)

// Send posts one event. The notices share their state and their key.
func (p *PagerDuty) Send(ctx context.Context, notices []alert.Notice) error {
	n := &notices[0]
	event := pagerEvent{RoutingKey: p.RoutingKey, Action: pagerActions[n.State], DedupKey: n.Notified.Key}
	if n.State == alert.Firing {
		path := n.Path
		event.Payload = &pagerPayload{Source: n.Cluster, Severity: pagerSeverities[n.Notified.Severity], Timestamp: n.Since.UTC()}
		if n.Notified.Storm.IsZero() {
			event.Payload.describe(n)
		} else {
			event.Payload.describeStorm(notices)
			path = alert.PagePath(n.Cluster)
		}
		event.Client, event.ClientURL = "Rackpulse", p.BaseURL+path
		event.Links = []pagerLink{{event.ClientURL, "Open in Rackpulse"}}
		if url := manualURL(p.BaseURL, n); url != "" && n.Notified.Storm.IsZero() {
			event.Links = append(event.Links, pagerLink{url, manualLabel})
		}
	}
	return p.API.PostWithReason(ctx, event, p.reason)
}

// reason says why PagerDuty refused an event. A body in any other format is a proxy's, and is
// left out.
func (p *PagerDuty) reason(body []byte) string {
	const unknownKey = "Invalid routing key" // this refusal is plain text
	if strings.TrimSpace(string(body)) == unknownKey {
		return unknownKey
	}
	var refusal struct {
		Message string   `json:"message"`
		Errors  []string `json:"errors"`
	}
	if json.Unmarshal(body, &refusal) != nil {
		return ""
	}
	text := refusal.Message
	if len(refusal.Errors) > 0 {
		text += " (" + strings.Join(refusal.Errors, "; ") + ")"
	}
	return human.Short(strings.ReplaceAll(text, p.RoutingKey, "[secret]"), 500)
}

func (p *pagerPayload) describe(n *alert.Notice) {
	p.Summary, p.Class = truncateSummary(headline(n)+". "+n.Summary), n.Kind
	p.Component, p.Group = n.Title, human.Short(strings.Join(n.Teams, ", "), 255)
	p.Details = pagerDetails{Evidence: facts(n), WhatToDo: n.Advice, Groups: n.Groups}
}

func (p *pagerPayload) describeStorm(notices []alert.Notice) {
	listed, rest := worstFirst(notices, 50)
	p.Summary, p.Class = truncateSummary("Many groups are in trouble at once. "+title(notices)), "storm"
	for i := range listed {
		p.Details.Alerts = append(p.Details.Alerts, headline(&listed[i])+". "+listed[i].Summary)
	}
	if rest > 0 {
		p.Details.Alerts = append(p.Details.Alerts, andMore(rest))
	}
}

// truncateSummary fits a summary in PagerDuty's limit of 1,024 characters. It counts bytes, which
// is safe however PagerDuty counts.
func truncateSummary(summary string) string {
	const limit, ellipsis = 1024, "…"
	if len(summary) <= limit {
		return summary
	}
	return strings.ToValidUTF8(summary[:limit-len(ellipsis)], "") + ellipsis
}
