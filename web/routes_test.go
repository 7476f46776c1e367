package web_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/auth/oidc/oidctest"
)

var (
	// openToAll is every route that takes neither a sign-in nor a token.
	openToAll = []string{
		"GET /healthz", "GET /readyz",
		"GET /favicon.ico", "GET /static/app.css", "GET /static/app.js", "GET /static/icon.svg",
		"GET /sign-in", "POST /sign-in", "POST /sign-out", "GET /sign-in/oidc", "GET /sign-in/oidc/callback",
	}
	// viewersMayPost lists the patterns that take a POST and change nothing.
	viewersMayPost = []string{"/clusters/{cluster}/config-check", "/api/v1/clusters/{cluster}/config-check"}
	pushRoutes     = []string{"/ingest/*", "/v1/metrics"}
)

func TestNoRouteIsLeftOpen(t *testing.T) {
	t.Parallel()
	settings := withUsers()
	settings.OIDC = oidctest.Start(t, oidctest.Behavior{}).Settings()
	const base = "http://" + ownHost
	handler := handlerWithSignIn(t, "orders", base, settings)
	anonymous, viewer, operator := newTestClient(t, handler, base), newTestClient(t, handler, base), newTestClient(t, handler, base)
	viewer.signIn("viewer", password, "").wantRedirect("/")
	operator.signIn("operator", password, "").wantRedirect("/")

	var walked []string
	parameter := regexp.MustCompile(`\{[^}]*\}|\*`)
	err := chi.Walk(handler.(chi.Routes), func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		route, path := method+" "+pattern, parameter.ReplaceAllString(pattern, "shop")
		walked = append(walked, route)
		if slices.Contains(openToAll, route) || method == http.MethodConnect {
			return nil
		}
		want := func(who string, d *document, refused bool) {
			t.Helper()
			if refused != (d.Code == http.StatusUnauthorized || d.Code == http.StatusForbidden) {
				t.Errorf("%s gives %s the status %d", route, who, d.Code)
			}
		}
		pushes := slices.Contains(pushRoutes, pattern)
		reads := method == http.MethodGet || method == http.MethodHead || slices.Contains(viewersMayPost, pattern)
		want("an anonymous user", anonymous.send(method, path, nil), true)
		want("a wrong token", anonymous.send(method, path, nil, "Authorization", "Bearer wrong"), true)
		want("an ingest token", anonymous.send(method, path, nil, "Authorization", "Bearer "+ingestToken), !pushes)
		want("a read token", anonymous.send(method, path, nil, "Authorization", "Bearer "+readToken), pushes || !reads)
		if method != http.MethodGet || pushes {
			want("a viewer", viewer.send(method, path, nil), pushes || !reads)
			want("an operate token", anonymous.send(method, path, nil, "Authorization", "Bearer "+operateToken), pushes)
			want("an operator", operator.send(method, path, nil), pushes)
		}
		if method == http.MethodPost {
			want("another site", operator.send(method, path, nil, "Sec-Fetch-Site", "cross-site"), true)
		}
		if d := operator.send(method, "http://other.test"+path, nil); !pushes && d.Code != http.StatusMisdirectedRequest {
			t.Errorf("%s gives another host the status %d", route, d.Code)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, route := range append([]string{"GET /api/v1/clusters", "GET /clusters/{cluster}/reports", "GET /metrics", "POST /ingest/*"}, openToAll...) {
		if !slices.Contains(walked, route) {
			t.Errorf("the walk missed %s among:\n%s", route, strings.Join(walked, "\n"))
		}
	}

	// An anonymous user cannot even learn whether a path exists.
	for _, path := range []string{"/nothing", "/clusters/other", "/api/v1/nothing", "/static/../clusters/shop", "/healthz/", "/static/%61pp.js"} {
		anonymous.send(http.MethodGet, path, nil).wantStatus(http.StatusUnauthorized)
	}
}
