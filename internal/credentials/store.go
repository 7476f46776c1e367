package credentials

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/rackpulse/rackpulse/internal/textfile"
)

// Store holds certificates, a private key or both, as PEM, DER, PKCS#12 or JKS.
// The format is detected from the content.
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

// contents are what a store holds. The key is decrypted only when it is needed, so
// that the file can serve as a trust store without the key's password.
type contents struct {
	certificates []*x509.Certificate
	decryptKey   func(password string) (crypto.PrivateKey, error) // nil without a key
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

func (s *Store) open() (found contents, err error) {
	data, err := s.read()
	if err != nil {
		return found, err
	}
	password, err := s.password.Read()
	if err != nil {
		return found, err
	}
	text, notText := textfile.Decode(data)
	switch {
	case bytes.HasPrefix(data, []byte(jksMagic)):
		found, err = openJKS(data, password)
	case bytes.HasPrefix(data, []byte(jceksMagic)):
		err = fmt.Errorf("JCEKS is not read. Convert it with: keytool -importkeystore -srcstoretype JCEKS -srckeystore %q -deststoretype PKCS12 -destkeystore rackpulse.p12", s.name)
	case strings.Contains(text, "-----BEGIN "): // PEM allows any bytes between its blocks
		found, err = openPEM(text)
	case bytes.HasPrefix(data, []byte(derSequence)):
		found.certificates, err = x509.ParseCertificates(data)
		if err != nil {
			found, err = s.openPKCS12(data, password)
		}
	case notText != nil:
		err = fmt.Errorf("it is not DER, PKCS#12 or JKS. If it is PEM, %w", notText)
	default:
		err = errors.New("it is not PEM, DER, PKCS#12 or JKS")
	}
	if err != nil {
		return found, fmt.Errorf("%s: %w", s.name, err)
	}
	return found, nil
}

func (s *Store) privateKey(keyPassword Secret) (crypto.Signer, error) {
	found, err := s.open()
	if err != nil {
		return nil, err
	}
	if found.decryptKey == nil {
		return nil, fmt.Errorf("%s holds no private key", s.name)
	}
	if keyPassword == nil {
		keyPassword = s.password
	}
	password, err := keyPassword.Read()
	if err != nil {
		return nil, err
	}
	key, err := found.decryptKey(password)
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

func openJKS(data []byte, password string) (found contents, err error) {
	store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	// The password protects only a checksum, which Java also skips if there is no password.
	switch err := store.Load(bytes.NewReader(data), []byte(password)); {
	case err == nil:
	case err.Error() != "got invalid digest":
		return found, errors.New("it is a damaged JKS file")
	case password != "":
		return found, errStorePassword
	}
	for _, alias := range store.Aliases() {
		chain, err := store.GetPrivateKeyEntryCertificateChain(alias)
		if err == nil {
			found.addKey(func(password string) (crypto.PrivateKey, error) {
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
			found.addCertificate(c.Content)
		}
	}
	return found, nil
}

// addCertificate skips a certificate that Go cannot parse. Root bundles contain a few.
func (c *contents) addCertificate(der []byte) {
	if parsed, err := x509.ParseCertificate(der); err == nil {
		c.certificates = append(c.certificates, parsed)
	}
}

func (c *contents) addKey(decrypt func(password string) (crypto.PrivateKey, error)) {
	if c.decryptKey != nil {
		decrypt = func(string) (crypto.PrivateKey, error) { return nil, errManyKeys }
	}
	c.decryptKey = decrypt
}

// pemBlock accepts more than encoding/pem, because a properties file joins a block's
// lines into one.
var pemBlock = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)

func openPEM(text string) (found contents, err error) {
	for _, block := range pemBlock.FindAllStringSubmatch(text, -1) {
		label, body := block[1], block[2]
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(body), ""))
		switch {
		case strings.Contains(body, "DEK-Info:"):
			return found, errors.New("its key is encrypted in OpenSSL's old form. Convert it with: openssl pkcs8 -topk8 -in OLD -out NEW")
		case err != nil:
			return found, errors.New("one of its PEM blocks is damaged")
		case label == "CERTIFICATE":
			found.addCertificate(der)
		case strings.HasSuffix(label, "PRIVATE KEY"):
			found.addKey(func(password string) (crypto.PrivateKey, error) { return parseKey(label, der, password) })
		}
	}
	return found, nil
}

func parseKey(label string, der []byte, password string) (crypto.PrivateKey, error) {
	switch label {
	case "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(der)
	case "ENCRYPTED PRIVATE KEY":
		return decryptKey(der, password)
	default:
		return x509.ParsePKCS8PrivateKey(der)
	}
}

func decryptKey(der []byte, password string) (crypto.PrivateKey, error) {
	key, _, err := pkcs8.ParsePrivateKey(der, []byte(password))
	switch {
	case err == nil:
		return key, nil
	case password == "" || strings.Contains(err.Error(), "incorrect password"):
		return nil, errKeyPassword
	}
	return nil, errors.New("its key is encrypted by a scheme that is not read. Convert it with: openssl pkcs8 -topk8 -v2 aes256 -in OLD -out NEW")
}
