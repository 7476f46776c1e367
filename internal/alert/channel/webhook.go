package channel

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/send"
)

// Webhook is any URL that takes JSON.
type Webhook struct {
	Endpoint send.Endpoint
	BaseURL  string
}

// The fields of a webhook's body are public, and described in docs/alerts.md.
type webhookBody struct {
	Version int            `json:"version"`
	Text    string         `json:"text"`
	Alerts  []webhookAlert `json:"alerts"`
}

type webhookAlert struct {
	ID         string       `json:"id"`
	State      string       `json:"state"`
	Test       bool         `json:"test"`
	Cluster    string       `json:"cluster"`
	Title      string       `json:"title"`
	Kind       string       `json:"kind"`
	Severity   string       `json:"severity"`
	Summary    string       `json:"summary"`
	Facts      []alert.Fact `json:"facts"`
	Advice     []string     `json:"advice"`
	Teams      []string     `json:"teams"`
	Groups     []string     `json:"groups"`
	GroupCount int          `json:"group_count"`
	Since      time.Time    `json:"since"`
	EndedAt    *time.Time   `json:"ended_at"`
	URL        string       `json:"url"`
	ManualURL  *string      `json:"manual_url"`
}

// Send posts the notices in one request, in their order.
func (w *Webhook) Send(ctx context.Context, notices []alert.Notice) error {
	body := webhookBody{Version: 1, Text: title(lastPerAlert(notices))}
	for i := range notices {
		n := &notices[i]
		a := webhookAlert{
			ID: n.AlertID, State: string(n.State), Test: n.Test, Cluster: n.Cluster, Title: n.Title, Kind: n.Kind,
			Severity: n.Severity.String(), Summary: n.Summary, Facts: nonNil(n.Facts), Advice: nonNil(n.Advice),
			Teams: nonNil(n.Teams), Groups: nonNil(n.Groups), GroupCount: n.GroupCount, Since: n.Since.UTC(), URL: w.BaseURL + n.Path,
		}
		if !n.Ended.IsZero() {
			a.EndedAt = new(n.Ended.UTC())
		}
		if url := manualURL(w.BaseURL, n); url != "" {
			a.ManualURL = &url
		}
		body.Alerts = append(body.Alerts, a)
	}
	return w.Endpoint.Post(ctx, body)
}

// nonNil makes an empty list encode as [] instead of null.
func nonNil[T any](items []T) []T { return append([]T{}, items...) }
