package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
)

// startTLS adds TLS below the socket, so that the socket counts only Kafka's traffic.
func (s *socket) startTLS(ctx context.Context, config *tls.Config) error {
	// By default Go sends no certificate unless the broker lists its issuer.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		s.clientCert = new(tls.Certificate)
		if len(config.Certificates) > 0 {
			s.clientCert = &config.Certificates[0]
		}
		return s.clientCert, nil
	}
	conn := tls.Client(s.Conn, config)
	s.Conn = noCloseNotifyConn{conn}
	return conn.HandshakeContext(ctx)
}

// noCloseNotifyConn closes without sending close_notify, because that write can block
// for seconds on a hung broker.
type noCloseNotifyConn struct{ *tls.Conn }

func (c noCloseNotifyConn) Close() error { return c.NetConn().Close() }

// tlsCause is told whether these settings have worked before.
func tlsCause(err error, s *socket, proven bool) string {
	if rejected, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return brokerCertificateCause(rejected.UnverifiedCertificates[0], rejected.Err)
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case s.certificateRefused(err):
		return clientCertificateCause(s.clientCert.Leaf)
	case notTLS:
		return "does not speak TLS: the listener is plaintext, or is not Kafka"
	case closedByPeer(err) && proven:
		return brokerGone
	case closedByPeer(err):
		return "closed the connection when offered TLS: the listener is likely plaintext, or is a proxy whose broker is down"
	case timedOut(err) && proven:
		return "timed out in the TLS handshake: it is hung"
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
		return fmt.Sprintf("has a certificate that is not for %s, but for %s: connect by a name in the certificate, or set tls.server_name or tls.verify_hostname",
			misnamed.Host, namesOf(leaf))
	case validityProblem(leaf) != "":
		return "has a certificate that " + validityProblem(leaf)
	default:
		return "has a certificate that cannot be trusted: " + err.Error()
	}
}

func namesOf(leaf *x509.Certificate) string {
	const most = 3
	names := slices.Clone(leaf.DNSNames)
	for _, ip := range leaf.IPAddresses {
		names = append(names, ip.String())
	}
	if len(names) == 0 {
		return "no subject alternative name at all"
	}
	return strings.Join(names[:min(len(names), most)], ", ")
}

func validityProblem(leaf *x509.Certificate) string {
	switch now := time.Now(); {
	case now.After(leaf.NotAfter):
		return "expired on " + leaf.NotAfter.UTC().Format(time.DateOnly)
	case now.Before(leaf.NotBefore):
		return "is not valid until " + leaf.NotBefore.UTC().Format(time.DateTime) + " UTC"
	}
	return ""
}

// certificateRefused reports whether the broker requested a client certificate and
// then ended the connection without sending any data. With TLS 1.3 that happens only
// after the handshake.
func (s *socket) certificateRefused(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	alerted := ok && failure.Op == "remote error"
	return s.clientCert != nil && s.firstBytes.Load() == nil && (alerted || closedByPeer(err))
}

func clientCertificateCause(leaf *x509.Certificate) string {
	switch {
	case leaf == nil:
		return "requires a client certificate: give one as tls.cert_file or ssl.keystore.location"
	case validityProblem(leaf) != "":
		return fmt.Sprintf("refused the client certificate %q, which %s", leaf.Subject, validityProblem(leaf))
	}
	return fmt.Sprintf("refused the client certificate %q: it likely does not trust the issuer, %q", leaf.Subject, leaf.Issuer)
}
