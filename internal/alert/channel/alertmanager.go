package channel

import (
	"context"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/send"
)

const (
	// Alertmanager keeps an alert this long without a repeat, so restarting Rackpulse resolves nothing.
	alertLease = time.Hour
	// A test alert lasts longer than the default group_wait, then resolves by itself.
	testLease = 2 * time.Minute
)

// Alertmanager is one Prometheus Alertmanager.
type Alertmanager struct {
	API     send.Endpoint // its /api/v2/alerts
	BaseURL string
}

type postableAlert struct {
	Labels       labels      `json:"labels"`
	Annotations  annotations `json:"annotations"`
	StartsAt     time.Time   `json:"startsAt"`
	EndsAt       time.Time   `json:"endsAt"`
	GeneratorURL string      `json:"generatorURL"`
}

// labels identify an alert, so they hold nothing that changes while it is open.
type labels struct {
	Name     string `json:"alertname"`
	Cluster  string `json:"cluster"`
	Severity string `json:"severity"`
	Team     string `json:"team,omitempty"`
	Group    string `json:"consumergroup,omitempty"`
	Key      string `json:"rackpulse_key"`
}

type annotations struct {
	Summary     string `json:"summary"`
	Description string `json:"description"`
	Kind        string `json:"kind"`
	Advice      string `json:"advice,omitempty"`
	RunbookURL  string `json:"runbook_url,omitempty"`
}

var alertNames = map[insight.Cause]string{
	insight.GroupCause:        "KafkaConsumerGroupInTrouble",
	insight.BrokerDown:        "KafkaBrokerDown",
	insight.SharedCoordinator: "KafkaCoordinatorInTrouble",
	insight.OpenTransaction:   "KafkaTransactionOpen",
	insight.NodeFailure:       "KafkaConsumerNodeFailed",
	"":                        "KafkaClusterOutOfSight",
}

// Send posts one alert per notice, and leaves grouping to Alertmanager.
func (a *Alertmanager) Send(ctx context.Context, notices []alert.Notice) error {
	alerts := make([]postableAlert, len(notices))
	for i := range notices {
		alerts[i] = a.postable(&notices[i], time.Now())
	}
	return a.API.Post(ctx, alerts)
}

func (a *Alertmanager) postable(n *alert.Notice, now time.Time) postableAlert {
	p := postableAlert{
		Labels: labels{
			Name: alertNames[n.Cause], Cluster: n.Cluster, Severity: n.Notified.Severity.String(),
			Team: strings.Join(n.Notified.Teams, ","), Key: n.Notified.Key,
		},
		Annotations: annotations{
			Summary: headline(n), Description: strings.Join(append([]string{diagnosis(n)}, facts(n)...), "\n"),
			Kind: n.Kind, Advice: strings.Join(n.Advice, "\n"), RunbookURL: manualURL(a.BaseURL, n),
		},
		StartsAt: n.Notified.At.UTC(), EndsAt: now.Add(alertLease).UTC(), GeneratorURL: a.BaseURL + n.Path,
	}
	switch {
	case n.Cause == insight.GroupCause:
		p.Labels.Group = n.Title
	case n.Kind == alert.StoreFailing:
		p.Labels.Name = "RackpulseStoreFailing"
	}
	switch {
	case n.Test:
		p.Labels.Name, p.EndsAt = "RackpulseTest", now.Add(testLease).UTC()
	case n.State == alert.Resolved:
		p.EndsAt = n.At.UTC()
	}
	if p.EndsAt.Before(p.StartsAt) { // the clock went back; Alertmanager would reject this
		p.StartsAt = p.EndsAt
	}
	return p
}
