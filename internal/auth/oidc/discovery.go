package oidc

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// discovery is the provider's metadata, and the OAuth settings derived from it.
type discovery struct {
	*gooidc.Provider
	oauth       oauth2.Config
	sendsIssuer bool // every authorization response has "iss" (RFC 9207)
}

func (p *Provider) discover(ctx context.Context) (*discovery, error) {
	if d := p.cached.Load(); d != nil {
		return d, nil
	}
	found, err := gooidc.NewProvider(gooidc.ClientContext(ctx, p.client), p.settings.Issuer)
	var metadata struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
		Keys        string   `json:"jwks_uri"`
		SendsIssuer bool     `json:"authorization_response_iss_parameter_supported"`
	}
	if err == nil {
		err = found.Claims(&metadata)
	}
	if err == nil {
		err = refusePlainHTTP(p.settings.Issuer, found.Endpoint().AuthURL, found.Endpoint().TokenURL, found.UserInfoEndpoint(), metadata.Keys)
	}
	if err != nil {
		return nil, fmt.Errorf("discovery at %s: %.300s", p.settings.Issuer, err.Error()) // it may quote a whole page
	}

	d := &discovery{Provider: found, sendsIssuer: metadata.SendsIssuer, oauth: oauth2.Config{
		ClientID: p.settings.ClientID, ClientSecret: string(p.settings.ClientSecret),
		Endpoint: found.Endpoint(), RedirectURL: p.callback, Scopes: scopes(p.settings.Scopes, metadata.Scopes),
	}}
	// By default the library tries both styles, but a code can be used only once.
	d.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if d.oauth.ClientSecret == "" || len(metadata.AuthMethods) > 0 && !slices.Contains(metadata.AuthMethods, "client_secret_basic") {
		d.oauth.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	p.cached.Store(d)
	return d, nil
}

// refusePlainHTTP requires https endpoints, as OpenID Connect Discovery 3 does, since
// they carry secrets and keys. An issuer on loopback may use http on its own host.
func refusePlainHTTP(issuer string, endpoints ...string) error {
	issuerURL, err := url.Parse(issuer)
	if err != nil {
		return err
	}
	for _, endpoint := range endpoints {
		if u, err := url.Parse(endpoint); err == nil && u.Scheme == "http" && (issuerURL.Scheme != "http" || u.Hostname() != issuerURL.Hostname()) {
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
