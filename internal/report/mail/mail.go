// Package mail sends a report by SMTP: its summary as the message, and the whole of
// it attached as a page and as CSV.
package mail

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/form"
)

// Security says how the connection is protected.
type Security string

// The kinds of security. StartTLS refuses a server that does not offer it.
const (
	StartTLS Security = "starttls"
	TLS      Security = "tls"
	None     Security = "none"
)

// Channel is a mail server and a list of readers.
type Channel struct {
	Host               string
	Port               int
	Security           Security
	Username, Password string // no sign-in without a Username
	From               string
	To                 []string
	BaseURL            string // where readers reach Rackpulse; no link without it

	tls *tls.Config // nil trusts the system's roots
}

// Name is part of report.Channel.
func (*Channel) Name() string { return "mail" }

// Send delivers to all readers or to none.
func (c *Channel) Send(ctx context.Context, r *report.Report) error {
	message, err := c.message(ctx, r)
	if err == nil {
		err = c.send(ctx, message)
	}
	if err != nil && c.Password != "" {
		// A server may quote what it was sent.
		return errors.New(strings.ReplaceAll(err.Error(), c.Password, "[secret]"))
	}
	return err
}

func (c *Channel) send(ctx context.Context, message *gomail.Msg) error {
	options := []gomail.Option{gomail.WithPort(c.Port), gomail.WithTLSPolicy(gomail.TLSMandatory)}
	// The library heeds a context only while it dials.
	if deadline, ok := ctx.Deadline(); ok {
		options = append(options, gomail.WithTimeout(max(time.Until(deadline), time.Millisecond)))
	}
	switch c.Security {
	case TLS:
		options = append(options, gomail.WithSSL())
	case None:
		options = append(options, gomail.WithTLSPolicy(gomail.NoTLS))
	}
	if c.tls != nil {
		options = append(options, gomail.WithTLSConfig(c.tls))
	}
	if c.Username != "" {
		options = append(options, gomail.WithSMTPAuth(gomail.SMTPAuthAutoDiscover), gomail.WithUsername(c.Username), gomail.WithPassword(c.Password))
	}
	client, err := gomail.NewClient(c.Host, options...)
	if err != nil {
		return err
	}
	// A server that hangs up after taking the message must not be sent it again.
	if err := client.DialAndSendWithContext(ctx, message); !message.IsDelivered() {
		return fmt.Errorf("%s:%d: %w", c.Host, c.Port, err)
	}
	return nil
}

func (c *Channel) message(ctx context.Context, r *report.Report) (*gomail.Msg, error) {
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if err := errors.Join(m.From(c.From), m.To(c.To...)); err != nil {
		return nil, err
	}
	m.Subject(r.Title())
	m.SetGenHeader("Auto-Submitted", "auto-generated")
	// The same on every attempt, so that a mailbox can drop a repeat.
	m.SetMessageIDWithValue(fmt.Sprintf("%s.%d@rackpulse.invalid", r.FileName(), r.MadeAt.Unix()))

	text, err := form.Text.Write(r)
	if err != nil {
		return nil, err
	}
	link := r.URL(c.BaseURL)
	if link != "" {
		text = fmt.Appendf(text, "\nThe full report: %s\n", link)
	}
	m.SetBodyString(gomail.TypeTextPlain, string(text))

	var html strings.Builder
	if err := letter(r, link).Render(ctx, &html); err != nil {
		return nil, err
	}
	m.AddAlternativeString(gomail.TypeTextHTML, html.String())

	for _, f := range []form.Form{form.HTML, form.CSV} {
		file, err := f.Write(r)
		if err != nil {
			return nil, err
		}
		if err := m.AttachReader(f.FileName(r), bytes.NewReader(file), gomail.WithFileContentType(gomail.ContentType(f.MediaType))); err != nil {
			return nil, err
		}
	}
	return m, nil
}
