package saslauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/rackpulse/rackpulse/internal/credentials"
)

const (
	issuerTimeout = 10 * time.Second
	// defaultTokenLifetime applies to a token response without expires_in.
	defaultTokenLifetime = time.Minute
)

// tokenSource shares one access token among all of a cluster's connections.
type tokenSource struct {
	credentials.OAuth
	current  atomic.Pointer[accessToken]
	fetching singleflight.Group
}

// An accessToken is renewed after half of its lifetime, and discarded after 90%.
type accessToken struct {
	token              string
	renewAt, discardAt time.Time
}

// token blocks only when there is no usable token. A request to the issuer continues
// after ctx ends, so a slow issuer's token is ready for the next cycle.
func (t *tokenSource) token(ctx context.Context) (string, error) {
	if t.Token != nil {
		return t.Token.Read()
	}
	current, now := t.current.Load(), time.Now()
	if current != nil && now.Before(current.renewAt) {
		return current.token, nil
	}
	fetched := t.fetching.DoChan("", func() (any, error) { return nil, t.fetch(context.WithoutCancel(ctx)) })
	if current != nil && now.Before(current.discardAt) {
		return current.token, nil
	}
	select {
	case result := <-fetched:
		if result.Err != nil {
			return "", fmt.Errorf("the token endpoint %s gave no token: %w", t.endpoint(), result.Err)
		}
		return t.current.Load().token, nil
	case <-ctx.Done():
		return "", fmt.Errorf("the token endpoint %s has not answered yet", t.endpoint())
	}
}

func (t *tokenSource) fetch(ctx context.Context) error {
	secret, secretErr := t.ClientSecret.Read()
	roots, rootsErr := t.CA.Roots()
	if err := cmp.Or(secretErr, rootsErr); err != nil {
		return err
	}
	request := clientcredentials.Config{TokenURL: t.TokenURL, ClientID: t.ClientID, ClientSecret: secret, Scopes: t.Scopes}
	if t.Audience != "" {
		request.EndpointParams = url.Values{"audience": {t.Audience}}
	}
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true},
		// A redirect could carry the secret to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, client), issuerTimeout)
	defer cancel()

	asked := time.Now()
	token, err := request.Token(ctx)
	if err != nil {
		basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(t.ClientID) + ":" + url.QueryEscape(secret)))
		return errors.New(sanitize(issuerCause(err), secret, url.QueryEscape(secret), basic))
	}
	lifetime := defaultTokenLifetime
	if !token.Expiry.IsZero() {
		lifetime = token.Expiry.Sub(asked)
	}
	t.current.Store(&accessToken{token.AccessToken, asked.Add(lifetime / 2), asked.Add(lifetime / 10 * 9)})
	return nil
}

// issuerCause describes a failed token request. It omits the response body, which may
// hold a secret.
func issuerCause(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err.Error()
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return "its answer is not an OAuth token response"
	case refusal.ErrorCode == "invalid_client" || refusal.Response.StatusCode == http.StatusUnauthorized:
		return "the client id or secret is wrong"
	}
	return fmt.Sprintf("it answered %s %s %s", refusal.Response.Status, refusal.ErrorCode, refusal.ErrorDescription)
}

// endpoint is the token URL without its query, which may hold a key.
func (t *tokenSource) endpoint() string {
	u, err := url.Parse(t.TokenURL)
	if err != nil {
		return "at an invalid URL"
	}
	return u.Host + u.Path
}
