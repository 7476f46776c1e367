package config

import (
	"cmp"
	"errors"
	"fmt"
	netmail "net/mail"
	"strings"

	"github.com/rackpulse/rackpulse/internal/send"
)

func smtpServer(n node) (*send.Mailer, error) {
	var m send.Mailer
	err := keys{
		"server": value(&m.Host, func(text string) (string, error) {
			host, port, ok := splitAddress(text)
			if !ok || host == "" || port == 0 {
				return "", fmt.Errorf("%q is not a server's address: write HOST:PORT, such as smtp.example.com:587", redacted(text))
			}
			m.Port = int(port)
			return host, nil
		}),
		"security":      value(&m.Security, oneOf(send.StartTLS, send.TLS, send.None)),
		"username":      value(&m.Username, parseText),
		"password_file": path(&m.Password, secretFile(parsePassword)),
		"password":      refuseSecret("password_file", "RACKPULSE_SMTP_PASSWORD"),
		"from":          value(&m.From, parseSender),
	}.read(n)
	switch {
	case err != nil:
	case m.Host == "":
		err = n.errorf("server is missing: write HOST:PORT, such as smtp.example.com:587")
	case m.From == "":
		err = n.errorf("from is missing: give the sender's address")
	case m.Username == "" && m.Password != "":
		err = n.errorf("username is missing, though there is a password")
	case m.Username != "" && m.Security == send.None:
		err = n.errorf("a password is never sent unencrypted: set security to starttls or tls, or remove username")
	}
	const implicitTLSPort = 465
	if m.Port == implicitTLSPort {
		m.Security = cmp.Or(m.Security, send.TLS)
	}
	m.Security = cmp.Or(m.Security, send.StartTLS)
	return &m, err
}

// applySMTPPassword overrides the password from the environment, and checks that there is one.
func applySMTPPassword(s *send.Mailer, password option) error {
	if s == nil || s.Username == "" {
		return nil
	}
	s.Password = cmp.Or(Secret(password.text), s.Password)
	if s.Password == "" {
		return fmt.Errorf("smtp has a username but no password: use password_file, or set %s", password.origin)
	}
	return nil
}

// parseMailboxes also accepts the semicolons that Outlook puts between addresses.
func parseMailboxes(text string) ([]string, error) {
	parsed, err := netmail.ParseAddressList(strings.ReplaceAll(text, ";", ","))
	if err != nil {
		return nil, fmt.Errorf("%q is not a mail address, such as finance@example.com", text)
	}
	mailboxes := make([]string, len(parsed))
	for i, address := range parsed {
		mailboxes[i] = address.Address
		if address.Name != "" {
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
