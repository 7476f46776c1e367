package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/auth/oidc/oidctest"
)

func TestSigningInAndOut(t *testing.T) {
	handler := handlerWithSignIn(t, "orders", "", withUsers())
	client := newTestClient(t, handler, "http://"+ownHost)
	form := client.open(client.open(root + "/triage?range=6h").Header().Get("Location")).wantStatus(http.StatusOK)
	next := attr(find(form.root, "input")[0], "value")
	if strings.Contains(textOf(form.root), "shop") || !strings.Contains(form.Header().Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("the form has the headers %v and says %s", form.Header(), textOf(form.root))
	}

	for _, name := range []string{"viewer", "<nobody>"} {
		refused := client.signIn(name, "wrong horse", next).wantStatus(http.StatusForbidden)
		refused.wantText("The name or password is wrong")
		if inputs := find(refused.root, "input"); attr(inputs[0], "value") != next || attr(inputs[1], "value") != name || strings.Contains(refused.Body.String(), "horse") {
			t.Errorf("the form came back as %s", refused.Body)
		}
	}
	client.signIn("Viewer", password, next).wantRedirect(root + "/triage?range=6h")
	page := client.open(root).wantStatus(http.StatusOK)
	page.wantText("viewer Viewer Sign out")
	if cache := page.Header().Get("Cache-Control"); cache != "no-store" {
		t.Errorf("a page may be cached: %s", cache)
	}
	client.open("/sign-in?next=/x").wantRedirect("/x")

	copied := newTestClient(t, handler, "http://"+ownHost)
	copied.jar.SetCookies(client.base, client.jar.Cookies(client.base))
	copied.open(root).wantStatus(http.StatusOK)
	client.open(client.send(http.MethodPost, "/sign-out", nil).Header().Get("Location")).wantText("You are signed out")
	copied.open(copied.open(root).Header().Get("Location")).wantText("Your session has ended")
	copied.send(http.MethodGet, "/api/v1/clusters", nil).wantStatus(http.StatusUnauthorized).wantText(`{"error":"This needs a sign-in`)
}

func TestBadSignIns(t *testing.T) {
	client := newTestClient(t, handlerWithSignIn(t, "orders", "", withUsers()), "http://"+ownHost)
	for _, next := range []string{
		"https://other.test/", "//other.test", `/\other.test`, `/a/../\other.test`, "/\t/other.test", "/%2e%2e/other", "//", "other.test", "*", "/?" + strings.Repeat("a", 2000),
	} {
		client.signIn("viewer", password, next).wantRedirect("/")
	}
	client.signIn("viewer", strings.Repeat("a", 1<<20), "").wantStatus(http.StatusBadRequest)
	client.send(http.MethodPost, "/sign-in", url.Values{"name": {"viewer"}, "password": {password}}, "Sec-Fetch-Site", "same-site").wantStatus(http.StatusForbidden)

	// On a slow machine the limiter refills, so it may take more attempts.
	last := client.signIn("operator", "wrong", "")
	for tries := 0; last.Code == http.StatusForbidden && tries < 20; tries++ {
		last = client.signIn("operator", "wrong", "")
	}
	last.wantStatus(http.StatusTooManyRequests).wantText("Too many attempts. Try again in")
	if last.Header().Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
}

func TestWithNoSignIn(t *testing.T) {
	client := newTestClient(t, handlerWithSignIn(t, "orders", "", auth.Settings{}), "http://localhost:8080")
	client.open(root).wantStatus(http.StatusOK).wantNoText("Sign out")
	client.open("http://other.test:8080" + root).wantStatus(http.StatusMisdirectedRequest).wantText("--allowed-hosts")
	client.open("http://other.test:8080/healthz").wantStatus(http.StatusOK)
	client.send(http.MethodPost, "/metrics", nil, "Sec-Fetch-Site", "cross-site").wantStatus(http.StatusForbidden)
}

func TestAReadTokenAloneLocksThePages(t *testing.T) {
	client := newTestClient(t, handlerWithSignIn(t, "orders", "", auth.Settings{Tokens: withUsers().Tokens}), "http://localhost")
	client.open(client.open("/").Header().Get("Location")).wantText("Only programs with a token")
	client.signIn("", "", "").wantStatus(http.StatusForbidden)
	client.send(http.MethodGet, "http://any.name/metrics", nil, "Authorization", "Bearer "+readToken).wantStatus(http.StatusOK)
}

// throughProvider follows the sign-in page's button, and returns the URL that the
// provider redirects to.
func (client *testClient) throughProvider(next string) string {
	client.t.Helper()
	begun := client.open(client.open(prefix + "/sign-in?next=" + url.QueryEscape(next)).link("Continue with")).wantStatus(http.StatusSeeOther)
	request, _ := http.NewRequestWithContext(client.t.Context(), http.MethodGet, begun.Header().Get("Location"), nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		client.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Location")
}

func TestSigningInThroughAProvider(t *testing.T) {
	provider := oidctest.Start(t, oidctest.Behavior{Down: true})
	settings := withUsers()
	settings.OIDC = provider.Settings()
	handler := handlerWithSignIn(t, "orders", publicURL, settings)

	client := newTestClient(t, handler, publicURL)
	client.open(prefix + "/sign-in/oidc").wantStatus(http.StatusServiceUnavailable).wantText("cannot be reached")
	client.signIn("operator", password, "").wantRedirect(prefix + "/")

	provider.SetBehavior(oidctest.Behavior{})
	client = newTestClient(t, handler, publicURL)
	const group = root + "/group?name=a%2Fb;%FF"
	first, second := client.throughProvider(group), client.throughProvider(root) // two tabs
	newTestClient(t, handler, publicURL).open(first).wantStatus(http.StatusBadRequest).wantText("another browser")
	client.open(first).wantRedirect(prefix + group)
	client.open(second).wantRedirect(prefix + root)
	client.open(prefix + root).wantText("on-call Operator")
	client.open(first).wantStatus(http.StatusBadRequest)

	for want, claims := range map[string]oidctest.Claims{
		"<b> is in no group":       {"groups": []string{"chess"}, "preferred_username": "<b>"},
		"answer could not be used": {"aud": "other"},
	} {
		provider.SetBehavior(oidctest.Behavior{IDToken: claims})
		client = newTestClient(t, handler, publicURL)
		client.open(client.throughProvider(root)).wantText(want)
		client.open(prefix + "/").wantRedirect(prefix + "/sign-in")
	}
}
