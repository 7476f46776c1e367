package signin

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
	// unstatedLife is assumed of a token that comes with no expires_in.
	unstatedLife = time.Minute
)

// tokens shares one access token among all of a cluster's connections.
type tokens struct {
	credentials.OAuth
	held     atomic.Pointer[grant]
	fetching singleflight.Group
}

// grant is a token. It is renewed from half of its life, and used for nine tenths.
type grant struct {
	token           string
	renewAt, stopAt time.Time
}

// token waits for the issuer only when it holds nothing usable. A fetch outlives
// ctx, so an issuer that is slower than one cycle still serves the next.
func (t *tokens) token(ctx context.Context) (string, error) {
	if t.Token != nil {
		return t.Token.Read()
	}
	held, now := t.held.Load(), time.Now()
	if held != nil && now.Before(held.renewAt) {
		return held.token, nil
	}
	fetched := t.fetching.DoChan("", func() (any, error) { return nil, t.fetch(context.WithoutCancel(ctx)) })
	if held != nil && now.Before(held.stopAt) {
		return held.token, nil
	}
	select {
	case result := <-fetched:
		if result.Err != nil {
			return "", fmt.Errorf("the token endpoint %s gave no token: %w", t.endpoint(), result.Err)
		}
		return t.held.Load().token, nil
	case <-ctx.Done():
		return "", fmt.Errorf("the token endpoint %s has not answered yet", t.endpoint())
	}
}

func (t *tokens) fetch(ctx context.Context) error {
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
		return errors.New(quote(issuerCause(err), secret, url.QueryEscape(secret), basic))
	}
	life := unstatedLife
	if !token.Expiry.IsZero() {
		life = token.Expiry.Sub(asked)
	}
	t.held.Store(&grant{token.AccessToken, asked.Add(life / 2), asked.Add(life / 10 * 9)})
	return nil
}

// issuerCause leaves out the body of an answer, which may hold anything.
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
func (t *tokens) endpoint() string {
	u, err := url.Parse(t.TokenURL)
	if err != nil {
		return "at an invalid URL"
	}
	return u.Host + u.Path
}
