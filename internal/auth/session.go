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

// Session is one sign-in. It holds no role and no end: both follow from the
// settings of the day, so that a change there reaches those already signed in.
type Session struct {
	ID      string // a digest of the ticket's key, and no use to whoever reads it
	Name    string
	Proof   string   // a digest of what vouched for the name: a password's hash, or a provider
	Groups  []string // at the provider; only those that had a role
	Started time.Time
}

// Ticket is what a browser keeps of its session.
type Ticket struct {
	Key   string
	Lasts time.Duration
}

// Identity is someone whom the provider vouches for.
type Identity struct {
	Name   string
	Groups []string
}

// ErrNoRole means that the provider knows someone whom the settings do not let in.
var ErrNoRole = errors.New("none of their groups has a role")

// SignInByProvider starts a session for the sender of r, or fails with [ErrNoRole].
func (g *Gate) SignInByProvider(r *http.Request, who Identity) (Ticket, error) {
	if g.OIDC.roleOf(who.Groups) == Nobody {
		g.log.WarnContext(r.Context(), "a sign-in was refused: "+ErrNoRole.Error(), "name", who.Name, "claim", g.OIDC.GroupsClaim, "groups", who.Groups)
		return Ticket{}, ErrNoRole
	}
	groups := slices.DeleteFunc(slices.Concat(g.OIDC.Viewers, g.OIDC.Operators), func(group string) bool { return !slices.Contains(who.Groups, group) })
	return g.start(r, Session{Name: who.Name, Proof: g.OIDC.proof(), Groups: groups}), nil
}

func (g *Gate) start(r *http.Request, s Session) Ticket {
	key := rand.Text()
	s.ID, s.Started = digest(key), time.Now()
	g.sessions.remove(r.Context(), g.lapsed)
	g.sessions.add(r.Context(), s)
	role, lasts := g.terms(s)
	g.log.InfoContext(r.Context(), "signed in", "name", s.Name, "role", role.String(), "from", g.clientOf(r).String())
	return Ticket{key, lasts}
}

// Holder returns whose session a key opens, and false if none, or one that has ended.
func (g *Gate) Holder(key string) (Visitor, bool) {
	s, found := g.sessions.find(digest(key))
	if !found || g.lapsed(s) {
		return Visitor{}, false
	}
	role, _ := g.terms(s)
	return Visitor{Name: s.Name, Role: role}, true
}

// SignOut ends the session that a key opens, if there is one.
func (g *Gate) SignOut(ctx context.Context, key string) {
	id := digest(key)
	g.sessions.remove(ctx, func(s Session) bool { return s.ID == id })
}

// terms returns what the settings grant a session, and for how long from its start.
func (g *Gate) terms(s Session) (Role, time.Duration) {
	if g.OIDC != nil && s.Proof == g.OIDC.proof() {
		return g.OIDC.roleOf(s.Groups), g.Session
	}
	if user := g.User(s.Name); user != nil && s.Proof == user.proof() {
		return user.Role, cmp.Or(user.Session, g.Session)
	}
	return Nobody, 0
}

func (g *Gate) lapsed(s Session) bool {
	role, lasts := g.terms(s)
	return role == Nobody || time.Since(s.Started) >= lasts
}

func (u *User) proof() string { return digest(string(u.Hash)) }

func (o *OIDC) proof() string { return digest(o.Issuer + " " + o.ClientID + " " + o.GroupsClaim) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
