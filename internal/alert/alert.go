// Package alert decides what people are told of, when, and on which channel. It is
// pure: it has no clock, and sends and stores nothing. The JSON tags are the stored
// format.
package alert

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// The kinds of alert that no finding has.
const (
	LostSight = "lost-sight" // the cluster cannot be read
	OverLimit = "over-limit" // a group is further behind than its rule allows
)

// Content is what a message says of an alert. Its texts are legible, on one line and
// of bounded length, and may quote untrusted names.
type Content struct {
	Cluster  string           `json:"cluster"`
	Title    string           `json:"title"`
	Kind     string           `json:"kind"`  // a verdict, a cause, LostSight or OverLimit
	Cause    insight.Cause    `json:"cause"` // empty for LostSight
	Severity insight.Severity `json:"severity"`
	Since    time.Time        `json:"since"`
	Summary  string           `json:"summary"`
	Facts    []Fact           `json:"facts,omitempty"`
	Advice   []string         `json:"advice,omitempty"`
	Teams    []string         `json:"teams,omitempty"`
	Groups   []string         `json:"groups,omitempty"`
	// Path is that of the finding's page, or else of a page at that moment.
	Path      string `json:"path"`
	FindingID string `json:"finding_id,omitempty"`
}

// Fact is one sentence of evidence.
type Fact struct {
	Text     string           `json:"text"`
	Evidence cluster.Evidence `json:"evidence"`
}

// Alert is one spell of trouble of one subject. A group's alert outlasts its
// findings: it goes on while one verdict follows another.
type Alert struct {
	ID      string `json:"id"`
	Subject string `json:"subject"` // the same in every spell of a group, a cause or the cluster
	// Content is the latest one. Once the alert fires, its severity never falls.
	Content `json:"story"`

	Fired    time.Time `json:"fired,omitzero"`    // zero while pending
	Calm     time.Time `json:"calm,omitzero"`     // since when the trouble is gone; zero while it lasts
	Resolved time.Time `json:"resolved,omitzero"` // zero while open
	Waiting  string    `json:"waiting,omitempty"` // why it has not fired yet
	Ack      *Note     `json:"ack,omitempty"`
	Notified []Told    `json:"told,omitempty"`

	Watch watch `json:"watch"`
}

// Told records that a channel was sent an alert, and under which identity. The
// identity never changes, so that the service can match the resolution to it.
type Told struct {
	Channel     string           `json:"channel"`
	Fingerprint string           `json:"fingerprint,omitempty"` // the channel's
	At          time.Time        `json:"at"`
	Key         string           `json:"key"`
	Severity    insight.Severity `json:"severity"`
	Teams       []string         `json:"teams,omitempty"`
	// Storm is when the storm began whose Key the alert shares, or zero.
	Storm time.Time `json:"storm,omitzero"`
}

// State says where an alert stands.
type State string

// The states.
const (
	Pending      State = "pending"
	Firing       State = "firing"
	Acknowledged State = "acknowledged"
	Silenced     State = "silenced"
	Recovering   State = "recovering"
	Resolved     State = "resolved"
)

// Notice is one piece of news for one channel.
type Notice struct {
	AlertID string    `json:"alert_id"`
	State   State     `json:"state"` // Firing, Acknowledged or Resolved
	At      time.Time `json:"at"`
	Ended   time.Time `json:"ended,omitzero"` // when the trouble ceased
	Test    bool      `json:"test,omitempty"`
	Told    Told      `json:"told"`
	// Content lists only the first few groups, of GroupCount.
	Content    `json:"story"`
	GroupCount int `json:"group_count"`
}

func (a *Alert) notice(state State, told Told, now time.Time) Notice {
	const listed = 20
	n := Notice{AlertID: a.ID, State: state, At: now, Told: told, Content: a.Content, GroupCount: len(a.Groups)}
	n.Groups = a.Groups[:min(len(a.Groups), listed)]
	if state == Resolved {
		n.Ended = a.Calm
	}
	return n
}

// TestNotice returns what an operator sends to try a channel.
func TestNotice(cluster, channel, by string, now time.Time) Notice {
	id := digest(cluster, channel, fmt.Sprint(now.UnixNano()))
	return Notice{
		AlertID: id, State: Firing, At: now, Test: true,
		Told: Told{Channel: channel, At: now, Key: "rackpulse-test-" + id, Severity: insight.Notice},
		Content: Content{
			Cluster: cluster, Title: "Test message", Kind: "test", Severity: insight.Notice, Since: now, Path: PagePath(cluster),
			Summary: fmt.Sprintf("Nothing is wrong. The channel %s is being tested by %s.", channel, name(by)),
		},
	}
}

// Concerns reports whether a story is a team's, or everyone's. An empty name is any team.
func (s *Content) Concerns(team string) bool { return team == "" || admits(s.Teams, team) }
