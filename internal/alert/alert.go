// Package alert decides which alerts fire, when, and on which channels. It is pure: it has no
// clock, and sends and stores nothing. Its JSON tags are part of the database format and must not
// change.
package alert

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// The kinds of the alerts about Rackpulse itself. They have no finding.
const (
	LostSight    = "lost-sight"    // the cluster cannot be read
	StoreFailing = "store-failing" // the database cannot be written, maintained or replicated
)

// Content is what a message says about an alert. Each text is escaped, on one line and limited in
// length, and may quote untrusted names.
type Content struct {
	Cluster  string           `json:"cluster"`
	Title    string           `json:"title"`
	Kind     string           `json:"kind"`  // a verdict, a cause, LostSight or StoreFailing
	Cause    insight.Cause    `json:"cause"` // empty without a finding
	Severity insight.Severity `json:"severity"`
	Since    time.Time        `json:"since"`
	Summary  string           `json:"summary"`
	Facts    []Fact           `json:"facts,omitempty"`
	Advice   []string         `json:"advice,omitempty"`
	Teams    []string         `json:"teams,omitempty"`
	Groups   []string         `json:"groups,omitempty"`
	// Path links to the finding's page or, without a finding, to a page at the time of the alert.
	Path      string `json:"path"`
	FindingID string `json:"finding_id,omitempty"`
	// Continues lists the ids of the earlier findings whose trouble this one continues.
	Continues []string `json:"continues,omitempty"`
	// Deleted is set if the alert ended because its group was deleted.
	Deleted bool `json:"deleted,omitempty"`
	// Ignored is set if it ended because the config began to ignore its group.
	Ignored bool `json:"ignored,omitempty"`
}

// KindInWords returns the kind as a message or page shows it, in lower case.
func (c *Content) KindInWords() string {
	switch c.Kind {
	case LostSight:
		return "cannot be read"
	case StoreFailing:
		return "failing"
	}
	return strings.ReplaceAll(c.Kind, "-", " ")
}

// Fact is one sentence of evidence. Webhooks receive it in this form too.
type Fact struct {
	Text     string           `json:"text"`
	Evidence cluster.Evidence `json:"evidence"`
}

// Alert is one continuous problem of a group, a shared cause or the cluster. It follows its
// subject's finding, and stays open while the same trouble continues in another finding.
type Alert struct {
	ID      string `json:"id"`
	Subject string `json:"subject"` // identifies the group, cause or cluster across its alerts
	// Content is the latest description. Its severity never falls once the alert has fired.
	Content `json:"story"`

	Fired    time.Time  `json:"fired,omitzero"`    // zero while pending
	Ended    time.Time  `json:"calm,omitzero"`     // when the problem stopped; zero while it lasts
	Resolved time.Time  `json:"resolved,omitzero"` // zero while open
	Waiting  string     `json:"waiting,omitempty"` // why it has not fired yet
	Held     string     `json:"held,omitempty"`    // why it neither fires nor resolves for now
	Ack      *Note      `json:"ack,omitempty"`
	Notified []Notified `json:"told,omitempty"`

	// Resolution says what was true when the alert resolved.
	Resolution string `json:"resolution,omitempty"`

	// Continued is set if its finding has ended, but the trouble continues in other findings.
	Continued bool `json:"continued,omitempty"`

	Timers timers `json:"watch"`
}

// Notified records that an alert was sent to a channel, and under which key. Its key, severity and
// teams never change, so the service can match the resolution to the alert.
type Notified struct {
	Channel     string           `json:"channel"`
	Fingerprint string           `json:"fingerprint,omitempty"` // see Channel.Fingerprint
	At          time.Time        `json:"at"`
	Key         string           `json:"key"`
	Severity    insight.Severity `json:"severity"`
	Teams       []string         `json:"teams,omitempty"`
	// Storm is the start of the alert storm whose Key this alert shares, or zero.
	Storm time.Time `json:"storm,omitzero"`
}

// State is the stage of an alert's life.
type State string

const (
	Pending      State = "pending"
	Firing       State = "firing"
	Acknowledged State = "acknowledged"
	Silenced     State = "silenced"
	Recovering   State = "recovering"
	Resolved     State = "resolved"
)

// Notice is one change of an alert's state, addressed to one channel.
type Notice struct {
	AlertID  string    `json:"alert_id"`
	State    State     `json:"state"` // Firing, Acknowledged or Resolved
	At       time.Time `json:"at"`
	Ended    time.Time `json:"ended,omitzero"` // when the problem stopped
	Test     bool      `json:"test,omitempty"`
	Notified Notified  `json:"told"`
	// Escalated is set if the alert was addressed to the channel before, as a warning.
	Escalated bool `json:"escalated,omitempty"`
	// FiringInCluster is how many of the cluster's alerts are firing on the channel at the time of sending.
	FiringInCluster int `json:"-"`
	// Mailbox is set on the copy for one recipient whose mail the server has deferred.
	Mailbox string `json:"mailbox,omitempty"`
	// Content lists only the first few groups, and GroupCount counts all of them. In a resolution,
	// the summary says what is true now, and there are no facts or advice.
	Content    `json:"story"`
	GroupCount int `json:"group_count"`
}

func (a *Alert) notice(state State, sent Notified, now time.Time) Notice {
	n := Notice{AlertID: a.ID, State: state, At: now, Notified: sent}
	n.Describe(a)
	if state == Resolved {
		// Only a warning that turns critical is resolved on a channel while its alert stays open.
		n.Ended, n.Summary, n.Facts, n.Advice = a.Ended, cmp.Or(a.Resolution, nowCritical), nil, nil
	}
	return n
}

// TestNotice returns the message that an operator sends to test a channel.
func TestNotice(cluster, channel, by string, now time.Time) Notice {
	id := digest(cluster, channel, fmt.Sprint(now.UnixNano()))
	return Notice{
		AlertID: id, State: Firing, At: now, Test: true,
		Notified: Notified{Channel: channel, At: now, Key: "rackpulse-test-" + id, Severity: insight.Notice},
		Content: Content{
			Cluster: cluster, Title: "Test message", Kind: "test", Severity: insight.Notice, Since: now, Path: PagePath(cluster),
			Summary: fmt.Sprintf("Nothing is wrong. This is a test of the channel %s, sent by %s.", channel, shortName(by)),
		},
	}
}

// Concerns reports whether the alert affects a team. An alert with no teams affects every team, and
// an empty name matches every alert.
func (c *Content) Concerns(team string) bool { return team == "" || matchesFilter(c.Teams, team) }

// Delivery is a notice in the outbox.
type Delivery struct {
	ID       int64 // increases in the order of queueing
	Notice   Notice
	Outcome  Outcome
	Attempts int
	Tried    time.Time // the latest attempt
	Due      time.Time // no attempt is made before it
	Failure  string    // the latest attempt's error, or the recipients that a mail missed; never a secret
}

// Outcome is the status of a delivery.
type Outcome string

const (
	Queued  Outcome = "queued"
	Sent    Outcome = "sent"
	Failed  Outcome = "failed"  // will not be retried
	Dropped Outcome = "dropped" // was out of date before it could be sent
)

// SavedState is the alerting state that must survive a restart.
type SavedState struct {
	Trackers []Tracker
	Outbox   []Delivery // by ID
}
