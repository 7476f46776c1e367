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

const requestTimeout = 10 * time.Second

// Attempt is the secret of one sign-in, kept only by the browser that began it. It is
// the PKCE verifier, and the state and nonce are derived from it, so the server stores
// nothing for an unauthenticated user.
type Attempt string

// NewAttempt returns a random attempt.
func NewAttempt() Attempt { return Attempt(oauth2.GenerateVerifier()) }

// State is the OAuth state parameter, which the provider sends back.
func (a Attempt) State() string { return a.derive("state") }

func (a Attempt) nonce() string { return a.derive("nonce") }

func (a Attempt) derive(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + " " + string(a)))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// Provider is an OIDC client. It first contacts the provider when someone signs in, so
// an outage there affects nothing else. It is safe for concurrent use.
type Provider struct {
	settings *auth.OIDC
	callback string
	client   *http.Client
	cached   atomic.Pointer[discovery]
}

// New returns a provider that sends browsers back to the URL callback.
func New(settings *auth.OIDC, callback string) *Provider {
	return &Provider{settings: settings, callback: callback, client: &http.Client{Timeout: requestTimeout}}
}

// Begin returns where to send the browser.
func (p *Provider) Begin(ctx context.Context, a Attempt) (string, error) {
	d, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return d.oauth.AuthCodeURL(a.State(), gooidc.Nonce(a.nonce()), oauth2.S256ChallengeOption(string(a))), nil
}

// ErrDeclined means that the provider or the user refused the sign-in.
var ErrDeclined = errors.New("the provider declined")

// Finish returns the authenticated user, given the query of the provider's redirect.
func (p *Provider) Finish(ctx context.Context, a Attempt, query url.Values) (auth.Identity, error) {
	d, err := p.discover(ctx)
	switch issuer := query.Get("iss"); {
	case err != nil:
		return auth.Identity{}, err
	case query.Get("state") != a.State():
		return auth.Identity{}, errors.New("the answer belongs to another sign-in")
	case query.Has("error"):
		return auth.Identity{}, fmt.Errorf("%w: %.100q %.300q", ErrDeclined, query.Get("error"), query.Get("error_description"))
	case (issuer != "" || d.sendsIssuer) && issuer != p.settings.Issuer:
		return auth.Identity{}, fmt.Errorf("the answer names the issuer %.100q", issuer)
	}

	ctx = gooidc.ClientContext(ctx, p.client)
	tokens, err := d.oauth.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(string(a)))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its text may quote the client secret
		err = fmt.Errorf("%s %.100q %.300q", refusal.Response.Status, refusal.ErrorCode, refusal.ErrorDescription)
	}
	if err != nil {
		return auth.Identity{}, fmt.Errorf("redeeming the code: %w", err)
	}
	subject, fields, err := d.verify(ctx, a, tokens)
	if err != nil {
		return auth.Identity{}, fmt.Errorf("the ID token: %w", err)
	}
	// Some providers leave claims out of the ID token, and serve them from UserInfo.
	if fields.incomplete(p.settings.GroupsClaim) && d.UserInfoEndpoint() != "" {
		fields, err = d.addUserInfo(ctx, subject, fields, tokens)
		if err != nil {
			return auth.Identity{}, fmt.Errorf("the UserInfo endpoint: %.300s", err.Error())
		}
	}
	return fields.identity(subject, p.settings.GroupsClaim), nil
}
