package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/report"
)

// Report says when the weekly report is issued, and where it goes.
type Report struct {
	Schedule report.Schedule
	MailTo   []string // empty if nothing is mailed
	// SlackWebhook is empty if nothing is posted.
	SlackWebhook Secret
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
		"mail":      readers(&dst.MailTo),
		"slack": keys{
			"webhook_file": path(&dst.SlackWebhook, secretFile(parseWebhook)),
			"webhook":      notInTheFile("webhook_file", "RACKPULSE_REPORT_SLACK_WEBHOOK"),
		}.read,
	}.read
}

func readers(dst *[]string) reader {
	return func(n node) error {
		err := keys{
			"to":     values(dst, parseMailboxes),
			"server": func(n node) error { return n.errorf("the mail server is set once for all mail, under smtp") },
		}.read(n)
		if err == nil && len(*dst) == 0 {
			return n.errorf("to is missing: list at least one address")
		}
		return err
	}
}

func notInTheFile(key, variable string) reader {
	return func(n node) error {
		return n.errorf("a secret does not belong in the config file: use %s, or set %s", key, variable)
	}
}

func parseWeekday(text string) (time.Weekday, error) {
	for weekday := range time.Weekday(7) {
		if len(text) >= 3 && strings.HasPrefix(fold(weekday.String()), fold(text)) {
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

// parseWebhook never quotes its text. Plain HTTP would show it to the network.
func parseWebhook(text string) (Secret, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Contains(text, " ") || u.Scheme != "https" && (u.Scheme != "http" || !onLoopback(u.Hostname())) {
		return "", errors.New("a webhook is one https URL, as its service gives it")
	}
	return Secret(text), nil
}

func onLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
