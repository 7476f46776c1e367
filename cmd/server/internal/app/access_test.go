package app_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/rackpulse/rackpulse/cmd/server/internal/app"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/auth/oidc/oidctest"
	"github.com/rackpulse/rackpulse/internal/config"
)

func TestServingOtherHostsNeedsASignIn(t *testing.T) {
	t.Parallel()
	cfg := testConfig(t, startKafka(t).addr)
	cfg.Listen, cfg.Access.Tokens = ":0", []auth.Token{{Scope: auth.Ingest, Secret: "token"}}
	if _, err := app.Start(t.Context(), cfg, app.Options{}); !strings.Contains(fmt.Sprint(err), "--allow-anonymous") {
		t.Fatalf("started with %v", err)
	}
	if _, err := os.Stat(cfg.DB); err == nil {
		t.Error("a refused start left a database")
	}
	cfg.Access.Tokens[0].Scope = auth.Read
	if status := start(t, cfg).status("/metrics"); status != http.StatusUnauthorized {
		t.Errorf("with a read token set, a request without it got %d", status)
	}
}

func TestLoopbackAnswersOnlyToItsOwnNames(t *testing.T) {
	t.Parallel()
	cfg := testConfig(t, startKafka(t).addr)
	cfg.PublicURL, cfg.Access.Hosts = "https://public.test", []string{"listed.test"}
	s := start(t, cfg)
	for host, want := range map[string]int{"public.test": http.StatusOK, "listed.test:1": http.StatusOK, "other.test": http.StatusMisdirectedRequest} {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL()+"/api/v1/clusters", nil))
		request.Host = host
		if got := statusOf(http.DefaultClient.Do(request)); got != want {
			t.Errorf("%s got %d, want %d", host, got, want)
		}
	}
}

func TestSessionsSurviveARestartWithTheProviderDown(t *testing.T) {
	t.Parallel()
	provider := oidctest.Start(t, oidctest.Behavior{})
	cfg := testConfig(t, startKafka(t).addr)
	cfg.PublicURL, cfg.Access.OIDC = "http://localhost", provider.Settings()
	cfg.Access.Users = []auth.User{{Name: "wall", Role: auth.Viewer, Hash: config.Secret(must(bcrypt.GenerateFromPassword([]byte("pass"), bcrypt.MinCost)))}}
	s := start(t, cfg)

	// Each client proxies the public URL to the server's current port.
	browser := func() *http.Client {
		return &http.Client{Jar: must(cookiejar.New(nil)), Transport: &http.Transport{DisableKeepAlives: true, Proxy: func(r *http.Request) (*url.URL, error) {
			if r.URL.Host == "localhost" {
				return url.Parse(s.URL())
			}
			return nil, nil
		}}}
	}
	sso, wall, signedOut := browser(), browser(), browser()
	form, clusters := url.Values{"name": {"wall"}, "password": {"pass"}}, cfg.PublicURL+"/api/v1/clusters"
	statusOf(sso.Get(cfg.PublicURL + "/sign-in/oidc"))
	statusOf(wall.PostForm(cfg.PublicURL+"/sign-in", form))
	statusOf(signedOut.PostForm(cfg.PublicURL+"/sign-in", form))
	copied := browser()
	copied.Jar.SetCookies(must(url.Parse(cfg.PublicURL)), signedOut.Jar.Cookies(must(url.Parse(cfg.PublicURL))))
	before := statusOf(copied.Get(clusters))
	statusOf(signedOut.PostForm(cfg.PublicURL+"/sign-out", nil))

	s.stop()
	provider.SetBehavior(oidctest.Behavior{Down: true})
	s = start(t, cfg)
	if got := fmt.Sprint(before, statusOf(sso.Get(clusters)), statusOf(wall.Get(clusters)), statusOf(copied.Get(clusters))); got != "200 200 200 401" {
		t.Errorf("a copied cookie before, and the three sessions after, got %s", got)
	}
}

func statusOf(response *http.Response, err error) int {
	must(response, err).Body.Close()
	return response.StatusCode
}
