package connect

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
)

// Error says, for a person, why an address did not answer.
type Error struct {
	Address string
	Cause   string // a phrase that follows the address
	stage   stage
	err     error
}

func (e *Error) Error() string { return e.Address + " " + e.Cause }
func (e *Error) Unwrap() error { return e.err }

// Unanswered reports whether err is an [*Error].
func Unanswered(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// Unreached reports whether err is an [*Error] of a connection that never opened.
func Unreached(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.stage < afterHandshake
}

// SignInFailed reports whether err comes of SASL, and so not of the address.
func SignInFailed(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// stage is how far a connection had come when it failed.
type stage int

const (
	dialing stage = iota
	inTLS
	inHandshake
	afterHandshake
)

func (l *Link) diagnose(err error, at stage) string {
	refused, isRefusal := errors.AsType[refusal](err)
	switch {
	case isRefusal:
		return string(refused)
	case at == inHandshake:
		return l.handshakeCause(err)
	case timedOut(err):
		return "timed out before it answered"
	case hungUp(err) && !l.proven && l.settings.mechanism == nil:
		return "closed the connection after the handshake: it is shutting down, or the listener needs SASL"
	case hungUp(err):
		return "closed the connection"
	default:
		return "failed to answer: " + err.Error()
	}
}

// DialCause words a failure to connect, as a phrase that follows the address.
func DialCause(err error) string {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	switch {
	case isDNS && dns.IsNotFound:
		return "does not resolve: no such host"
	case isDNS:
		return "does not resolve: the DNS lookup failed (" + dns.Err + ")"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "refused the connection: nothing is listening on that port"
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return "is unreachable: there is no route to it"
	case timedOut(err):
		return "timed out while connecting: the host is down, or a firewall drops the packets"
	default:
		return "could not be reached: " + err.Error()
	}
}

// tlsAlert begins the record with which a TLS server rejects plain text.
const tlsAlert = "\x15\x03"

func (l *Link) handshakeCause(err error) string {
	switch greeting := l.socket.greeting.Load(); {
	case l.socket.certificateRefused(err):
		return clientCertificateCause(l.socket.presented.Leaf)
	case greeting == nil && timedOut(err):
		return "accepted the connection but timed out without a word: it is hung, or is not Kafka"
	case greeting == nil && l.settings.tls != nil:
		return "closed the connection after the TLS handshake: it is shutting down, or is not Kafka"
	case greeting == nil:
		return "closed the connection without a word: it likely expects TLS, or is not Kafka"
	case strings.HasPrefix(*greeting, tlsAlert):
		return "expects TLS, and this connection is plaintext: turn on tls, or set security.protocol"
	case strings.HasPrefix(*greeting, "HTTP"):
		return "is not Kafka: it answered in HTTP"
	case timedOut(err):
		return "timed out in the handshake"
	case hungUp(err) && strings.HasPrefix(*greeting, "\x00"): // as the length of a Kafka response does
		return "closed the connection in the handshake"
	default:
		return "is not Kafka: its answer was in another protocol"
	}
}

func timedOut(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || errors.Is(err, context.DeadlineExceeded)
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
