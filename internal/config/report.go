package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/report"
)

// Report says when the weekly report is issued, and where it goes.
type Report struct {
	Schedule report.Schedule
	MailTo   []string // the readers of the whole report
	TeamMail []TeamMail
	// SlackWebhook is empty if nothing is posted.
	SlackWebhook Secret
}

// TeamMail lists the readers of a team's own report. The team may be one that only Kubernetes names.
type TeamMail struct {
	Team string
	To   []string
}

func weeklyReport(dst *Report) reader {
	s := &dst.Schedule
	return keys{
		"weekday": value(&s.Weekday, parseWeekday),
		"time": func(n node) error {
			var clock time.Time
			err := value(&clock, parseClock)(n)
			s.Hour, s.Minute = clock.Hour(), clock.Minute()
			return err
		},
		"time_zone": value(&s.Zone, parseTimeZone),
		"mail":      reportMail(dst),
		"slack": keys{
			"webhook_file": path(&dst.SlackWebhook, secretFile(parseWebhook)),
			"webhook":      refuseSecret("webhook_file", "RACKPULSE_REPORT_SLACK_WEBHOOK"),
		}.read,
	}.read
}

func reportMail(dst *Report) reader {
	return func(n node) error {
		err := keys{
			"to":     values(&dst.MailTo, parseMailboxes),
			"teams":  teamMail(&dst.TeamMail),
			"server": func(n node) error { return n.errorf("the mail server is set once for all mail, under smtp") },
		}.read(n)
		if err == nil && len(dst.MailTo)+len(dst.TeamMail) == 0 {
			err = n.errorf("to is missing: list at least one address, or teams")
		}
		return err
	}
}

func teamMail(dst *[]TeamMail) reader {
	return list(func(n node) error {
		var m TeamMail
		err := keys{"name": value(&m.Team, parseText), "to": values(&m.To, parseMailboxes)}.read(n)
		switch {
		case err != nil:
			return err
		case m.Team == "":
			return n.errorf("name is missing: give the team's name")
		case len(m.To) == 0:
			return n.errorf("to is missing: list at least one address")
		case slices.ContainsFunc(*dst, func(other TeamMail) bool { return strings.EqualFold(other.Team, m.Team) }):
			return n.errorf("team %q is listed twice: put its addresses together", m.Team)
		}
		*dst = append(*dst, m)
		return nil
	})
}

// checkTeamMail refuses two lists of readers for one team, under its present and former names.
func (c *Config) checkTeamMail() error {
	listed := map[string]string{}
	for _, m := range c.Report.TeamMail {
		team := c.Teams.Named(m.Team)
		if other, twice := listed[team]; twice {
			return fmt.Errorf("report.mail.teams: %q and %q are one team: put their addresses together", other, m.Team)
		}
		listed[team] = m.Team
	}
	return nil
}

func parseWeekday(text string) (time.Weekday, error) {
	for weekday := range time.Weekday(7) {
		if len(text) >= 3 && strings.HasPrefix(normalizeKey(weekday.String()), normalizeKey(text)) {
			return weekday, nil
		}
	}
	return 0, fmt.Errorf("%q is not a day of the week, such as monday", text)
}

func parseClock(text string) (time.Time, error) {
	for _, layout := range []string{"15:04", "15:04:00", "3:04pm", "3pm"} {
		if clock, err := time.Parse(layout, strings.ToLower(strings.ReplaceAll(text, " ", ""))); err == nil {
			return clock, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time of day: write hours and minutes, such as 08:00", text)
}

func parseTimeZone(text string) (*time.Location, error) {
	zone, ok := human.TimeZone(text)
	if !ok {
		return nil, fmt.Errorf("%q is not a time zone: write UTC or an IANA name with its capitals, such as Europe/Berlin or America/New_York", text)
	}
	return zone, nil
}

// parseWebhook requires https, and never quotes its text, because the URL is a secret.
func parseWebhook(text string) (Secret, error) {
	if u, ok := httpURL(text); !ok || !isSecure(u) || strings.Contains(text, " ") {
		return "", errors.New("a webhook is one https URL, as its service gives it")
	}
	return Secret(text), nil
}
