package credentials

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/rackpulse/rackpulse/internal/textfile"
)

// Store holds certificates, a private key or both, as PEM, DER, PKCS#12 or JKS.
// Its content tells the format.
type Store struct {
	name     string
	read     func() ([]byte, error)
	password Secret
}

// StoreFile returns the store in a file, or nil if path is empty.
func StoreFile(path string, password Secret) *Store {
	if path == "" {
		return nil
	}
	return &Store{path, func() ([]byte, error) { return textfile.ReadBytes(path) }, password}
}

// contents are what a store holds. The key stays locked until it is needed, so
// that one file can also serve as a trust store.
type contents struct {
	certificates []*x509.Certificate
	unlock       func(password string) (crypto.PrivateKey, error) // nil without a key
}

var (
	errStorePassword = errors.New("its password is wrong or missing")
	errKeyPassword   = errors.New("the password of its private key is wrong or missing")
	errManyKeys      = errors.New("it holds several private keys, and must hold only Rackpulse's")
)

const (
	jksMagic    = "\xfe\xed\xfe\xed"
	jceksMagic  = "\xce\xce\xce\xce"
	derSequence = "\x30"
)

func (s *Store) open() (held contents, err error) {
	data, err := s.read()
	if err != nil {
		return held, err
	}
	password, err := s.password.Read()
	if err != nil {
		return held, err
	}
	text, notText := textfile.Decode(data)
	switch {
	case bytes.HasPrefix(data, []byte(jksMagic)):
		held, err = openJKS(data, password)
	case bytes.HasPrefix(data, []byte(jceksMagic)):
		err = fmt.Errorf("JCEKS is not read. Convert it with: keytool -importkeystore -srcstoretype JCEKS -srckeystore %q -deststoretype PKCS12 -destkeystore rackpulse.p12", s.name)
	case strings.Contains(text, "-----BEGIN "): // PEM allows any bytes between its blocks
		held, err = openPEM(text)
	case bytes.HasPrefix(data, []byte(derSequence)):
		if held.certificates, err = x509.ParseCertificates(data); err != nil {
			held, err = s.openPKCS12(data, password)
		}
	case notText != nil:
		err = fmt.Errorf("it is not DER, PKCS#12 or JKS. If it is PEM, %w", notText)
	default:
		err = errors.New("it is not PEM, DER, PKCS#12 or JKS")
	}
	if err != nil {
		return held, fmt.Errorf("%s: %w", s.name, err)
	}
	return held, nil
}

func (s *Store) privateKey(keyPassword Secret) (crypto.Signer, error) {
	held, err := s.open()
	if err != nil {
		return nil, err
	}
	if held.unlock == nil {
		return nil, fmt.Errorf("%s holds no private key", s.name)
	}
	if keyPassword == nil {
		keyPassword = s.password
	}
	password, err := keyPassword.Read()
	if err != nil {
		return nil, err
	}
	key, err := held.unlock(password)
	if signer, ok := key.(crypto.Signer); ok && err == nil {
		return signer, nil
	}
	return nil, fmt.Errorf("%s: %w", s.name, cmp.Or(err, errors.New("its private key is not RSA, ECDSA or Ed25519")))
}

func (s *Store) openPKCS12(data []byte, password string) (contents, error) {
	if trusted, err := pkcs12.DecodeTrustStore(data, password); err == nil {
		return contents{certificates: trusted}, nil
	}
	key, first, rest, err := pkcs12.DecodeChain(data, password)
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return contents{}, errStorePassword
	case err != nil:
		return contents{}, fmt.Errorf("%w. If it is PKCS#12, convert it with: openssl pkcs12 -legacy -noenc -in %q -out rackpulse.pem", err, s.name)
	}
	return contents{append(rest, first), func(string) (crypto.PrivateKey, error) { return key, nil }}, nil
}

func openJKS(data []byte, password string) (held contents, err error) {
	store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	// The password guards only a checksum, which Java too skips when given none.
	switch err := store.Load(bytes.NewReader(data), []byte(password)); {
	case err == nil:
	case err.Error() != "got invalid digest":
		return held, errors.New("it is a damaged JKS file")
	case password != "":
		return held, errStorePassword
	}
	for _, alias := range store.Aliases() {
		chain, err := store.GetPrivateKeyEntryCertificateChain(alias)
		if err == nil {
			held.addKey(func(password string) (crypto.PrivateKey, error) {
				entry, err := store.GetPrivateKeyEntry(alias, []byte(password))
				if err != nil {
					return nil, errKeyPassword
				}
				return x509.ParsePKCS8PrivateKey(entry.PrivateKey)
			})
		} else if trusted, err := store.GetTrustedCertificateEntry(alias); err == nil {
			chain = []keystore.Certificate{trusted.Certificate}
		}
		for _, c := range chain {
			held.addCertificate(c.Content)
		}
	}
	return held, nil
}

// addCertificate skips one that Go cannot parse, as bundles of roots have a few.
func (c *contents) addCertificate(der []byte) {
	if parsed, err := x509.ParseCertificate(der); err == nil {
		c.certificates = append(c.certificates, parsed)
	}
}

func (c *contents) addKey(unlock func(password string) (crypto.PrivateKey, error)) {
	if c.unlock != nil {
		unlock = func(string) (crypto.PrivateKey, error) { return nil, errManyKeys }
	}
	c.unlock = unlock
}
