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
	maxNoteDuration = 90 * 24 * time.Hour
	maxSilences     = 1000 // active ones, per cluster
	// The same note within this time is a double tap, or a retry after a lost answer.
	repeatWithin = time.Minute
)

// RequestError is a mistake in a request, which its sender can correct.
type RequestError struct {
	Text    string
	Field   string // the request's field that is wrong, by its name in the API; may be empty
	Missing bool   // the alert, silence or channel does not exist
}

func (e *RequestError) Error() string { return e.Text }

func badRequest(field, format string, args ...any) error {
	return &RequestError{Field: field, Text: fmt.Sprintf(format, args...)}
}

// Note says who acknowledged or silenced an alert, why and until when.
type Note struct {
	By    string    `json:"by"`
	Why   string    `json:"why"`
	At    time.Time `json:"at"`
	Until time.Time `json:"until"`
}

// Active reports whether the note has not yet expired.
func (n *Note) Active(now time.Time) bool { return now.Before(n.Until) }

// validate checks and normalizes a note, and sets its time to now.
func (n *Note) validate(now time.Time) error {
	n.By, n.Why = strings.TrimSpace(n.By), strings.Join(strings.Fields(n.Why), " ")
	switch {
	case n.By == "":
		return badRequest("by", "say who you are")
	case n.Why == "":
		return badRequest("why", "say why, so that others know what is being done")
	case utf8.RuneCountInString(n.By) > maxNameLength:
		return badRequest("by", "the name may have at most %d characters", maxNameLength)
	case utf8.RuneCountInString(n.Why) > maxSentenceLength:
		return badRequest("why", "the reason may have at most %d characters", maxSentenceLength)
	case !n.Active(now):
		return badRequest("until", "say until when, with a time in the future")
	case n.Until.Sub(now) > maxNoteDuration:
		return badRequest("until", "the end must be within 90 days; to mute a group permanently, set mute in the config's alerts.overrides")
	}
	n.By, n.Why, n.At = shortName(n.By), shortSentence(n.Why), now
	return nil
}

// repeats reports whether a validated note says the same as one of a moment ago.
func (n *Note) repeats(earlier *Note) bool {
	return n.By == earlier.By && n.Why == earlier.Why && earlier.Active(n.At) && n.Until.Sub(earlier.Until).Abs() < repeatWithin
}

// Silence stops alerts from being sent. It covers the alerts that match all of its fields. With no
// field set, it covers the whole cluster.
type Silence struct {
	ID      string `json:"id"`
	Note    `json:"note"`
	Subject string `json:"subject,omitempty"` // see Alert.Subject
	Title   string `json:"title,omitempty"`   // of that subject
	Groups  string `json:"groups,omitempty"`  // patterns, separated by commas
	Team    string `json:"team,omitempty"`
	EndedBy string `json:"ended_by,omitempty"` // who ended it early
}

// covers reports whether the silence applies to an alert. A group pattern or a team never covers an
// alert about a broker or the cluster, or one that also affects other groups or teams.
func (s *Silence) covers(a *Alert) bool {
	if s.Subject != "" && s.Subject != a.Subject {
		return false
	}
	if s.Groups == "" && s.Team == "" {
		return true
	}
	patterns := append(s.patterns(), s.Groups) // a group's name may itself hold a comma
	return len(a.Groups) > 0 && a.Cause != insight.BrokerDown &&
		(s.Team == "" || len(a.Teams) == 1 && strings.EqualFold(a.Teams[0], s.Team)) &&
		(s.Groups == "" || !slices.ContainsFunc(a.Groups, func(g string) bool { return !attribution.MatchesAny(patterns, g) }))
}

// Concerns reports whether a team's view of c shows the silence. It leaves out only one that is known
// to be for other teams. An empty team stands for all.
func (s *Silence) Concerns(c *insight.Cluster, team string) bool {
	switch group, ofGroup := groupOf(s.Subject); {
	case team == "":
		return true
	case s.Team != "":
		return strings.EqualFold(s.Team, team)
	case ofGroup:
		return c.TeamOfGroup(group) == team
	}
	var ofOthers bool
	for i := range c.Groups {
		if name := c.Groups[i].Name; s.Groups != "" && s.covers(alertOfGroup(c, name)) {
			if c.TeamOfGroup(name) == team {
				return true
			}
			ofOthers = true
		}
	}
	return !ofOthers
}

func (s *Silence) patterns() (patterns []string) {
	for pattern := range strings.SplitSeq(s.Groups, ",") {
		pattern = strings.TrimSpace(pattern)
		if pattern != "" {
			patterns = append(patterns, pattern)
		}
	}
	if len(patterns) == 0 {
		return []string{s.Groups}
	}
	return patterns
}

