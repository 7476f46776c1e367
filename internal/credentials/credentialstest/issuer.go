package credentialstest

import (
	"crypto/ecdsa"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// Issuer grants signed JWTs over HTTPS to any client that knows its secret. A
// token's subject is the client's id, and its audience the scope asked for.
type Issuer struct {
	URL string

	secret string
	life   time.Duration
	key    *ecdsa.PrivateKey

	mu     sync.Mutex
	issued []string
}

// NewIssuer serves with a certificate signed by ca until the test ends.
func NewIssuer(t testing.TB, ca Pair, secret string, life time.Duration) *Issuer {
	pair := ca.Issue(t, "issuer")
	issuer := &Issuer{secret: secret, life: life, key: pair.Key}
	server := httptest.NewUnstartedServer(http.HandlerFunc(issuer.grant))
	server.TLS = pair.Server()
	issuer.URL = "https://" + server.Listener.Addr().String() + "/token"
	server.StartTLS()
	t.Cleanup(server.Close)
	return issuer
}

var encode = base64.RawURLEncoding.EncodeToString

func (i *Issuer) grant(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	id, escaped, _ := r.BasicAuth()
	if secret, _ := url.QueryUnescape(escaped); secret != i.secret || r.FormValue("grant_type") != "client_credentials" {
		http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
		return
	}
	now := time.Now()
	claims := fmt.Sprintf(`{"iss":%q,"sub":%q,"aud":%q,"iat":%d,"exp":%d}`, i.URL, id, r.FormValue("scope"), now.Unix(), now.Add(i.life).Unix()+1)
	token := oidctest.SignIDToken(i.key, "only", "ES256", claims)

	i.mu.Lock()
	defer i.mu.Unlock()
	i.issued = append(i.issued, token)
	fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%d}`, token, int(i.life.Seconds()))
}

// Issued returns every token granted so far.
func (i *Issuer) Issued() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.issued)
}

// JWKS returns the key set that verifies the tokens.
func (i *Issuer) JWKS() string {
	point, _ := i.key.PublicKey.Bytes() // a byte for the form, then x and y
	return fmt.Sprintf(`{"keys":[{"kty":"EC","crv":"P-256","alg":"ES256","use":"sig","kid":"only","x":%q,"y":%q}]}`, encode(point[1:33]), encode(point[33:]))
}
