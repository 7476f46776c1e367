package connect

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/saslauth"
)

// authError is a SASL failure, as a phrase that follows the address.
type authError string

func (e authError) Error() string { return string(e) }

// authenticate runs SASL on a socket before sarama uses it. Sarama lacks AWS_MSK_IAM,
// and this way both libraries share one mechanism. It returns the session's lifetime,
// which is zero if the session does not expire.
func (s *socket) authenticate(ctx context.Context, m *saslauth.Mechanism, address string) (time.Duration, error) {
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	version, err := s.saslHandshake(m.Name())
	if err != nil {
		return 0, err
	}
	session, message, err := m.Authenticate(ctx, address)
	if err != nil {
		return 0, authError("cannot be signed in to: " + err.Error())
	}
	refused := fmt.Sprintf("refused the %s sign-in: %s", m.Name(), m.RejectionHint)
	for done := false; ; {
		response := kmsg.SASLAuthenticateResponse{Version: version}
		err := s.roundTrip(&kmsg.SASLAuthenticateRequest{Version: version, SASLAuthBytes: message}, &response)
		if response.ErrorCode != 0 {
			m.Rejected()
		}
		switch {
		case closedByPeer(err):
			return 0, authError(fmt.Sprintf("closed the connection during the %s sign-in, so likely %s", m.Name(), m.RejectionHint))
		case err != nil:
			return 0, err
		case response.ErrorCode != 0 && response.ErrorMessage != nil:
			return 0, authError(fmt.Sprintf("%s (%s)", refused, m.Sanitize(*response.ErrorMessage)))
		case response.ErrorCode != 0:
			return 0, authError(refused)
		}
		if done {
			message = nil
		} else {
			done, message, err = session.Challenge(response.SASLAuthBytes)
		}
		if err != nil {
			return 0, authError(fmt.Sprintf("failed the %s sign-in: %s", m.Name(), m.Sanitize(err.Error())))
		}
		if done && len(message) == 0 { // GSSAPI ends with a message from the client
			return time.Duration(min(response.SessionLifetimeMillis, maxSessionLifetime.Milliseconds())) * time.Millisecond, nil
		}
	}
}

// maxSessionLifetime stops a very long lifetime from overflowing a Duration.
const maxSessionLifetime = 365 * 24 * time.Hour

// saslHandshake proposes a mechanism, and returns the SaslAuthenticate version to use.
// It sends no secret, so none can reach a server that is not Kafka.
func (s *socket) saslHandshake(mechanism string) (version int16, err error) {
	var served kmsg.ApiVersionsResponse
	if err := s.roundTrip(&kmsg.ApiVersionsRequest{}, &served); err != nil {
		return 0, err
	}
	for _, api := range served.ApiKeys {
		if api.ApiKey == kmsg.SASLAuthenticate.Int16() {
			version = min(api.MaxVersion, 1) // version 1 adds the session lifetime
		}
	}
	response := kmsg.SASLHandshakeResponse{Version: 1}
	if err := s.roundTrip(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism}, &response); err != nil {
		return 0, err
	}
	switch response.ErrorCode {
	case 0:
		return version, nil
	case kerr.UnsupportedSaslMechanism.Code:
		return 0, authError(fmt.Sprintf("does not offer %s, only %s", mechanism, strings.Join(response.SupportedMechanisms, ", ")))
	case kerr.IllegalSaslState.Code:
		return 0, authError("does not use SASL: remove the SASL settings, or connect to a listener that does")
	}
	return 0, authError("refused to begin SASL: " + kerr.ErrorForCode(response.ErrorCode).Error())
}

const maxSASLBytes = 1 << 19 // Kafka's own limit on a SASL message

var errNotKafka = errors.New("the answer is not a Kafka response")

// roundTrip makes one call. Its version must have no tagged fields.
func (s *socket) roundTrip(request kmsg.Request, response kmsg.Response) error {
	frame := requestFormatter.AppendRequest(nil, request, 0)
	body, err := s.exchange(frame, false, maxSASLBytes, func(size int) []byte { return make([]byte, size) })
	if err != nil {
		return err
	}
	return response.ReadFrom(body)
}
