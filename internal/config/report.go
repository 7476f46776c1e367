package config

import (
	"cmp"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/mail"
)

// Report says when the weekly report is issued, and where it goes.
type Report struct {
	Schedule report.Schedule
	Mail     *Mail
	// SlackWebhook is empty if nothing is posted.
	SlackWebhook Secret
}

// Mail is an SMTP server and the report's readers.
type Mail struct {
	Host     string
	Port     int
	Security mail.Security
	Username string
	Password Secret
	From     string
	To       []string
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
		"mail":      mailSettings(&dst.Mail),
		"slack": keys{
			"webhook_file": path(&dst.SlackWebhook, secretFile(parseWebhook)),
			"webhook":      notInTheFile("webhook_file", "RACKPULSE_REPORT_SLACK_WEBHOOK"),
		}.read,
	}.read
}

func mailSettings(dst **Mail) reader {
	return func(n node) error {
		var m Mail
		err := keys{
			"server": func(n node) error {
				return value(&m.Host, func(text string) (string, error) {
					host, port, ok := splitAddress(text)
					if m.Port = int(port); !ok || host == "" || port == 0 {
						return "", fmt.Errorf("%q is not a server's address: write HOST:PORT, such as smtp.example.com:587", redacted(text))
					}
					return host, nil
				})(n)
			},
			"security":      value(&m.Security, oneOf(mail.StartTLS, mail.TLS, mail.None)),
			"username":      value(&m.Username, parseText),
			"password_file": path(&m.Password, secretFile(parsePassword)),
			"password":      notInTheFile("password_file", "RACKPULSE_SMTP_PASSWORD"),
			"from":          value(&m.From, parseSender),
			"to":            values(&m.To, parseMailboxes),
		}.read(n)
		switch {
		case err != nil:
			return err
		case m.Host == "":
			return n.errorf("server is missing: write HOST:PORT, such as smtp.example.com:587")
		case m.From == "":
			return n.errorf("from is missing: give the sender's address")
		case len(m.To) == 0:
			return n.errorf("to is missing: list at least one address")
		case m.Username == "" && m.Password != "":
			return n.errorf("username is missing, though there is a password")
		case m.Username != "" && m.Security == mail.None:
			return n.errorf("a password is never sent unencrypted: set security to starttls or tls, or remove username")
		}
		const implicitTLSPort = 465
		if m.Port == implicitTLSPort {
			m.Security = cmp.Or(m.Security, mail.TLS)
		}
		m.Security = cmp.Or(m.Security, mail.StartTLS)
		*dst = &m
		return nil
	}
}

func notInTheFile(key, variable string) reader {
	return func(n node) error {
		return n.errorf("a secret does not belong in the config file: use %s, or set %s", key, variable)
	}
}

// takeSecrets lets the environment beat the files.
func (r *Report) takeSecrets(password, webhook option) error {
	if err := override(&r.SlackWebhook, webhook, parseWebhook); err != nil || r.Mail == nil || r.Mail.Username == "" {
		return err
	}
	if r.Mail.Password = cmp.Or(Secret(password.text), r.Mail.Password); r.Mail.Password == "" {
		return fmt.Errorf("report.mail has a username but no password: use password_file, or set %s", password.origin)
	}
	return nil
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
	if strings.EqualFold(text, "UTC") {
		return time.UTC, nil
	}
	// "Local" differs between machines, and an abbreviation such as EST never changes its clock.
	zone, err := time.LoadLocation(text)
	if err != nil || !strings.Contains(text, "/") {
		return nil, fmt.Errorf("%q is not a time zone: write UTC or an IANA name with its capitals, such as Europe/Berlin or America/New_York", text)
	}
	return zone, nil
}

// parseMailboxes also takes the semicolons that Outlook puts between addresses.
func parseMailboxes(text string) ([]string, error) {
	parsed, err := netmail.ParseAddressList(strings.ReplaceAll(text, ";", ","))
	if err != nil {
		return nil, fmt.Errorf("%q is not a mail address, such as finance@example.com", text)
	}
	mailboxes := make([]string, len(parsed))
	for i, address := range parsed {
		if mailboxes[i] = address.Address; address.Name != "" {
			mailboxes[i] = address.String()
		}
	}
	return mailboxes, nil
}

func parseSender(text string) (string, error) {
	mailboxes, err := parseMailboxes(text)
	if len(mailboxes) != 1 {
		return "", cmp.Or(err, errors.New("a mail has one sender"))
	}
	return mailboxes[0], nil
}

func parsePassword(text string) (Secret, error) {
	if text == "" || strings.Contains(text, "\n") {
		return "", errors.New("it must hold the password alone, on one line")
	}
	return Secret(text), nil
}

// parseWebhook never quotes its text. Plain HTTP would show it to the network.
func parseWebhook(text string) (Secret, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Contains(text, " ") || u.Scheme != "https" && (u.Scheme != "http" || !onLoopback(u.Hostname())) {
		return "", errors.New("a webhook is one https URL, as Slack gives it")
	}
	return Secret(text), nil
}

func onLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
