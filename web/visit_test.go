package web_test

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/net/html"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/web"
)

const (
	ownHost                = "rackpulse.test"
	password               = "correct horse"
	readToken, ingestToken = "token-that-reads", "token-that-pushes"
	operateToken           = "token-that-silences"
)

type noArchive struct{}

func (noArchive) Sessions(context.Context) ([]auth.Session, error) { return nil, nil }
func (noArchive) SaveSession(context.Context, auth.Session) error  { return nil }
func (noArchive) DeleteSessions(context.Context, []string) error   { return nil }

// withUsers has a user named for each role, and a token of each scope.
func withUsers() auth.Settings {
	hash, _ := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	return auth.Settings{
		Users:  []auth.User{{Name: "viewer", Role: auth.Viewer, Hash: credentials.Redacted(hash)}, {Name: "operator", Role: auth.Operator, Hash: credentials.Redacted(hash)}},
		Tokens: []auth.Token{{Scope: auth.Read, Secret: readToken}, {Scope: auth.Operate, Secret: operateToken}, {Scope: auth.Ingest, Secret: ingestToken}},
		Hosts:  []string{ownHost},
	}
}

// gatedSite serves shop(name) with every optional route.
func gatedSite(t *testing.T, name, publicURL string, settings auth.Settings) http.Handler {
	opts := options(shop(name))
	opts.Reports = reportGenerator(t, name)
	return withGate(t, opts, publicURL, settings)
}

// withGate serves opts behind a sign-in, with the push routes.
func withGate(t *testing.T, opts web.Options, publicURL string, settings auth.Settings) http.Handler {
	opts.Ingest = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := settings.PushCheck(true)(r); err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
		}
	})
	opts.Gate = auth.Open(t.Context(), settings, noArchive{}, opts.Logger)
	opts.PublicURL = publicURL
	return web.New(opts)
}

// visit keeps cookies as a browser does, but calls the handler directly, and
// follows no redirect.
type visit struct {
	t    *testing.T
	site http.Handler
	base *url.URL
	jar  http.CookieJar
}

func newVisit(t *testing.T, site http.Handler, base string) *visit {
	u, err := url.Parse(base)
	if err != nil {
		t.Fatal(err)
	}
	jar, _ := cookiejar.New(nil)
	return &visit{t, site, u, jar}
}

// send takes a path from the host's root, and headers as names and values in turn.
func (v *visit) send(method, path string, form url.Values, headers ...string) *document {
	v.t.Helper()
	target, err := v.base.Parse(path)
	if err != nil {
		v.t.Fatal(err)
	}
	r := httptest.NewRequestWithContext(v.t.Context(), method, target.RequestURI(), strings.NewReader(form.Encode()))
	r.Host = target.Host
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	for _, cookie := range v.jar.Cookies(target) {
		r.AddCookie(cookie)
	}
	d := &document{ResponseRecorder: httptest.NewRecorder(), t: v.t, path: method + " " + path}
	v.site.ServeHTTP(d, r)
	response := d.Result()
	defer response.Body.Close()
	v.jar.SetCookies(target, response.Cookies())
	if d.root, err = html.Parse(response.Body); err != nil {
		v.t.Fatal(err)
	}
	return d
}

func (v *visit) open(path string) *document {
	v.t.Helper()
	return v.send(http.MethodGet, path, nil, "Accept", "text/html")
}

func (v *visit) signIn(name, password, next string) *document {
	v.t.Helper()
	return v.send(http.MethodPost, v.base.Path+"/sign-in", url.Values{"name": {name}, "password": {password}, "next": {next}})
}

func (d *document) is(status int) *document {
	d.t.Helper()
	if d.Code != status {
		d.t.Fatalf("%s: status %d, want %d: %s", d.path, d.Code, status, textOf(d.root))
	}
	return d
}

func (d *document) leadsTo(location string) {
	d.t.Helper()
	if got := d.Header().Get("Location"); got != location {
		d.t.Fatalf("%s (%d) leads to %q, want %q", d.path, d.Code, got, location)
	}
}
