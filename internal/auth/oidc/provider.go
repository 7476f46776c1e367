// Package oidc signs people in through an OpenID Connect provider, by the
// authorization code flow with PKCE.
package oidc

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/rackpulse/rackpulse/internal/auth"
)

const requestLimit = 10 * time.Second

// Attempt is the secret of one sign-in, which only the browser that began it
// keeps. It is the PKCE verifier, and the state and nonce are derived from it, so
// the server remembers nothing for a stranger.
type Attempt string

// NewAttempt returns a random attempt.
func NewAttempt() Attempt { return Attempt(oauth2.GenerateVerifier()) }

// State is what the provider hands back with its answer.
func (a Attempt) State() string { return a.derive("state") }

func (a Attempt) nonce() string { return a.derive("nonce") }

func (a Attempt) derive(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + " " + string(a)))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// Provider is first contacted when someone signs in, so one that is down stops
// nothing else. It is safe for concurrent use.
type Provider struct {
	settings *auth.OIDC
	callback string
	client   *http.Client
	known    atomic.Pointer[discovery]
}

// New returns a provider that sends browsers back to the URL callback.
func New(settings *auth.OIDC, callback string) *Provider {
	return &Provider{settings: settings, callback: callback, client: &http.Client{Timeout: requestLimit}}
}

// Begin returns where to send the browser.
func (p *Provider) Begin(ctx context.Context, a Attempt) (string, error) {
	d, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return d.oauth.AuthCodeURL(a.State(), gooidc.Nonce(a.nonce()), oauth2.S256ChallengeOption(string(a))), nil
}

// ErrDeclined means that the provider, or the person, said no.
var ErrDeclined = errors.New("the provider declined")

// Finish returns whom the provider vouches for, given the query that it sent the
// browser back with.
func (p *Provider) Finish(ctx context.Context, a Attempt, answer url.Values) (auth.Identity, error) {
	d, err := p.discover(ctx)
	switch issuer := answer.Get("iss"); {
	case err != nil:
		return auth.Identity{}, err
	case answer.Get("state") != a.State():
		return auth.Identity{}, errors.New("the answer belongs to another sign-in")
	case answer.Has("error"):
		return auth.Identity{}, fmt.Errorf("%w: %.100q %.300q", ErrDeclined, answer.Get("error"), answer.Get("error_description"))
	case (issuer != "" || d.namesItself) && issuer != p.settings.Issuer:
		return auth.Identity{}, fmt.Errorf("the answer names the issuer %.100q", issuer)
	}

	ctx = gooidc.ClientContext(ctx, p.client)
	tokens, err := d.oauth.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(string(a)))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // whose own text may echo our secret
		err = fmt.Errorf("%s %.100q %.300q", refusal.Response.Status, refusal.ErrorCode, refusal.ErrorDescription)
	}
	if err != nil {
		return auth.Identity{}, fmt.Errorf("redeeming the code: %w", err)
	}
	subject, said, err := d.verify(ctx, a, tokens)
	if err != nil {
		return auth.Identity{}, fmt.Errorf("the ID token: %w", err)
	}
	// Some providers keep the ID token thin, and tell the rest on request.
	if said.thin(p.settings.GroupsClaim) && d.UserInfoEndpoint() != "" {
		if said, err = d.addUserInfo(ctx, subject, said, tokens); err != nil {
			return auth.Identity{}, fmt.Errorf("the UserInfo endpoint: %.300s", err.Error())
		}
	}
	return said.identity(subject, p.settings.GroupsClaim), nil
}
