package connect

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/signin"
)

// refusal is a failure to sign in, already worded to follow the address.
type refusal string

func (r refusal) Error() string { return string(r) }

// signIn authenticates a socket before sarama gets it. Sarama's own SASL has no
// AWS_MSK_IAM, and this way both libraries use the same mechanism. The result is
// how long the session lasts, or zero for ever.
func (s *socket) signIn(ctx context.Context, m *signin.Mechanism, address string) (time.Duration, error) {
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	version, err := s.offer(m.Name())
	if err != nil {
		return 0, err
	}
	session, message, err := m.Authenticate(ctx, address)
	if err != nil {
		return 0, refusal("cannot be signed in to: " + err.Error())
	}
	refused := fmt.Sprintf("refused the %s sign-in: %s", m.Name(), m.Refusal)
	for {
		answer := kmsg.SASLAuthenticateResponse{Version: version}
		switch err := s.exchange(&kmsg.SASLAuthenticateRequest{Version: version, SASLAuthBytes: message}, &answer); {
		case hungUp(err):
			return 0, refusal(fmt.Sprintf("closed the connection during the %s sign-in, so likely %s", m.Name(), m.Refusal))
		case err != nil:
			return 0, err
		case answer.ErrorCode != 0 && answer.ErrorMessage != nil:
			return 0, refusal(fmt.Sprintf("%s (%s)", refused, m.Quote(*answer.ErrorMessage)))
		case answer.ErrorCode != 0:
			return 0, refusal(refused)
		}
		var done bool
		if done, message, err = session.Challenge(answer.SASLAuthBytes); err != nil {
			return 0, refusal(fmt.Sprintf("failed the %s sign-in: %s", m.Name(), m.Quote(err.Error())))
		}
		if done {
			return time.Duration(min(answer.SessionLifetimeMillis, longestSession.Milliseconds())) * time.Millisecond, nil
		}
	}
}

// longestSession keeps a broker's "never" from overflowing a Duration.
const longestSession = 365 * 24 * time.Hour

// offer proposes a mechanism, and returns the version of SaslAuthenticate to use.
// No secret has been sent yet, so none reaches a port that is not Kafka's.
func (s *socket) offer(mechanism string) (version int16, err error) {
	var served kmsg.ApiVersionsResponse
	if err := s.exchange(&kmsg.ApiVersionsRequest{}, &served); err != nil {
		return 0, err
	}
	for _, api := range served.ApiKeys {
		if api.ApiKey == kmsg.SASLAuthenticate.Int16() {
			version = min(api.MaxVersion, 1) // the first to tell a session's lifetime
		}
	}
	answer := kmsg.SASLHandshakeResponse{Version: 1}
	if err := s.exchange(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism}, &answer); err != nil {
		return 0, err
	}
	switch answer.ErrorCode {
	case 0:
		return version, nil
	case kerr.UnsupportedSaslMechanism.Code:
		return 0, refusal(fmt.Sprintf("does not offer %s, only %s", mechanism, strings.Join(answer.SupportedMechanisms, ", ")))
	case kerr.IllegalSaslState.Code:
		return 0, refusal("does not use SASL: remove the SASL settings, or connect to a listener that does")
	}
	return 0, refusal("refused to begin SASL: " + kerr.ErrorForCode(answer.ErrorCode).Error())
}

const maxSignInBytes = 1 << 19 // Kafka's own limit on a SASL message

var errNotKafka = errors.New("the answer is not a Kafka response")

// exchange makes one call, of a version without tagged fields.
func (s *socket) exchange(request kmsg.Request, response kmsg.Response) error {
	const correlationBytes = 4
	frame := kmsg.NewRequestFormatter(kmsg.FormatterClientID(ClientID)).AppendRequest(nil, request, 0)
	if _, err := s.Write(frame); err != nil {
		return err
	}
	var length [4]byte
	if _, err := io.ReadFull(s, length[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size < correlationBytes || size > maxSignInBytes {
		return errNotKafka
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(s, body); err != nil {
		return err
	}
	return response.ReadFrom(body[correlationBytes:])
}
