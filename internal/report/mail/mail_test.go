package mail

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net"
	"net/http/httptest"
	netmail "net/mail"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/rackpulse/rackpulse/internal/report/form"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
)

type envelope struct {
	to   []string
	data []byte
}

// session accepts one user, and any reader but nobody@example.com.
type session struct {
	envelope
	conn     *smtp.Conn
	received chan<- envelope
	hangUp   bool // once it has taken a message
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (*session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if user != "reports" || password != "hunter2" {
			return fmt.Errorf("%s is the wrong password", password)
		}
		return nil
	}), nil
}

func (*session) Mail(string, *smtp.MailOptions) error { return nil }

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if to == "nobody@example.com" {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) (err error) {
	s.data, err = io.ReadAll(r)
	s.received <- s.envelope
	return err
}

func (s *session) Reset() {
	if s.hangUp && s.data != nil {
		s.conn.Conn().Close()
	}
}

func (*session) Logout() error { return nil }

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func serve(t *testing.T, security Security, hangUp bool) (*Channel, chan envelope) {
	https := httptest.NewTLSServer(nil) // for its certificate
	https.Close()
	roots := x509.NewCertPool()
	roots.AddCert(https.Certificate())
	serverTLS := &tls.Config{Certificates: https.TLS.Certificates}

	received := make(chan envelope, 1)
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		return &session{conn: conn, received: received, hangUp: hangUp}, nil
	}))
	listener := listen(t)
	c := &Channel{
		Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Security: security, Username: "reports", Password: "hunter2",
		From: "Rackpulse <rackpulse@example.com>", To: []string{"finance@example.com", "Équipe <ops@example.com>"},
		BaseURL: "https://rackpulse.example.com", tls: &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"},
	}
	switch security {
	case StartTLS:
		server.TLSConfig = serverTLS
	case TLS:
		listener = tls.NewListener(listener, serverTLS)
	case None:
		c.Username, c.Password = "", ""
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return c, received
}

// parts returns each leaf of a message, by its file name or else its type.
func parts(t *testing.T, contentType string, body io.Reader, into map[string]string) {
	_, params, _ := mime.ParseMediaType(contentType)
	for reader := multipart.NewReader(body, params["boundary"]); ; {
		part, err := reader.NextPart()
		if err != nil {
			return
		}
		kind, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		if strings.HasPrefix(kind, "multipart/") {
			parts(t, part.Header.Get("Content-Type"), part, into)
			continue
		}
		content := io.Reader(part)
		if part.FileName() != "" {
			kind, content = part.FileName(), base64.NewDecoder(base64.StdEncoding, part)
		}
		data, err := io.ReadAll(content)
		if err != nil {
			t.Fatal(err)
		}
		into[kind] = string(data)
	}
}

func TestSend(t *testing.T) {
	r := reporttest.Sample(t, "<b>", "заказы", "bad\xff", "x\r\n.\r\nBcc: x@example.com")
	for _, security := range []Security{StartTLS, TLS, None} {
		t.Run(string(security), func(t *testing.T) {
			c, received := serve(t, security, false)
			if err := c.Send(t.Context(), r); err != nil {
				t.Fatal(err)
			}
			got := <-received
			message, err := netmail.ReadMessage(bytes.NewReader(got.data))
			if err != nil {
				t.Fatal(err)
			}
			if subject := message.Header.Get("Subject"); subject != "Kafka cross-zone cost, prod, 9 to 15 March 2026" ||
				!slices.Equal(got.to, []string{"finance@example.com", "ops@example.com"}) {
				t.Errorf("%q went to %q", subject, got.to)
			}

			found := map[string]string{}
			parts(t, message.Header.Get("Content-Type"), message.Body, found)
			csv, _ := form.CSV.Write(r)
			for part, wants := range map[string][]string{
				"text/plain": {"cost $33.60", "заказы", `bad\xff`, `x\u000d\u000a.\u000d\u000aBcc`, "https://rackpulse.example.com/clusters/prod/reports/2026-03-09"},
				"text/html":  {"cost $33.60", "заказы", "&lt;b&gt;"},
				"rackpulse-prod-2026-03-09-to-2026-03-15-r1.html": {"Coverage and method"},
				"rackpulse-prod-2026-03-09-to-2026-03-15-r1.csv":  {string(csv)},
			} {
				for _, want := range wants {
					if !strings.Contains(found[part], want) {
						t.Errorf("%s lacks %q", part, want)
					}
				}
			}
		})
	}
}

func TestFailuresSendNothingAndHideThePassword(t *testing.T) {
	for want, c := range map[string]struct {
		server Security
		change func(*Channel)
	}{
		"[secret] is the wrong": {StartTLS, func(c *Channel) { c.Password = "hunter3" }},
		"no such user":          {StartTLS, func(c *Channel) { c.To = append(c.To, "nobody@example.com") }},
		"certificate":           {StartTLS, func(c *Channel) { c.tls = nil }},
		"STARTTLS":              {None, func(c *Channel) { c.Security = StartTLS }},
	} {
		channel, received := serve(t, c.server, false)
		c.change(channel)
		got := fmt.Sprint(channel.Send(t.Context(), reporttest.Sample(t, "a")))
		if !strings.Contains(got, want) || strings.Contains(got, "hunter") || len(received) > 0 {
			t.Errorf("got %q and %d messages, want %q", got, len(received), want)
		}
	}
}

func TestAMessageThatWasTakenIsSentThoughTheServerHangsUp(t *testing.T) {
	c, received := serve(t, None, true)
	if err := c.Send(t.Context(), reporttest.Sample(t, "a")); err != nil || len(received) != 1 {
		t.Errorf("got %v and %d messages", err, len(received))
	}
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	c := &Channel{Host: "127.0.0.1", Port: listen(t).Addr().(*net.TCPAddr).Port, Security: None, From: "a@example.com", To: []string{"b@example.com"}}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := c.Send(ctx, reporttest.Sample(t, "a")); err == nil {
		t.Error("it was sent")
	}
}
