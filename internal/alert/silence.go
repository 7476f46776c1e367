package alert

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	longestNote  = 90 * 24 * time.Hour
	mostSilences = 1000 // in force, per cluster
)

// RequestError is a request that its sender can mend.
type RequestError struct {
	Text    string
	Missing bool // what it names does not exist
}

func (e *RequestError) Error() string { return e.Text }

func refuse(format string, args ...any) error {
	return &RequestError{Text: fmt.Sprintf(format, args...)}
}

// Note says who holds an alert back, why and until when.
type Note struct {
	By    string    `json:"by"`
	Why   string    `json:"why"`
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
}

// Holds reports whether the note is still in force.
func (n *Note) Holds(now time.Time) bool { return now.Before(n.Until) }

// sign checks a note, and dates it.
func (n *Note) sign(now time.Time) error {
	n.By, n.Why = strings.TrimSpace(n.By), strings.Join(strings.Fields(n.Why), " ")
	switch {
	case n.By == "":
		return refuse("say who you are")
	case n.Why == "":
		return refuse("say why, for whoever looks next")
	case utf8.RuneCountInString(n.By) > longestName || utf8.RuneCountInString(n.Why) > longestSentence:
		return refuse("a name has at most %d characters, and a reason %d", longestName, longestSentence)
	case !n.Holds(now):
		return refuse("say until when, with a time in the future")
	case n.Until.Sub(now) > longestNote:
		return refuse("the end must be within 90 days; to mute a group for good, use a rule in the config")
	}
	n.By, n.Why, n.At = name(n.By), sentence(n.Why), now
	return nil
}

// Silence keeps alerts from being sent. It covers those that meet all of its
// conditions, and with none the whole cluster.
type Silence struct {
	ID      string `json:"id"`
	Note    `json:"note"`
	Subject string `json:"subject,omitempty"` // an Alert's
	Title   string `json:"title,omitempty"`   // of that subject
	Groups  string `json:"groups,omitempty"`  // a pattern
	Team    string `json:"team,omitempty"`
	EndedBy string `json:"ended_by,omitempty"` // who cut it short
}

// covers spares an alert that also concerns others, and one of a broker or the
// cluster unless it names that.
func (s *Silence) covers(a *Alert) bool {
	if s.Subject != "" && s.Subject != a.Subject {
		return false
	}
	if s.Groups == "" && s.Team == "" {
		return true
	}
	return len(a.Groups) > 0 && a.Cause != insight.BrokerDown &&
		(s.Team == "" || len(a.Teams) == 1 && strings.EqualFold(a.Teams[0], s.Team)) &&
		(s.Groups == "" || !slices.ContainsFunc(a.Groups, func(g string) bool { return !attribution.MatchesAny([]string{s.Groups}, g) }))
}

// SilenceOf returns the silence that covers an alert for longest, or nil.
func (b *Tracker) SilenceOf(a *Alert, now time.Time) (longest *Silence) {
	for i := range b.Silences {
		if s := &b.Silences[i]; s.Holds(now) && s.covers(a) && (longest == nil || s.Until.After(longest.Until)) {
			longest = s
		}
	}
	return longest
}

// Silence adds a silence. With an alert's id, it covers that alert's subject, in
// this spell and in later ones.
func (b *Tracker) Silence(s Silence, alertID string, now time.Time) (Silence, error) {
	if alertID != "" {
		a, err := b.Find(alertID)
		if err != nil {
			return s, err
		}
		s.Subject, s.Title = a.Subject, a.Title
	}
	if err := s.sign(now); err != nil {
		return s, err
	}
	if utf8.RuneCountInString(s.Groups) > longestName {
		return s, refuse("a pattern has at most %d characters", longestName)
	}
	if inForce := slices.DeleteFunc(slices.Clone(b.Silences), func(s Silence) bool { return !s.Holds(now) }); len(inForce) >= mostSilences {
		return s, refuse("%d silences are in force already: end some, or cover many groups with one pattern", mostSilences)
	}
	s.ID, s.Groups = digest(b.Cluster, fmt.Sprint(now.UnixNano(), len(b.Silences))), name(strings.TrimSpace(s.Groups))
	b.Silences = append(b.Silences, s)
	return s, nil
}

// EndSilence cuts a silence short. One that is over stays as it is.
func (b *Tracker) EndSilence(id, by string, now time.Time) (Silence, error) {
	i := slices.IndexFunc(b.Silences, func(s Silence) bool { return s.ID == id })
	if i < 0 {
		return Silence{}, &RequestError{"there is no such silence", true}
	}
	if s := &b.Silences[i]; s.Holds(now) {
		s.Until, s.EndedBy = now, name(by)
	}
	return b.Silences[i], nil
}

// Acknowledge notes that someone has an alert in hand. Until the note runs out, the
// alert goes to no further channel, even if it turns critical.
func (b *Tracker) Acknowledge(p *Policy, id string, note Note, now time.Time) (notices []Notice, err error) {
	a, err := b.Find(id)
	if err != nil {
		return nil, err
	}
	if !a.Open() {
		return nil, refuse("the alert has already resolved")
	}
	if err := note.sign(now); err != nil {
		return nil, err
	}
	a.Ack = &note
	for _, told := range a.Notified {
		// A storm's incident stands for other alerts too.
		if c, _ := p.channel(told.Channel); c.Service == PagerDuty && told.Storm.IsZero() {
			notices = append(notices, a.notice(Acknowledged, told, now))
		}
	}
	return notices, nil
}

// Find returns an alert by its id.
func (b *Tracker) Find(id string) (*Alert, error) {
	if i := slices.IndexFunc(b.Alerts, func(a Alert) bool { return a.ID == id }); i >= 0 {
		return &b.Alerts[i], nil
	}
	return nil, &RequestError{"there is no such alert; it may have passed without firing", true}
}

// Of returns the alert that a finding is part of, or nil.
func (b *Tracker) Of(f *insight.Finding) *Alert {
	subject := subjectOf(f.Cause, f.Title)
	for i := range slices.Backward(b.Alerts) {
		a := &b.Alerts[i]
		overlaps := (f.End.IsZero() || a.Since.Before(f.End)) && (a.Calm.IsZero() || f.Opened.Before(a.Calm))
		if a.Subject == subject && overlaps {
			return a
		}
	}
	return nil
}
