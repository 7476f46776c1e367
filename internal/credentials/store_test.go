package credentials_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/credentials/credentialstest"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

const secret = "s3cr3t"

var must = testkit.Must

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), secret) {
		t.Errorf("got %v, want %q and no secret", err, phrase)
	}
}

// stores holds one identity, its issuer and an unrelated CA, in each format.
type stores struct {
	leaf, issuer, unrelated credentialstest.Pair
	pem, encryptedPEM       string
	pkcs12, jks             string
}

func newStores(t *testing.T) stores {
	s := stores{unrelated: credentialstest.NewAuthority(t, "unrelated")}
	s.issuer = credentialstest.NewAuthority(t, "root").Issue(t, "issuer", credentialstest.AsAuthority)
	s.leaf = s.issuer.Issue(t, "leaf")
	certificates := s.unrelated.CertificatePEM() + s.issuer.CertificatePEM() + s.leaf.CertificatePEM()
	s.pem = "Bag Attributes\n" + certificates + s.leaf.KeyPEM()

	encrypted, err := pkcs8.MarshalPrivateKey(s.leaf.Key, []byte(secret), &pkcs8.Opts{
		Cipher: pkcs8.AES256CBC, KDFOpts: pkcs8.PBKDF2Opts{SaltSize: 8, IterationCount: 16, HMACHash: pkcs8.DefaultOpts.KDFOpts.(pkcs8.PBKDF2Opts).HMACHash}})
	must(t, err)
	s.encryptedPEM = certificates + string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: encrypted}))

	p12, err := pkcs12.Modern2023.WithIterations(16).Encode(s.leaf.Key, s.leaf.Certificate, []*x509.Certificate{s.unrelated.Certificate, s.issuer.Certificate}, secret)
	must(t, err)
	s.pkcs12 = string(p12)

	entry := func(p credentialstest.Pair) keystore.Certificate {
		return keystore.Certificate{Type: "X509", Content: p.Certificate.Raw}
	}
	key, err := x509.MarshalPKCS8PrivateKey(s.leaf.Key)
	must(t, err)
	jks, out := keystore.New(), new(bytes.Buffer)
	must(t, jks.SetTrustedCertificateEntry("a", keystore.TrustedCertificateEntry{Certificate: entry(s.unrelated)}))
	must(t, jks.SetPrivateKeyEntry("b", keystore.PrivateKeyEntry{PrivateKey: key, CertificateChain: []keystore.Certificate{entry(s.leaf), entry(s.issuer)}}, []byte(secret)))
	must(t, jks.Store(out, []byte(secret)))
	s.jks = out.String()
	return s
}

// utf16LE encodes ASCII text, with no byte order mark.
func utf16LE(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }

func storeOf(t *testing.T, content, password string) *credentials.Store {
	return credentials.StoreFile(credentialstest.File(t, "store", content), credentials.Text(password))
}

func TestEveryFormatGivesTheSameIdentityAndRoots(t *testing.T) {
	s := newStores(t)
	for name, content := range map[string]string{
		"PEM": s.pem, "encrypted PEM": s.encryptedPEM, "PKCS#12": s.pkcs12, "JKS": s.jks,
		"PEM from Windows":  "\ufeff" + strings.ReplaceAll(s.pem, "\n", " \r\n"),
		"PEM on one line":   strings.ReplaceAll(s.pem, "\n", ""),
		"PEM after Latin-1": "friendlyName: caf\xe9\n" + s.pem,
		"PEM in UTF-16":     "\xff\xfe" + utf16LE(s.pem),
	} {
		store := storeOf(t, content, secret)
		config, err := (&credentials.TLS{CA: store, Certificate: store}).Config("")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := config.Certificates[0]
		if !s.leaf.Key.Equal(got.PrivateKey) || !cmp.Equal(got.Certificate, [][]byte{s.leaf.Certificate.Raw, s.issuer.Certificate.Raw}) {
			t.Errorf("%s: another key or chain", name)
		}
		if _, err := s.unrelated.Issue(t, "broker").Certificate.Verify(x509.VerifyOptions{Roots: config.RootCAs}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTrustNeedsNoPasswordWhereJavaNeedsNone(t *testing.T) {
	s := newStores(t)
	for _, content := range []string{s.jks, s.encryptedPEM, string(s.issuer.Certificate.Raw)} {
		roots, err := storeOf(t, content, "").Roots()
		must(t, err)
		_, err = s.leaf.Certificate.Verify(x509.VerifyOptions{Roots: roots})
		must(t, err)
	}
}

func TestABadStoreNamesTheCause(t *testing.T) {
	s := newStores(t)
	for _, c := range []struct{ content, password, want string }{
		{s.pkcs12, secret + "!", "its password is wrong"},
		{s.jks, secret + "!", "its password is wrong"},
		{s.jks, "", "password of its private key is wrong or missing"},
		{s.encryptedPEM, secret + "!", "password of its private key is wrong"},
		{s.encryptedPEM, "", "password of its private key is wrong or missing"},
		{s.jks[:100], secret, "damaged JKS"},
		{s.pkcs12[:100], secret, "openssl pkcs12"},
		{"\xce\xce\xce\xce", "", "keytool -importkeystore"},
		{s.leaf.CertificatePEM(), "", "holds no private key"},
		{s.issuer.CertificatePEM() + s.leaf.KeyPEM(), "", "belongs to the private key"},
		{s.pem + s.issuer.KeyPEM(), "", "several private keys"},
		{strings.Replace(s.pem, "MI", "?", 1), "", "damaged"},
		{secret, "", "not PEM, DER, PKCS#12 or JKS"},
		{utf16LE(s.pem), "", "If it is PEM, line 1 is not valid text: save the file as UTF-8"},
		{strings.Repeat(" ", 1<<20+1), "", "limit of 1 MiB"},
	} {
		wantError(t, credentials.Credentials{TLS: &credentials.TLS{Certificate: storeOf(t, c.content, c.password)}}.Check(), c.want)
	}
}