// SilenceOf returns the covering silence that expires last, or nil.
func (t *Tracker) SilenceOf(a *Alert, now time.Time) *Silence {
	return longestCovering(t.Silences, a, now)
}

func longestCovering(silences []Silence, a *Alert, now time.Time) (longest *Silence) {
	for i := range silences {
		if s := &silences[i]; s.Active(now) && s.covers(a) && (longest == nil || s.Until.After(longest.Until)) {
			longest = s
		}
	}
	return longest
}

// Silence adds a silence. Given an alert's id, the silence covers that alert and later alerts of
// the same subject.
func (t *Tracker) Silence(s Silence, alertID string, now time.Time) (Silence, error) {
	if alertID != "" {
		a, err := t.Find(alertID)
		if err != nil {
			return s, err
		}
		s.Subject, s.Title = a.Subject, a.Title
	}
	if err := s.validate(now); err != nil {
		return s, err
	}
	if utf8.RuneCountInString(s.Groups) > maxNameLength {
		return s, badRequest("groups", "the groups may have at most %d characters together; use * to match many", maxNameLength)
	}
	if len(t.activeSilences(now)) >= maxSilences {
		return s, badRequest("", "%d silences are in force already: end some, or cover many groups with one pattern", maxSilences)
	}
	s.ID, s.Groups = digest(t.Cluster, fmt.Sprint(now.UnixNano(), len(t.Silences))), shortName(strings.TrimSpace(s.Groups))
	t.Silences = append(t.Silences, s)
	return s, nil
}

// SilenceOnce is Silence, but adds nothing if the same silence was made a moment ago.
func (t *Tracker) SilenceOnce(s Silence, alertID string, now time.Time) error {
	earlier := t.Silences
	s, err := t.Silence(s, alertID, now)
	same := func(e Silence) bool {
		return e.Subject == s.Subject && e.Groups == s.Groups && e.Team == s.Team && s.repeats(&e.Note)
	}
	if slices.ContainsFunc(earlier, same) {
		t.Silences = earlier
	}
	return err
}

func (t *Tracker) activeSilences(now time.Time) []Silence {
	return slices.DeleteFunc(slices.Clone(t.Silences), func(s Silence) bool { return !s.Active(now) })
}

// EndSilence ends a silence early. It leaves an expired one unchanged.
func (t *Tracker) EndSilence(id, by string, now time.Time) (Silence, error) {
	i := slices.IndexFunc(t.Silences, func(s Silence) bool { return s.ID == id })
	if i < 0 {
		return Silence{}, &RequestError{Text: "there is no such silence", Missing: true}
	}
	if s := &t.Silences[i]; s.Active(now) {
		s.Until, s.EndedBy = now, shortName(by)
	}
	return t.Silences[i], nil
}

// Acknowledge records that someone is handling an alert. Until the note expires, the alert goes to
// no further channel, even if it turns critical.
func (t *Tracker) Acknowledge(p *Policy, id string, note Note, now time.Time) (notices []Notice, err error) {
	a, err := t.Find(id)
	if err != nil {
		return nil, err
	}
	if !a.Open() {
		return nil, badRequest("", "the alert has already resolved")
	}
	if err := note.validate(now); err != nil {
		return nil, err
	}
	if a.Ack != nil && note.repeats(a.Ack) {
		return nil, nil
	}
	a.Ack = &note
	for _, sent := range a.Notified {
		// A storm's incident also covers other alerts, so it is not acknowledged.
		if c, _ := p.channel(sent.Channel); c.Service == PagerDuty && sent.Storm.IsZero() {
			notices = append(notices, a.notice(Acknowledged, sent, now))
		}
	}
	return notices, nil
}

// Unacknowledge takes back an open alert's acknowledgement, if it has one. PagerDuty's Events API
// cannot do the same, so its incident stays acknowledged.
func (t *Tracker) Unacknowledge(id string) error {
	a, err := t.Find(id)
	if err == nil && a.Open() {
		a.Ack = nil
	}
	return err
}

// Find returns an alert by its id.
func (t *Tracker) Find(id string) (*Alert, error) {
	if i := slices.IndexFunc(t.Alerts, func(a Alert) bool { return a.ID == id }); i >= 0 {
		return &t.Alerts[i], nil
	}
	return nil, &RequestError{Text: "there is no such alert; its trouble may have ended before it fired", Missing: true}
}

// ForFinding returns the alert that a finding is part of, or nil.
func (t *Tracker) ForFinding(f *insight.Finding) *Alert {
	subject := subjectOf(f.Cause, f.Title)
	for i := range slices.Backward(t.Alerts) {
		a := &t.Alerts[i]
		overlaps := (f.End.IsZero() || a.Since.Before(f.End)) && (a.Ended.IsZero() || f.Opened.Before(a.Ended))
		if a.Subject == subject && overlaps {
			return a
		}
	}
	return nil
}
