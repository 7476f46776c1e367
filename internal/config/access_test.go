package config

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rackpulse/rackpulse/internal/auth"
)

var someHash = "$2y$05$" + strings.Repeat("a", 53)

func withAccess(t *testing.T, text string) Flags {
	return Flags{Brokers: []string{"a:1"}, Config: writeFile(t, strings.ReplaceAll(text, "HASH", someHash))}
}

func TestAccessSettings(t *testing.T) {
	cfg := mustLoad(t, withAccess(t, `
public_url: HTTPS://Tools.Example.com:443/kafka/Rackpulse/
allowed_hosts: Rackpulse.Internal:8080, rackpulse
trusted_proxies: 10.0.0.0/8
sign_in:
  session: 12h
  users:
    - {name: admin, role: Operator, password_hash: HASH}
    - {name: wall, session: 365d, password_hash: " HASH "}
  oidc:
    issuer: https://login.example.com/
    client_id: rackpulse
    scopes: profile roles
    viewers: "*"
    operators: ["cn=Site Reliability,ou=groups"]
`), env{"RACKPULSE_OIDC_CLIENT_SECRET": "hunter2"})
	want := auth.Settings{
		Session: 12 * time.Hour, Hosts: []string{"rackpulse.internal", "rackpulse"}, TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")},
		Users: []auth.User{{Name: "admin", Role: auth.Operator, Hash: Secret(someHash)}, {Name: "wall", Role: auth.Viewer, Hash: Secret(someHash), Session: 365 * day}},
		OIDC: &auth.OIDC{
			Issuer: "https://login.example.com/", ClientID: "rackpulse", ClientSecret: "hunter2", Scopes: []string{"profile", "roles"},
			GroupsClaim: "groups", Viewers: []string{"*"}, Operators: []string{"cn=Site Reliability,ou=groups"},
		},
	}
	if diff := cmp.Diff(want, cfg.Access, cmpopts.EquateComparable(netip.Prefix{})); diff != "" || cfg.PublicURL != "https://tools.example.com/kafka/Rackpulse" {
		t.Errorf("at %s (-want +got):\n%s", cfg.PublicURL, diff)
	}

	fromFile := mustLoad(t, withAccess(t, fmt.Sprintf("sign_in: {users: {name: a, password_hash_file: %q}}", writeFile(t, someHash+"\r\n"))), env{})
	if fromFile.Access.Users[0].Hash != Secret(someHash) {
		t.Error("password_hash_file did not give the hash")
	}

	demo := mustLoad(t, Flags{AllowedHosts: []string{"a", "b"}}, env{"RACKPULSE_DEMO": "1", "RACKPULSE_ALLOW_ANONYMOUS": "yes"})
	if !demo.Access.AllowAnonymous || len(demo.Access.Hosts) != 2 {
		t.Errorf("the demo has %+v", demo.Access)
	}
}

func TestBadAccessSettings(t *testing.T) {
	const provider = "issuer: 'https://a.example', client_id: r"
	for text, want := range map[string]string{
		"sign_in: {users: {name: a, password: hunter2}}":                                        "rackpulse hash-password",
		"sign_in: {users: {name: a, password_hash: hunter2}}":                                   "not a bcrypt hash",
		"sign_in: {users: {name: a, password_hash: HASHa}}":                                     "not a bcrypt hash",
		"sign_in: {users: {name: a, password_hash: $2a$31$" + strings.Repeat("a", 53) + "}}":    "too slow",
		"sign_in: {users: {name: a}}":                                                           "password_hash is missing",
		"sign_in: {users: {name: a, role: admin}}":                                              "viewer, operator",
		"sign_in: {users: [{name: a, password_hash: HASH}, {name: A, password_hash: HASH}]}":    "already a user",
		"{allow_anonymous: true, sign_in: {users: {name: a, password_hash: HASH}}}":             "cannot be combined with a sign-in",
		"sign_in: {oidc: {" + provider + "}}":                                                   "nobody could sign in",
		"sign_in: {oidc: {" + provider + ", viewers: g}}":                                       "needs public_url",
		"sign_in: {oidc: {client_secret: hunter2}}":                                             "RACKPULSE_OIDC_CLIENT_SECRET",
		"sign_in: {oidc: {issuer: 'http://a.example'}}":                                         "plain https URL",
		"sign_in: {oidc: {issuer: 'https://a.example/realm/.well-known/openid-configuration'}}": "likely https://a.example/realm",
		"allowed_hosts: '*'":                    "not a host's name",
		"public_url: https://a.example/api/x":   "a route of Rackpulse's own",
		"public_url: https://a.example/a/../b":  "cannot be a prefix",
		`public_url: 'https://a.example/a"b'`:   "cannot be a prefix",
		"public_url: rackpulse.example.com/app": "plain URL",
	} {
		_, err := withAccess(t, text).Load(env{}.get)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: the error is %q, want %q", text, got, want)
		}
	}
}
