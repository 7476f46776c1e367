package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/rackpulse/rackpulse/internal/credentials"
)

const password = "correct horse"

func cheapHash(password string) credentials.Redacted {
	hash, _ := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	return credentials.Redacted(hash)
}

var hash = cheapHash(password)

func team() Settings {
	return Settings{
		Users: []User{{Name: "admin", Role: Operator, Hash: hash}, {Name: "wall", Role: Viewer, Hash: hash, Session: 365 * 24 * time.Hour}},
		OIDC:  &OIDC{Issuer: "issuer", Viewers: []string{"staff"}, Operators: []string{"sre"}},
	}
}

// shelf is an archive. A nil one cannot be written to.
type shelf map[string]Session

func (s shelf) Sessions(context.Context) ([]Session, error) {
	return slices.Collect(maps.Values(s)), nil
}

func (s shelf) SaveSession(_ context.Context, session Session) error {
	if s == nil {
		return errors.New("the disk is full")
	}
	s[session.ID] = session
	return nil
}

func (s shelf) DeleteSessions(_ context.Context, ids []string) error {
	maps.DeleteFunc(s, func(id string, _ Session) bool { return slices.Contains(ids, id) })
	return nil
}

func open(t *testing.T, settings Settings, archive shelf) *Gate {
	return Open(t.Context(), settings, archive, slog.New(slog.DiscardHandler))
}

func from(address string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	r.RemoteAddr = address
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Add(pair[0], pair[1])
	}
	return r
}

// signIn uses the provider if there are groups.
func signIn(t *testing.T, g *Gate, name string, groups ...string) string {
	t.Helper()
	var ticket Ticket
	var err error
	if groups == nil {
		ticket, err = g.SignInByPassword(from("192.0.2.200:1"), name, password)
	} else {
		ticket, err = g.SignInByProvider(from("192.0.2.200:1"), Identity{name, groups})
	}
	if err != nil {
		t.Fatal(err)
	}
	return ticket.Key
}

func wantRoles(t *testing.T, g *Gate, keys []string, want ...Role) {
	t.Helper()
	for i, key := range keys {
		if v, ok := g.Holder(key); v.Role != want[i] || ok != (want[i] != Nobody) {
			t.Errorf("key %d is held by %+v, want the role %v", i, v, want[i])
		}
	}
}

func TestSessionsOutlastARestartButNotTheirTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		archive := shelf{}
		g := open(t, team(), archive)
		keys := []string{signIn(t, g, " ADMIN "), signIn(t, g, "wall"), signIn(t, g, "guest", "staff", "chess"), signIn(t, g, "admin")}
		g.SignOut(t.Context(), keys[3])
		if stored := fmt.Sprint(archive); strings.Contains(stored, keys[0]) || strings.Contains(stored, string(hash)) || strings.Contains(stored, "chess") {
			t.Errorf("stored too much: %s", stored)
		}
		time.Sleep(DefaultSession - time.Second)
		g = open(t, team(), archive)
		wantRoles(t, g, keys, Operator, Viewer, Viewer, Nobody)
		time.Sleep(time.Second)
		wantRoles(t, g, keys, Nobody, Viewer, Nobody, Nobody)
		if signIn(t, g, "admin"); len(archive) != 2 {
			t.Errorf("%d sessions are stored, want the 2 that last", len(archive))
		}
	})
}

func TestSessionsFollowTheSettings(t *testing.T) {
	for name, c := range map[string]struct {
		change     func(*Settings)
		local, sso Role
	}{
		"a new password":   {func(s *Settings) { s.Users[0].Hash = cheapHash("other") }, Nobody, Operator},
		"a removed user":   {func(s *Settings) { s.Users = nil }, Nobody, Operator},
		"lesser roles":     {func(s *Settings) { s.Users[0].Role, s.OIDC.Operators = Viewer, nil }, Viewer, Viewer},
		"another provider": {func(s *Settings) { s.OIDC.Issuer = "other" }, Operator, Nobody},
		"no provider":      {func(s *Settings) { s.OIDC = nil }, Operator, Nobody},
	} {
		t.Run(name, func(t *testing.T) {
			archive, changed := shelf{}, team()
			g := open(t, team(), archive)
			keys := []string{signIn(t, g, "admin"), signIn(t, g, "admin", "staff", "sre")}
			c.change(&changed)
			wantRoles(t, open(t, changed, archive), keys, c.local, c.sso)

			if g = open(t, team(), archive); c.local == Nobody {
				wantRoles(t, g, keys[:1], Nobody)
			}
		})
	}
}

func TestAProviderAloneGivesNoRole(t *testing.T) {
	settings, stranger := team(), Identity{Name: "admin", Groups: []string{"SRE", Anyone}}
	if _, err := open(t, settings, nil).SignInByProvider(from(""), stranger); !errors.Is(err, ErrNoRole) {
		t.Errorf("a stranger got %v", err)
	}
	settings.OIDC.Viewers = []string{Anyone}
	g := open(t, settings, nil) // nor does a full disk keep them out
	wantRoles(t, g, []string{signIn(t, g, stranger.Name, stranger.Groups...)}, Viewer)
}

func TestTheOldestSessionMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := open(t, team(), shelf{})
		keys := []string{signIn(t, g, "wall")} // a namesake, but not the provider's
		for range maxSessions + 1 {
			time.Sleep(time.Second)
			keys = append(keys, signIn(t, g, "wall", "staff"))
		}
		wantRoles(t, g, keys[:3], Viewer, Nobody, Viewer)
	})
}

// guess sends n wrong passwords at once, and returns how many were looked at.
func guess(g *Gate, n int, each func(i int) (address, name string)) int {
	var checked atomic.Int64
	var guesses sync.WaitGroup
	for i := range n {
		guesses.Go(func() {
			address, name := each(i)
			if _, err := g.SignInByPassword(from(address), name, "wrong"); errors.Is(err, ErrWrongPassword) {
				checked.Add(1)
			}
		})
	}
	guesses.Wait()
	return int(checked.Load())
}

func TestGuessesAreThrottled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := open(t, team(), nil)
		if n := guess(g, 40, func(i int) (string, string) { return "192.0.2.1:1", []string{"admin", "ADMIN"}[i%2] }); n != 5 {
			t.Errorf("one client had %d guesses at one name", n)
		}
		_, err := g.SignInByPassword(from("192.0.2.1:2"), "admin", password)
		if throttled, ok := errors.AsType[*ThrottledError](err); !ok || throttled.Wait != time.Minute {
			t.Errorf("then the right password gave %v", err)
		}
		signIn(t, g, "admin") // from elsewhere
		time.Sleep(time.Minute)
		if _, err := g.SignInByPassword(from("192.0.2.1:2"), "admin", password); err != nil {
			t.Errorf("after the wait it gave %v", err)
		}

		if n := guess(g, 40, func(i int) (string, string) { return fmt.Sprintf("[2001:db8::%d]:1", i), fmt.Sprint(i) }); n != 20 {
			t.Errorf("one client had %d guesses at many names", n)
		}
		if n := guess(g, 40, func(i int) (string, string) { return fmt.Sprintf("198.51.100.%d:1", i), "wall" }); n != 30 {
			t.Errorf("many clients had %d guesses at one name", n)
		}
		time.Sleep(10 * time.Minute)
		if _, err := g.SignInByPassword(from("192.0.2.1:1"), "unknown", password); !errors.Is(err, ErrWrongPassword) || len(g.failures) != 3 {
			t.Errorf("an unknown name with a user's password gave %v, and %d counts are kept", err, len(g.failures))
		}
	})
}

func TestOnlyTrustedProxiesNameTheClient(t *testing.T) {
	g := open(t, Settings{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}, nil)
	const forwarded = "X-Forwarded-For"
	for want, r := range map[string]*http.Request{
		"192.0.2.1/32":  from("192.0.2.1:1", forwarded, "192.0.2.9"),
		"192.0.2.2/32":  from("10.0.0.1:1", forwarded, "192.0.2.9, 192.0.2.2, 10.0.0.2"),
		"192.0.2.3/32":  from("[::ffff:10.0.0.1]:1", forwarded, "192.0.2.9", forwarded, "192.0.2.3:55"),
		"10.0.0.1/32":   from("10.0.0.1:1", forwarded, "192.0.2.9, unknown"),
		"2001:db8::/64": from("10.0.0.1:1", forwarded, "2001:db8::7"),
	} {
		if got := g.clientOf(r).String(); got != want {
			t.Errorf("%s with %v is %s, want %s", r.RemoteAddr, r.Header, got, want)
		}
	}
}

func TestKnownHosts(t *testing.T) {
	g := open(t, Settings{Hosts: []string{"rackpulse.example"}}, nil)
	for host, want := range map[string]bool{
		"127.0.0.1:8080": true, "[::1]:8080": true, "[::1]": true, "10.1.2.3": true, "LOCALHOST:1": true, "a.localhost": true, "Rackpulse.example.:443": true,
		"other.example:8080": false, "localhost.example": false, "127.0.0.1.example": false, "a.rackpulse.example": false, "": false,
	} {
		if g.KnowsHost(host) != want {
			t.Errorf("%q: want %v", host, want)
		}
	}
}

func TestWhoMayPush(t *testing.T) {
	tokens := Settings{Tokens: []Token{{Ingest, "old"}, {Ingest, "new"}, {Read, "reader"}}}
	const authorization = "Authorization"
	for _, c := range []struct {
		settings Settings
		local    bool
		headers  []string
		want     string
	}{
		{tokens, false, []string{authorization, "Bearer old"}, "<nil>"},
		{tokens, false, []string{authorization, "bearer  new"}, "<nil>"},
		{tokens, false, []string{authorization, "Bearer ne"}, "missing or wrong"},
		{tokens, false, []string{authorization, "Basic new"}, "missing or wrong"},
		{tokens, true, []string{authorization, "Bearer reader"}, "scope is ingest"},
		{Settings{}, true, nil, "<nil>"},
		{Settings{}, false, []string{authorization, "Bearer "}, "need a token"},
		{team(), true, nil, "need a token"},
		{Settings{}, true, []string{"Origin", "https://example.com"}, "a web page"},
		{Settings{}, true, []string{"Sec-Fetch-Site", "same-origin"}, "a web page"},
	} {
		if got := fmt.Sprint(c.settings.PushCheck(c.local)(from("", c.headers...))); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
