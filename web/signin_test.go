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
	site := gatedSite(t, "orders", "", withUsers())
	v := newVisit(t, site, "http://"+ownHost)
	form := v.open(v.open(root + "/triage?range=6h").Header().Get("Location")).is(http.StatusOK)
	next := attr(find(form.root, "input")[0], "value")
	if strings.Contains(textOf(form.root), "shop") || !strings.Contains(form.Header().Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("the form has the headers %v and says %s", form.Header(), textOf(form.root))
	}

	for _, name := range []string{"viewer", "<nobody>"} {
		refused := v.signIn(name, "wrong horse", next).is(http.StatusForbidden)
		refused.says("The name or password is wrong")
		if inputs := find(refused.root, "input"); attr(inputs[0], "value") != next || attr(inputs[1], "value") != name || strings.Contains(refused.Body.String(), "horse") {
			t.Errorf("the form came back as %s", refused.Body)
		}
	}
	v.signIn("Viewer", password, next).leadsTo(root + "/triage?range=6h")
	page := v.open(root).is(http.StatusOK)
	page.says("viewer Viewer Sign out")
	if cache := page.Header().Get("Cache-Control"); cache != "no-store" {
		t.Errorf("a page may be cached: %s", cache)
	}
	v.open("/sign-in?next=/x").leadsTo("/x")

	copied := newVisit(t, site, "http://"+ownHost)
	copied.jar.SetCookies(v.base, v.jar.Cookies(v.base))
	copied.open(root).is(http.StatusOK)
	v.open(v.send(http.MethodPost, "/sign-out", nil).Header().Get("Location")).says("You are signed out")
	copied.open(copied.open(root).Header().Get("Location")).says("Your session has ended")
	copied.send(http.MethodGet, "/api/v1/clusters", nil).is(http.StatusUnauthorized).says(`{"error":"This needs a sign-in`)
}

func TestBadSignIns(t *testing.T) {
	v := newVisit(t, gatedSite(t, "orders", "", withUsers()), "http://"+ownHost)
	for _, next := range []string{
		"https://other.test/", "//other.test", `/\other.test`, `/a/../\other.test`, "/\t/other.test", "/%2e%2e/other", "//", "other.test", "*", "/?" + strings.Repeat("a", 2000),
	} {
		v.signIn("viewer", password, next).leadsTo("/")
	}
	v.signIn("viewer", strings.Repeat("a", 1<<20), "").is(http.StatusBadRequest)
	v.send(http.MethodPost, "/sign-in", url.Values{"name": {"viewer"}, "password": {password}}, "Sec-Fetch-Site", "same-site").is(http.StatusForbidden)

	// A slow machine earns a further guess now and then.
	last := v.signIn("operator", "wrong", "")
	for tries := 0; last.Code == http.StatusForbidden && tries < 20; tries++ {
		last = v.signIn("operator", "wrong", "")
	}
	if last.is(http.StatusTooManyRequests).says("Too many attempts. Try again in"); last.Header().Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
}

func TestWithNoSignIn(t *testing.T) {
	v := newVisit(t, gatedSite(t, "orders", "", auth.Settings{}), "http://localhost:8080")
	v.open(root).is(http.StatusOK).omits("Sign out")
	v.open("http://other.test:8080" + root).is(http.StatusMisdirectedRequest).says("--allowed-hosts")
	v.open("http://other.test:8080/healthz").is(http.StatusOK)
	v.send(http.MethodPost, "/metrics", nil, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
}

func TestAReadTokenAloneLocksThePages(t *testing.T) {
	v := newVisit(t, gatedSite(t, "orders", "", auth.Settings{Tokens: withUsers().Tokens}), "http://localhost")
	v.open(v.open("/").Header().Get("Location")).says("Only programs with a token")
	v.signIn("", "", "").is(http.StatusForbidden)
	v.send(http.MethodGet, "http://any.name/metrics", nil, "Authorization", "Bearer "+readToken).is(http.StatusOK)
}

// throughProvider follows the sign-in page's button, and returns the URL that the provider sends back to.
func (v *visit) throughProvider(next string) string {
	v.t.Helper()
	begun := v.open(v.open(prefix + "/sign-in?next=" + url.QueryEscape(next)).link("Continue with")).is(http.StatusSeeOther)
	request, _ := http.NewRequestWithContext(v.t.Context(), http.MethodGet, begun.Header().Get("Location"), nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Location")
}

func TestSigningInThroughAProvider(t *testing.T) {
	provider := oidctest.Start(t, oidctest.Script{Down: true})
	settings := withUsers()
	settings.OIDC = provider.Settings()
	site := gatedSite(t, "orders", publicURL, settings)

	v := newVisit(t, site, publicURL)
	v.open(prefix + "/sign-in/oidc").is(http.StatusServiceUnavailable).says("cannot be reached")
	v.signIn("operator", password, "").leadsTo(prefix + "/")

	provider.Follow(oidctest.Script{})
	v = newVisit(t, site, publicURL)
	const group = root + "/group?name=a%2Fb;%FF"
	first, second := v.throughProvider(group), v.throughProvider(root) // two tabs
	newVisit(t, site, publicURL).open(first).is(http.StatusBadRequest).says("another browser")
	v.open(first).leadsTo(prefix + group)
	v.open(second).leadsTo(prefix + root)
	v.open(prefix + root).says("on-call Operator")
	v.open(first).is(http.StatusBadRequest)

	for want, claims := range map[string]oidctest.Claims{
		"<b> is in no group":       {"groups": []string{"chess"}, "preferred_username": "<b>"},
		"answer could not be used": {"aud": "other"},
	} {
		provider.Follow(oidctest.Script{IDToken: claims})
		v = newVisit(t, site, publicURL)
		v.open(v.throughProvider(root)).says(want)
		v.open(prefix + "/").leadsTo(prefix + "/sign-in")
	}
}
