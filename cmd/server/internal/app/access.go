package app

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/config"
)

// checkExposure refuses to serve other hosts without sign-in, unless that is explicitly allowed.
func (a *App) checkExposure(cfg config.Config) error {
	switch {
	case cfg.Access.Required() || a.isLocal(cfg):
	case onLoopback(a.listener) || cfg.Access.AllowAnonymous:
		a.log.Warn("there is no sign-in: anyone who can reach Rackpulse has the operator role", "listen", a.listener.Addr().String())
	default:
		return exposureError(cfg.Listen)
	}
	return nil
}

// CheckListenAddress returns the error that Start would for an exposed server, without
// listening. It resolves no host name, so it checks only an IP address or an empty host.
func CheckListenAddress(cfg config.Config) error {
	host, _, _ := net.SplitHostPort(cfg.Listen)
	ip := net.ParseIP(host)
	if open := host == "" || ip != nil && !ip.IsLoopback(); open && !cfg.Access.Required() && !cfg.Access.AllowAnonymous {
		return exposureError(cfg.Listen)
	}
	return nil
}

func exposureError(listen string) error {
	return fmt.Errorf("%s is open to other hosts, and there is no sign-in: add users or a provider under \"sign_in\" in the config file,\n"+
		"or give --allow-anonymous if whoever can connect may read every page and silence alerts", listen)
}

// isLocal reports whether only this host can reach the server. A public URL
// elsewhere means a proxy, whose requests come from loopback too.
func (a *App) isLocal(cfg config.Config) bool {
	public := publicHost(cfg)
	return onLoopback(a.listener) && (public == "" || public == "localhost" || net.ParseIP(public).IsLoopback())
}

// openAuth also allows the public URL's host, the listen host and this machine's name.
func (a *App) openAuth(ctx context.Context, cfg config.Config) *auth.Authenticator {
	listening, _, _ := net.SplitHostPort(cfg.Listen)
	machine, _ := os.Hostname()
	access := cfg.Access
	for _, name := range []string{publicHost(cfg), listening, machine} {
		if name != "" {
			access.Hosts = append(slices.Clip(access.Hosts), strings.TrimSuffix(strings.ToLower(name), "."))
		}
	}
	return auth.Open(ctx, access, a.store, a.log)
}

func publicHost(cfg config.Config) string {
	public, err := url.Parse(cfg.PublicURL)
	if err != nil {
		return ""
	}
	return public.Hostname()
}
