package connect

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
)

// noResponseError explains to a user why an address did not respond.
type noResponseError struct {
	address    string
	cause      string // a phrase that follows the address
	connecting bool   // the handshake had not finished
	err        error
}

func (e *noResponseError) Error() string { return e.address + " " + e.cause }
func (e *noResponseError) Unwrap() error { return e.err }

// connectError returns the error for a connection that could not be opened.
func connectError(address, cause string, err error) error {
	return &noResponseError{address: address, cause: cause, connecting: true, err: err}
}

// IsNoResponse reports whether err means that a broker did not respond.
func IsNoResponse(err error) bool {
	_, ok := errors.AsType[*noResponseError](err)
	return ok
}

// IsConnectFailure reports whether err means that a connection could not be opened.
func IsConnectFailure(err error) bool {
	failure, ok := errors.AsType[*noResponseError](err)
	return ok && failure.connecting
}

// IsAuthFailure reports whether err is a SASL failure rather than a network one.
func IsAuthFailure(err error) bool {
	_, ok := errors.AsType[authError](err)
	return ok
}

// diagnose describes a failure of the link's connection, as a phrase that follows the
// address.
func (l *Link) diagnose(err error) string {
	refused, isAuth := errors.AsType[authError](err)
	switch {
	case isAuth:
		return string(refused)
	case !l.ready:
		return l.handshakeCause(err)
	case timedOut(err):
		return "timed out before it answered"
	case closedByPeer(err) && !l.answered && l.settings.mechanism == nil:
		return "closed the connection after the handshake: it is shutting down, or the listener needs SASL"
	case closedByPeer(err):
		return "closed the connection"
	default:
		return "failed to answer: " + err.Error()
	}
}

// DialCause describes a failure to connect, as a phrase that follows the address.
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

// brokerGone replaces the guesses about TLS once the settings are known to work. A proxy, a load
// balancer or a container's port accepts connections for a broker that is dead.
const brokerGone = "closed the connection without answering: the broker is likely down or restarting"

// tlsAlert begins the record with which a TLS server rejects plain text.
const tlsAlert = "\x15\x03"

func (l *Link) handshakeCause(err error) string {
	switch firstBytes := l.socket.firstBytes.Load(); {
	case l.socket.certificateRefused(err):
		return clientCertificateCause(l.socket.clientCert.Leaf)
	case firstBytes == nil && timedOut(err) && l.settings.proven.Load():
		return "accepted the connection but timed out without answering: it is hung"
	case firstBytes == nil && l.settings.proven.Load():
		return brokerGone
	case firstBytes == nil && timedOut(err):
		return "accepted the connection but timed out without answering: it is hung, or is not Kafka"
	case firstBytes == nil && l.settings.tls != nil:
		return "closed the connection after the TLS handshake: it is shutting down, or is not Kafka"
	case firstBytes == nil:
		return "closed the connection without answering: it expects TLS, is not Kafka, or is a proxy whose broker is down"
	case strings.HasPrefix(*firstBytes, tlsAlert):
		return "expects TLS, and this connection is plaintext: turn on tls, or set security.protocol"
	case strings.HasPrefix(*firstBytes, "HTTP"):
		return "is not Kafka: it answered in HTTP"
	case timedOut(err):
		return "timed out in the handshake"
	case closedByPeer(err) && strings.HasPrefix(*firstBytes, "\x00"): // a Kafka response's length starts with a zero byte
		return "closed the connection in the handshake"
	default:
		return "is not Kafka: its answer was in another protocol"
	}
}

func timedOut(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || errors.Is(err, context.DeadlineExceeded)
}

func closedByPeer(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
