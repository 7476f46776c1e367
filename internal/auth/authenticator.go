package auth

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Authenticator authenticates requests according to the settings. It is safe for concurrent use.
type Authenticator struct {
	Settings
	log      *slog.Logger
	sessions *sessions

	// passwordLock is held while a password is checked, and guards failures. Guessing
	// then uses at most one core, and concurrent guesses are counted one by one.
	passwordLock chan struct{}
	failures     throttle
}

// Open loads the stored sessions, and keeps those that the settings still allow.
func Open(ctx context.Context, settings Settings, store SessionStore, log *slog.Logger) *Authenticator {
	settings.Session = cmp.Or(settings.Session, DefaultSession)
	a := &Authenticator{Settings: settings, log: log, passwordLock: make(chan struct{}, 1), failures: throttle{}}
	stored, err := store.Sessions(ctx)
	if err != nil {
		log.WarnContext(ctx, "the stored sessions cannot be read, so everyone must sign in again", "error", err)
	}
	a.sessions = &sessions{store: store, log: log, byID: map[string]Session{}}
	for _, s := range stored {
		a.sessions.byID[s.ID] = s
	}
	// Delete them permanently, so that restoring a user does not restore a stolen session.
	a.sessions.remove(ctx, a.expired)
	return a
}

// AllowsHost reports whether a Host header names this server. It prevents DNS rebinding,
// where a site points its own name at our address to read our pages. IP addresses and
// localhost cannot be rebound, so they are always accepted.
func (a *Authenticator) AllowsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil || host == "localhost" || strings.HasSuffix(host, ".localhost") || slices.Contains(a.Hosts, host)
}
