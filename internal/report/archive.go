package report

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// ErrIssued means that the archive already holds that revision of that week.
var ErrIssued = errors.New("it is already issued")

// Archive holds traffic, and the reports that were issued from it.
type Archive interface {
	Traffic(ctx context.Context, cluster string, r history.Range) (history.Traffic, error)
	// TrafficBegan returns a time before which no traffic is stored, or zero if none is.
	TrafficBegan(ctx context.Context, cluster string) (time.Time, error)

	// SaveReport saves a report with its teams' own. It never replaces one: it returns ErrIssued.
	SaveReport(ctx context.Context, r *Report, withheld string, teams ...*Report) error
	// Report returns the latest revision for 0, and history.ErrNotFound for what is not there.
	Report(ctx context.Context, cluster string, week Date, revision int) (*Report, error)
	TeamReports(ctx context.Context, cluster string, week Date, revision int) ([]*Report, error)
	// Reports lists every revision, the latest week and its latest revision first.
	Reports(ctx context.Context, cluster string) ([]Entry, error)
	SaveDelivery(ctx context.Context, cluster string, week Date, revision int, d Delivery) error
	// AwaitReplica returns nil once any replica of the archive has all that was saved.
	AwaitReplica(ctx context.Context) error
}

// Entry is one revision of a week in the archive.
type Entry struct {
	Period     Period         `json:"period"`
	Revision   int            `json:"revision"`
	Superseded bool           `json:"superseded"`
	Reason     Text           `json:"reason,omitempty"`
	MadeAt     time.Time      `json:"made_at"`
	Cost       *pricing.Cents `json:"cost_cents"` // nil if unknown
	Currency   string         `json:"currency"`
	Observed   float64        `json:"observed_share"`
	Withheld   string         `json:"withheld,omitempty"` // why it is not sent
	Deliveries []Delivery     `json:"deliveries"`
}

// Delivery is a report's delivery status on one channel.
type Delivery struct {
	Channel  string    `json:"channel"`
	Team     Text      `json:"team,omitempty" doc:"Set for a team's own report"`
	State    State     `json:"state"`
	Attempts int       `json:"attempts"`
	At       time.Time `json:"at"` // of the latest attempt
	Failure  Text      `json:"failure,omitempty"`
	Missed   []string  `json:"missed,omitempty" doc:"The addresses that it has not reached, if it has reached others"`
}

// Label says in a few words what became of the delivery.
func (d *Delivery) Label() string {
	if d.Team == "" {
		return d.Channel + " " + string(d.State)
	}
	return d.Channel + " to team " + d.Team.String() + " " + string(d.State)
}

// State is the outcome of the latest attempt. Its values are stored, and must not change.
type State string

// Only Retrying and Skipped lead to another attempt.
const (
	// Unconfirmed is recorded before each attempt, so it remains after a crash.
	Unconfirmed State = "unconfirmed"
	Sent        State = "sent"
	Retrying    State = "retrying"
	Failed      State = "failed"
	Skipped     State = "skipped" // the team has no traffic in the report
)

// Total formats the entry's cost.
func (e *Entry) Total() string {
	if e.Cost == nil {
		return "unknown"
	}
	return e.Cost.In(e.Currency)
}

// Delivery summarizes the entry's delivery status on every channel.
func (e *Entry) Delivery() string {
	if e.Withheld != "" {
		return "not sent: " + e.Withheld
	}
	var outcomes []string
	for _, d := range e.Deliveries {
		outcome := d.Label()
		if d.Failure != "" {
			outcome += " (" + d.Failure.String() + ")"
		}
		outcomes = append(outcomes, outcome)
	}
	return cmp.Or(strings.Join(outcomes, ", "), "not sent")
}

// Path returns the path of a week's page: of its latest revision for 0, and for all teams if team
// is empty.
func Path(cluster string, week Date, revision int, team string) string {
	query := url.Values{}
	if revision > 0 {
		query.Set("revision", strconv.Itoa(revision))
	}
	if team != "" {
		query.Set("team", team)
	}
	return strings.TrimSuffix(link.Cluster(cluster)+"/reports/"+string(week)+"?"+query.Encode(), "?")
}

// URL returns the address of a week's page, or "" if base is empty.
func (r *Report) URL(base string) string {
	if base == "" {
		return ""
	}
	return base + Path(r.Cluster, r.Period.FirstDay, r.Revision, string(r.Team))
}
