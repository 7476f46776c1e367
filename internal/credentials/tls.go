package credentials

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
)

// TLS holds the trusted authorities and, for mutual TLS, the client certificate.
type TLS struct {
	CA *Store // nil means the system's roots

	Certificate *Store // nil presents none
	Key         *Store // nil if Certificate holds the key
	KeyPassword Secret // nil means the password of the key's store

	ServerName  string // expected in place of each broker's host name
	AnyHostname bool   // check the chain of a broker's certificate, but not its names
}

// Config returns the settings for one connection to host. It reads the stores
// each time, so a renewed certificate needs no restart.
func (t *TLS) Config(host string) (*tls.Config, error) {
	roots, err := t.CA.Roots()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: roots, ServerName: cmp.Or(t.ServerName, host)}
	if t.AnyHostname {
		// crypto/tls cannot skip only the host name, so the chain is verified here.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, roots) }
	}
	if t.Certificate != nil || t.Key != nil {
		identity, err := t.identity()
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{identity}
	}
	return config, nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: poolOf(chain[1:])})
	if err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

// Roots returns the store's certificates as authorities to trust. A nil store
// gives a nil pool, which means the system's.
func (s *Store) Roots() (*x509.CertPool, error) {
	if s == nil {
		return nil, nil
	}
	found, err := s.open()
	if err != nil {
		return nil, err
	}
	if len(found.certificates) == 0 {
		return nil, fmt.Errorf("%s holds no certificate", s.name)
	}
	return poolOf(found.certificates), nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, c := range certificates {
		pool.AddCert(c)
	}
	return pool
}

func (t *TLS) identity() (identity tls.Certificate, err error) {
	if t.Certificate == nil {
		return identity, errors.New("a private key is given without its certificate")
	}
	found, err := t.Certificate.open()
	if err != nil {
		return identity, err
	}
	keyStore := cmp.Or(t.Key, t.Certificate)
	key, err := keyStore.privateKey(t.KeyPassword)
	if err != nil {
		return identity, err
	}
	public, _ := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	leaf := slices.IndexFunc(found.certificates, func(c *x509.Certificate) bool { return public != nil && public.Equal(c.PublicKey) })
	if leaf < 0 {
		return identity, fmt.Errorf("no certificate in %s belongs to the private key in %s", t.Certificate.name, keyStore.name)
	}
	return tls.Certificate{PrivateKey: key, Leaf: found.certificates[leaf], Certificate: chainFrom(leaf, found.certificates)}, nil
}

// chainFrom returns all[at] followed by its issuers. A store may keep them in any
// order, among unrelated certificates.
func chainFrom(at int, all []*x509.Certificate) (chain [][]byte) {
	for rest := slices.Clone(all); at >= 0; {
		link := rest[at]
		chain = append(chain, link.Raw)
		rest = slices.DeleteFunc(rest, link.Equal)
		at = slices.IndexFunc(rest, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, link.RawIssuer) })
	}
	return chain
}
