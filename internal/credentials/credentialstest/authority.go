// Package credentialstest gives tests a certificate authority and an OAuth issuer
// of their own.
package credentialstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/testkit"
)

// Pair is a certificate with its key.
type Pair struct {
	Certificate *x509.Certificate
	Key         *ecdsa.PrivateKey
}

// NewAuthority returns a self-signed CA.
func NewAuthority(t testing.TB, name string) Pair {
	return Pair{}.Issue(t, name, AsAuthority)
}

// AsAuthority lets a certificate issue others.
func AsAuthority(c *x509.Certificate) {
	c.IsCA, c.BasicConstraintsValid, c.KeyUsage = true, true, x509.KeyUsageCertSign
}

// Issue signs a certificate for 127.0.0.1, after any changes.
func (p Pair) Issue(t testing.TB, name string, changes ...func(*x509.Certificate)) Pair {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: []string{"Lab"}},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	for _, change := range changes {
		change(template)
	}
	if p.Key == nil {
		p = Pair{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, p.Certificate, key.Public(), p.Key)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	return Pair{certificate, key}
}

// CertificatePEM returns the certificate as text.
func (p Pair) CertificatePEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate.Raw}))
}

// KeyPEM returns the key as unencrypted PKCS#8.
func (p Pair) KeyPEM() string {
	der, _ := x509.MarshalPKCS8PrivateKey(p.Key) // cannot fail for P-256
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// Server returns the settings of a server that presents the pair.
func (p Pair) Server() *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{p.Certificate.Raw}, PrivateKey: p.Key}}}
}

// File writes content to a new file, and returns its path.
func File[Content string | []byte](t testing.TB, name string, content Content) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

var must = testkit.Must
