package send

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/textproto"
	"slices"
	"strings"
	"time"
	"unicode"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/rackpulse/rackpulse/internal/credentials"
)

// Security says how the connection to a mail server is protected.
type Security string

// With StartTLS, a server that does not offer it is refused.
const (
	StartTLS Security = "starttls"
	TLS      Security = "tls"
	None     Security = "none"
)

// Mailer is an SMTP server and the sender's address.
type Mailer struct {
	Host     string
	Port     int
	Security Security
	Username string // empty for no sign-in
	Password credentials.Redacted
	OAuth    *OAuth // if set, its token takes the password's place, by XOAUTH2
	From     string
	EHLOName string      // empty for the machine's host name
	TLS      *tls.Config // nil trusts the system's roots
}

// Mail is one message with its recipients.
type Mail struct {
	// ID is the same on every attempt, so that a mailbox can drop a repeat.
	ID string
	To []string
	// Only, if set, limits this attempt to those addresses, and Except leaves those out. Both come
	// from an earlier attempt's [PartialError].
	Only, Except []string
	Subject      string
	Text, HTML   string // HTML may be empty
	Attachments  []Attachment
}

// Attachment is a file that goes with a mail.
type Attachment struct {
	Name, MediaType string
	Content         []byte
}

// PartialError is the error for a mail that reached only some of its recipients. Sending it
// again would give those a duplicate.
type PartialError struct {
	Missed    string   // the refused recipients, with the server's reasons
	Addresses []string // the same recipients
	// Temporary is set if the server put any of them off, as for a full mailbox or greylisting.
	Temporary bool
}

func (p *PartialError) Error() string { return "sent, but not to " + p.Missed }

// Delivered reports whether a message reached anyone, given the error of sending it.
func Delivered(err error) bool {
	_, partial := errors.AsType[*PartialError](err)
	return err == nil || partial
}

// Send delivers to each recipient that the server accepts. If it accepts only some,
// the error is a [*PartialError].
func (m *Mailer) Send(ctx context.Context, mail *Mail) error {
	message, err := m.compose(mail)
	if err != nil {
		return err
	}
	secret, err := m.secret(ctx)
	if err != nil {
		return err
	}
	missed, err := m.deliver(ctx, secret, message, mail)
	switch {
	case err != nil:
		return fmt.Errorf("%s:%d: %s", m.Host, m.Port, redact(err.Error(), secret))
	case len(missed.Addresses) > 0:
		missed.Missed = redact(missed.Missed, secret)
		return &missed
	}
	return nil
}

// secret returns the password or token to sign in with.
func (m *Mailer) secret(ctx context.Context) (credentials.Redacted, error) {
	if m.OAuth != nil {
		return m.OAuth.token(ctx)
	}
	return m.Password, nil
}

// redact hides a secret, as a server may quote what it was sent.
func redact(text string, secret credentials.Redacted) string {
	if secret == "" {
		return text
	}
	return strings.ReplaceAll(text, string(secret), "[secret]")
}

func (m *Mailer) compose(mail *Mail) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	err := errors.Join(message.From(m.From), message.To(mail.To...))
	message.Subject(mail.Subject)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetMessageIDWithValue(mail.ID + "@rackpulse.invalid")
	message.SetBodyString(gomail.TypeTextPlain, mail.Text)
	if mail.HTML != "" {
		message.AddAlternativeString(gomail.TypeTextHTML, mail.HTML)
	}
	for _, f := range mail.Attachments {
		err = errors.Join(err, message.AttachReader(f.Name, bytes.NewReader(f.Content), gomail.WithFileContentType(gomail.ContentType(f.MediaType))))
	}
	return message, err
}

// deliver returns the recipients that the server did not take. It issues the SMTP commands
// itself, because the library sends to all recipients or none.
func (m *Mailer) deliver(ctx context.Context, secret credentials.Redacted, message *gomail.Msg, mail *Mail) (missed PartialError, err error) {
	from, senderErr := message.GetSender(false)
	recipients, recipientsErr := message.GetRecipients()
	if err := errors.Join(senderErr, recipientsErr); err != nil {
		return missed, err
	}
	// A relay may bounce mail that asks for SMTPUTF8, so ask only if an address needs it.
	ascii := !strings.ContainsFunc(from+strings.Join(recipients, ""), func(r rune) bool { return r > unicode.MaxASCII })
	recipients = slices.DeleteFunc(recipients, func(recipient string) bool {
		address := strings.Trim(recipient, "<>")
		return len(mail.Only) > 0 && !slices.Contains(mail.Only, address) || slices.Contains(mail.Except, address)
	})
	server, err := m.dial(ctx, secret)
	if err != nil {
		return missed, err
	}
	defer server.Close()
	server.SkipSMTPUTF8(ascii)

	if err := server.Mail(from); err != nil {
		return missed, fmt.Errorf("the sender %s is refused: %w", from, err)
	}
	var refusals []string
	for _, recipient := range recipients {
		err := server.Rcpt(recipient)
		if err == nil {
			continue
		}
		reply, answered := errors.AsType[*textproto.Error](err)
		if !answered {
			return missed, err // nothing is sent yet, so a retry is safe
		}
		address := strings.Trim(recipient, "<>")
		refusals = append(refusals, fmt.Sprintf("%s (%v)", address, err))
		missed.Addresses, missed.Temporary = append(missed.Addresses, address), missed.Temporary || reply.Code < 500
	}
	missed.Missed = strings.Join(refusals, ", ")
	if len(refusals) == len(recipients) {
		if len(mail.Only) == 0 {
			err = errors.New("the mail server refused every recipient: " + missed.Missed)
		}
		return missed, err
	}

	body, err := server.Data()
	if err == nil {
		_, err = message.WriteTo(body)
	}
	if err == nil {
		err = body.Close()
	}
	if err == nil {
		_ = server.Quit() // the message is accepted, even if QUIT fails
	}
	return missed, err
}

func (m *Mailer) dial(ctx context.Context, secret credentials.Redacted) (*smtp.Client, error) {
	options := []gomail.Option{gomail.WithPort(m.Port), gomail.WithTLSPolicy(gomail.TLSMandatory)}
	// The library uses the context only while it dials.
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
	if m.EHLOName != "" {
		options = append(options, gomail.WithHELO(m.EHLOName))
	}
	if m.Username != "" {
		mechanism := gomail.SMTPAuthAutoDiscover
		if m.OAuth != nil {
			mechanism = gomail.SMTPAuthXOAUTH2 // which discovery never picks
		}
		options = append(options, gomail.WithSMTPAuth(mechanism), gomail.WithUsername(m.Username), gomail.WithPassword(string(secret)))
	}
	client, err := gomail.NewClient(m.Host, options...)
	if err != nil {
		return nil, err
	}
	return client.DialToSMTPClientWithContext(ctx)
}
