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
	"slices"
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

// discovery is what the provider says of itself.
type discovery struct {
	*gooidc.Provider
	oauth       oauth2.Config
	namesItself bool // in every answer, by RFC 9207
}

func (p *Provider) discover(ctx context.Context) (*discovery, error) {
	if d := p.known.Load(); d != nil {
		return d, nil
	}
	found, err := gooidc.NewProvider(gooidc.ClientContext(ctx, p.client), p.settings.Issuer)
	var offers struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
		NamesItself bool     `json:"authorization_response_iss_parameter_supported"`
	}
	if err == nil {
		err = found.Claims(&offers)
	}
	if err != nil {
		return nil, fmt.Errorf("discovery at %s: %.300s", p.settings.Issuer, err.Error()) // it may quote a whole page
	}

	d := &discovery{Provider: found, namesItself: offers.NamesItself, oauth: oauth2.Config{
		ClientID: p.settings.ClientID, ClientSecret: string(p.settings.ClientSecret),
		Endpoint: found.Endpoint(), RedirectURL: p.callback, Scopes: scopes(p.settings.Scopes, offers.Scopes),
	}}
	// Left to itself, the library would try both ways, and a code is good only once.
	d.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if d.oauth.ClientSecret == "" || len(offers.AuthMethods) > 0 && !slices.Contains(offers.AuthMethods, "client_secret_basic") {
		d.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	p.known.Store(d)
	return d, nil
}

// scopes asks for groups only where that scope is offered: some providers need
// it, and others refuse a scope that they do not know.
func scopes(chosen, offered []string) []string {
	if chosen == nil {
		chosen = []string{"profile", "email"}
		if slices.Contains(offered, "groups") {
			chosen = append(chosen, "groups")
		}
	}
	if slices.Contains(chosen, gooidc.ScopeOpenID) {
		return chosen
	}
	return append([]string{gooidc.ScopeOpenID}, chosen...)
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
