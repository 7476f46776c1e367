package oidc

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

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
		Keys        string   `json:"jwks_uri"`
		NamesItself bool     `json:"authorization_response_iss_parameter_supported"`
	}
	if err == nil {
		err = found.Claims(&offers)
	}
	if err == nil {
		err = refusePlainHTTP(p.settings.Issuer, found.Endpoint().AuthURL, found.Endpoint().TokenURL, found.UserInfoEndpoint(), offers.Keys)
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

// refusePlainHTTP holds endpoints to https, as Discovery 3 does: secrets go to them,
// and keys come from them. An issuer on loopback may use http on its own host.
func refusePlainHTTP(issuer string, endpoints ...string) error {
	home, err := url.Parse(issuer)
	if err != nil {
		return err
	}
	for _, endpoint := range endpoints {
		if u, err := url.Parse(endpoint); err == nil && u.Scheme == "http" && (home.Scheme != "http" || u.Hostname() != home.Hostname()) {
			return fmt.Errorf("its endpoint %s is not https", endpoint)
		}
	}
	return nil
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
