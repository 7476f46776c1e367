package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

// secure puts TLS under the socket, whose meter must see Kafka's own frames.
func (s *socket) secure(ctx context.Context, config *tls.Config) error {
	// Left alone, Go silently sends nothing if the broker names other authorities.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		s.presented = new(tls.Certificate)
		if len(config.Certificates) > 0 {
			s.presented = &config.Certificates[0]
		}
		return s.presented, nil
	}
	conn := tls.Client(s.Conn, config)
	s.Conn = abruptConn{conn}
	return conn.HandshakeContext(ctx)
}

// abruptConn closes with no parting alert, whose write can wait for seconds on a
// broker that hangs.
type abruptConn struct{ *tls.Conn }

func (c abruptConn) Close() error { return c.NetConn().Close() }

func tlsCause(err error, s *socket) string {
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return brokerCertificateCause(rejected.UnverifiedCertificates[0], rejected.Err)
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case s.certificateRefused(err):
		return clientCertificateCause(s.presented.Leaf)
	case notTLS:
		return "does not speak TLS: the listener is plaintext, or is not Kafka"
	case hungUp(err):
		return "closed the connection when offered TLS: the listener is likely plaintext"
	case timedOut(err):
		return "timed out in the TLS handshake: it is hung, or the listener is plaintext"
	default:
		return "failed the TLS handshake: " + err.Error()
	}
}

func brokerCertificateCause(leaf *x509.Certificate, err error) string {
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	misnamed, isMisnamed := errors.AsType[x509.HostnameError](err)
	switch {
	case unknown:
		return fmt.Sprintf("has a certificate from an unknown CA, %q: give that CA as tls.ca_file or ssl.truststore.location", leaf.Issuer)
	case isMisnamed:
		return fmt.Sprintf("has a certificate that is not for %s, but for %s: connect by such a name, or set tls.server_name or tls.verify_hostname",
			misnamed.Host, namesOf(leaf))
	case outOfDate(leaf) != "":
		return "has a certificate that " + outOfDate(leaf)
	default:
		return "has a certificate that cannot be trusted: " + err.Error()
	}
}

func namesOf(leaf *x509.Certificate) string {
	const most = 3
	names := append([]string(nil), leaf.DNSNames...)
	for _, ip := range leaf.IPAddresses {
		names = append(names, ip.String())
	}
	if len(names) == 0 {
		return "no subject alternative name at all"
	}
	return strings.Join(names[:min(len(names), most)], ", ")
}

func outOfDate(leaf *x509.Certificate) string {
	switch now := time.Now(); {
	case now.After(leaf.NotAfter):
		return "expired on " + leaf.NotAfter.UTC().Format(time.DateOnly)
	case now.Before(leaf.NotBefore):
		return "is not valid until " + leaf.NotBefore.UTC().Format(time.DateTime) + " UTC"
	}
	return ""
}

// certificateRefused reports whether the broker asked for a certificate, and then
// gave up without a word of Kafka. Under TLS 1.3 that shows only after the handshake.
func (s *socket) certificateRefused(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	alerted := ok && failure.Op == "remote error"
	return s.presented != nil && s.greeting.Load() == nil && (alerted || hungUp(err))
}

func clientCertificateCause(leaf *x509.Certificate) string {
	switch {
	case leaf == nil:
		return "requires a client certificate: give one as tls.cert_file or ssl.keystore.location"
	case outOfDate(leaf) != "":
		return fmt.Sprintf("refused the client certificate %q, which %s", leaf.Subject, outOfDate(leaf))
	}
	return fmt.Sprintf("refused the client certificate %q: it likely does not trust the issuer, %q", leaf.Subject, leaf.Issuer)
}
