package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// TokenRole returns the role of the request's bearer token, or Nobody.
func (s Settings) TokenRole(r *http.Request) Role {
	switch {
	case s.hasBearerToken(r, Operate):
		return Operator
	case s.hasBearerToken(r, Read):
		return Viewer
	}
	return Nobody
}

func (s Settings) hasBearerToken(r *http.Request, scope Scope) bool {
	scheme, offered, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && slices.ContainsFunc(s.Tokens, func(t Token) bool {
		return t.Scope == scope && sameSecret(strings.TrimSpace(offered), string(t.Secret))
	})
}

// sameSecret compares digests, so that its timing does not reveal the secret's length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

const addIngestToken = `set RACKPULSE_INGEST_TOKEN, or add one with the scope ingest under "tokens"`

// PushCheck returns a function that fails for a request that may not push client metrics.
// local means that only this host can connect, in which case a token may be optional.
func (s Settings) PushCheck(local bool) func(*http.Request) error {
	return func(r *http.Request) error {
		switch {
		case s.hasBearerToken(r, Ingest):
			return nil
		case s.Token(Ingest) != "":
			return errors.New(`the token is missing or wrong: send "Authorization: Bearer" with one whose scope is ingest`)
		case !local || s.Required():
			return errors.New("pushes need a token once Rackpulse has a sign-in or serves other hosts: " + addIngestToken)
		// Browsers send these headers on every POST. Even our own origin is refused, since
		// any site can point its own name at loopback.
		case r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "":
			return errors.New("a web page may not push without a token: " + addIngestToken)
		}
		return nil
	}
}
