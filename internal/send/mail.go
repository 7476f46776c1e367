package send

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

// Security says how the connection to a mail server is protected.
type Security string

// The kinds of security. StartTLS refuses a server that does not offer it.
const (
	StartTLS Security = "starttls"
	TLS      Security = "tls"
	None     Security = "none"
)

// Mailer is an SMTP server and the sender's address.
type Mailer struct {
	Host               string
	Port               int
	Security           Security
	Username, Password string // no sign-in without a Username
	From               string
	TLS                *tls.Config // nil trusts the system's roots
}

// Letter is one mail.
type Letter struct {
	// ID is the same on every attempt, so that a mailbox can drop a repeat.
	ID         string
	To         []string
	Subject    string
	Text, HTML string // HTML may be empty
	Files      []File
}

// File is an attachment.
type File struct {
	Name, MediaType string
	Content         []byte
}

// Send delivers to all readers or to none.
func (m *Mailer) Send(ctx context.Context, l *Letter) error {
	message, err := m.compose(l)
	if err == nil {
		err = m.deliver(ctx, message)
	}
	if err != nil && m.Password != "" {
		// A server may quote what it was sent.
		return errors.New(strings.ReplaceAll(err.Error(), m.Password, "[secret]"))
	}
	return err
}

func (m *Mailer) compose(l *Letter) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	err := errors.Join(message.From(m.From), message.To(l.To...))
	message.Subject(l.Subject)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetMessageIDWithValue(l.ID + "@rackpulse.invalid")
	message.SetBodyString(gomail.TypeTextPlain, l.Text)
	if l.HTML != "" {
		message.AddAlternativeString(gomail.TypeTextHTML, l.HTML)
	}
	for _, f := range l.Files {
		err = errors.Join(err, message.AttachReader(f.Name, bytes.NewReader(f.Content), gomail.WithFileContentType(gomail.ContentType(f.MediaType))))
	}
	return message, err
}

func (m *Mailer) deliver(ctx context.Context, message *gomail.Msg) error {
	options := []gomail.Option{gomail.WithPort(m.Port), gomail.WithTLSPolicy(gomail.TLSMandatory)}
	// The library heeds a context only while it dials.
	if deadline, ok := ctx.Deadline(); ok {
		options = append(options, gomail.WithTimeout(max(time.Until(deadline), time.Millisecond)))
	}
	switch m.Security {
	case TLS:
		options = append(options, gomail.WithSSL())
	case None:
		options = append(options, gomail.WithTLSPolicy(gomail.NoTLS))
	}
	if m.TLS != nil {
		options = append(options, gomail.WithTLSConfig(m.TLS))
	}
	if m.Username != "" {
		options = append(options, gomail.WithSMTPAuth(gomail.SMTPAuthAutoDiscover), gomail.WithUsername(m.Username), gomail.WithPassword(m.Password))
	}
	client, err := gomail.NewClient(m.Host, options...)
	if err != nil {
		return err
	}
	// A server that hangs up after taking the message must not be sent it again.
	if err := client.DialAndSendWithContext(ctx, message); !message.IsDelivered() {
		return fmt.Errorf("%s:%d: %w", m.Host, m.Port, err)
	}
	return nil
}
