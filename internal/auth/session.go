package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"time"
)

// Session is one sign-in. Its role and expiry are derived from the current settings,
// so that a change of settings also applies to existing sessions.
type Session struct {
	ID      string // a digest of the browser's key, so it cannot be used to sign in
	Name    string
	Proof   string   // a digest of the password hash or provider that authenticated Name
	Groups  []string // at the provider; only those that had a role
	Started time.Time
}

// SessionCookie is the session key that a browser keeps, and its lifetime.
type SessionCookie struct {
	Key      string
	Lifetime time.Duration
}

// Identity is a user whom the OIDC provider has authenticated.
type Identity struct {
	Name   string
	Groups []string
}

// ErrNoRole means that the provider authenticated a user who has no role in the settings.
var ErrNoRole = errors.New("none of their groups has a role")

// SignInByProvider starts a session for the sender of r, or fails with [ErrNoRole].
func (a *Authenticator) SignInByProvider(r *http.Request, who Identity) (SessionCookie, error) {
	if a.OIDC.roleOf(who.Groups) == Nobody {
		a.log.WarnContext(r.Context(), "a sign-in was refused: "+ErrNoRole.Error(), "name", who.Name, "claim", a.OIDC.GroupsClaim, "groups", who.Groups)
		return SessionCookie{}, ErrNoRole
	}
	groups := slices.DeleteFunc(slices.Concat(a.OIDC.Viewers, a.OIDC.Operators), func(group string) bool { return !slices.Contains(who.Groups, group) })
	return a.start(r, Session{Name: who.Name, Proof: a.OIDC.proof(), Groups: groups}), nil
}

func (a *Authenticator) start(r *http.Request, s Session) SessionCookie {
	key := rand.Text()
	s.ID, s.Started = digest(key), time.Now()
	a.sessions.remove(r.Context(), a.expired)
	a.sessions.add(r.Context(), s)
	role, lifetime := a.roleAndLifetime(s)
	a.log.InfoContext(r.Context(), "signed in", "name", s.Name, "role", role.String(), "from", a.clientOf(r).String())
	return SessionCookie{key, lifetime}
}

// VisitorOf returns the user of a key's session, or false if it is unknown or has expired.
func (a *Authenticator) VisitorOf(key string) (Visitor, bool) {
	s, found := a.sessions.find(digest(key))
	if !found || a.expired(s) {
		return Visitor{}, false
	}
	role, _ := a.roleAndLifetime(s)
	return Visitor{Name: s.Name, Role: role}, true
}

// SignOut ends the key's session, if there is one.
func (a *Authenticator) SignOut(ctx context.Context, key string) {
	id := digest(key)
	a.sessions.remove(ctx, func(s Session) bool { return s.ID == id })
}

// roleAndLifetime returns a session's role, and how long it lasts from its start.
func (a *Authenticator) roleAndLifetime(s Session) (Role, time.Duration) {
	if a.OIDC != nil && s.Proof == a.OIDC.proof() {
		return a.OIDC.roleOf(s.Groups), a.Session
	}
	if user := a.User(s.Name); user != nil && s.Proof == user.proof() {
		return user.Role, cmp.Or(user.Session, a.Session)
	}
	return Nobody, 0
}

func (a *Authenticator) expired(s Session) bool {
	role, lifetime := a.roleAndLifetime(s)
	return role == Nobody || time.Since(s.Started) >= lifetime
}

func (u *User) proof() string { return digest(string(u.Hash)) }

func (o *OIDC) proof() string { return digest(o.Issuer + " " + o.ClientID + " " + o.GroupsClaim) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
