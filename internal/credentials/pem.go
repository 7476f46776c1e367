package credentials

import (
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"

	"github.com/youmark/pkcs8"
)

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
