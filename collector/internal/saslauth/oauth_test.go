package saslauth

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/credentials/credentialstest"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

const secret = "s3cr3t/+"

var must = testkit.Must

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "s3cr3t") {
		t.Errorf("got %v, want %q and no secret", err, phrase)
	}
}

func newTokenSource(t *testing.T, issuer http.HandlerFunc) *tokenSource {
	server := httptest.NewServer(issuer)
	t.Cleanup(server.Close)
	return &tokenSource{OAuth: credentials.OAuth{TokenURL: server.URL + "?key=s3cr3t", ClientID: "id", ClientSecret: credentials.Text(secret)}}
}

func TestATokenIsSharedThenRenewedBeforeItExpires(t *testing.T) {
	ca := credentialstest.NewAuthority(t, "CA")
	issuer := credentialstest.NewIssuer(t, ca, secret, time.Hour)
	source := &tokenSource{OAuth: credentials.OAuth{TokenURL: issuer.URL, ClientID: "id", ClientSecret: credentials.Text(secret),
		CA: credentials.StoreFile(credentialstest.File(t, "ca", ca.CertificatePEM()), nil)}}
	after := func(passed time.Duration) string {
		if current := source.current.Load(); current != nil {
			source.current.Store(&accessToken{current.token, current.renewAt.Add(-passed), current.discardAt.Add(-passed)})
		}
		token, err := source.token(t.Context())
		must(t, err)
		<-source.fetching.DoChan("", func() (any, error) { return nil, nil }) // waits for a fetch in progress
		return token
	}
	for _, step := range []struct {
		passed        time.Duration
		token, issued int
	}{{0, 0, 1}, {20 * time.Minute, 0, 1}, {20 * time.Minute, 0, 2}, {0, 1, 2}, {59 * time.Minute, 2, 3}} {
		token := after(step.passed)
		if issued := issuer.Issued(); len(issued) != step.issued || token != issued[step.token] {
			t.Fatalf("%+v: another token, or %d issued", step, len(issued))
		}
	}
}

func TestASlowIssuerServesTheNextCycle(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	answer := make(chan string, 2)
	source := newTokenSource(t, func(w http.ResponseWriter, _ *http.Request) {
		giveUp()
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q}`, <-answer)
	})
	_, err := source.token(ctx)
	wantError(t, err, "has not answered yet")
	answer <- "first"
	answer <- "second"
	if token, err := source.token(t.Context()); token != "first" {
		t.Errorf("got %q, %v", token, err)
	}
}

func TestAnIssuersRefusalNamesTheCauseAndNoSecret(t *testing.T) {
	refuse := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for want, issuer := range map[string]http.HandlerFunc{
		"the client id or secret is wrong":      refuse(http.StatusUnauthorized, secret),
		"invalid_scope not for [secret]":        refuse(http.StatusBadRequest, `{"error":"invalid_scope","error_description":"not for `+secret+`"}`),
		"it answered 500":                       refuse(http.StatusInternalServerError, "<p>s3cr3t"),
		"it answered 307":                       refuse(http.StatusTemporaryRedirect, ""),
		"answer is not an OAuth token response": refuse(http.StatusOK, "s3cr3t"),
		"gave no token":                         func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		_, err := newTokenSource(t, issuer).token(t.Context())
		wantError(t, err, want)
	}
}
