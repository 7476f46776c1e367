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

// Gate applies the settings to requests. It is safe for concurrent use.
type Gate struct {
	Settings
	log      *slog.Logger
	sessions *sessions

	// turn is held while a password is checked, and guards failures. Guessing then
	// takes one core at most, and guesses sent together are counted one by one.
	turn     chan struct{}
	failures throttle
}

// Open returns a gate that honours the sessions in archive, as far as the settings still do.
func Open(ctx context.Context, settings Settings, archive Archive, log *slog.Logger) *Gate {
	settings.Session = cmp.Or(settings.Session, DefaultSession)
	g := &Gate{Settings: settings, log: log, turn: make(chan struct{}, 1), failures: throttle{}}
	stored, err := archive.Sessions(ctx)
	if err != nil {
		log.WarnContext(ctx, "the stored sessions cannot be read, so everyone must sign in again", "error", err)
	}
	g.sessions = newSessions(stored, archive, log)
	// For good: a user who is put back must not find a stolen session put back too.
	g.sessions.remove(ctx, g.lapsed)
	return g
}

// KnowsHost reports whether a Host header names this server. Any site can point
// its own name at our address, and a browser would then let it read our pages.
// An address, or localhost, is no such name.
func (g *Gate) KnowsHost(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil || host == "localhost" || strings.HasSuffix(host, ".localhost") || slices.Contains(g.Hosts, host)
}
