package push

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// Access says who may push. Its zero value lets nobody.
type Access struct {
	Token string
	// Local lets anyone but a web page push, if there is no token.
	Local bool
}

const tokenSettings = "ingest.token_file or RACKPULSE_INGEST_TOKEN"

func (a Access) check(r *http.Request) error {
	switch {
	case a.Token != "":
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || !sameSecret(strings.TrimSpace(token), a.Token) {
			return refuse(http.StatusUnauthorized, `the token is missing or wrong: send "Authorization: Bearer" with the one in %s`, tokenSettings)
		}
	case !a.Local:
		return refuse(http.StatusForbidden, "Rackpulse listens beyond loopback, so pushes need a token: set %s", tokenSettings)
	// A browser names its page on every POST. Even a page that seems to be ours is
	// refused, since any site can point its own name at loopback.
	case r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "":
		return refuse(http.StatusForbidden, "a web page may not push without a token: set %s", tokenSettings)
	}
	return nil
}

// sameSecret compares digests, so that not even the length shows in its timing.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
