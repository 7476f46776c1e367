package auth

import (
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"
)

// limit permits burst failures at once, and one more after each refill interval.
type limit struct {
	from   client // zero for all clients
	name   string // a digest; empty for all names
	burst  int
	refill time.Duration
}

// limitsFor lists the limits that a failure counts against. The tightest is for one
// name from one client, so that a single attacker cannot lock anyone else out.
func limitsFor(from client, name string) []limit {
	name = digest(strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name))
	return []limit{
		{from: from, name: name, burst: 5, refill: time.Minute},
		{from: from, burst: 20, refill: 15 * time.Second},
		{name: name, burst: 30, refill: 10 * time.Second},
	}
}

// throttle holds the time at which each limit is fully refilled. It stays small, since
// each entry costs a bcrypt check and expires within minutes.
type throttle map[limit]time.Time

// wait returns the time, in whole seconds, until every limit permits another attempt.
func (t throttle) wait(limits []limit) (longest time.Duration) {
	for _, l := range limits {
		if refilled, used := t[l]; used {
			longest = max(longest, time.Until(refilled)-time.Duration(l.burst-1)*l.refill)
		}
	}
	return (longest + time.Second - 1).Truncate(time.Second)
}

func (t throttle) count(limits []limit) {
	now := time.Now()
	maps.DeleteFunc(t, func(_ limit, refilled time.Time) bool { return refilled.Before(now) })
	for _, l := range limits {
		refilled, used := t[l]
		if !used {
			refilled = now
		}
		t[l] = refilled.Add(l.refill)
	}
}

// client is an IPv4 address, or an IPv6 /64, since one host can use any address in it.
type client = netip.Prefix

// clientOf follows X-Forwarded-For back through the trusted proxies. It ignores entries
// before the first untrusted address, because that sender could have forged them.
func (a *Authenticator) clientOf(r *http.Request) client {
	addr := parseHop(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		trusted := slices.ContainsFunc(a.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(addr) })
		sender := parseHop(strings.TrimSpace(hop))
		if !trusted || !sender.IsValid() {
			break
		}
		addr = sender
	}
	return netip.PrefixFrom(addr, min(addr.BitLen(), 64)).Masked()
}

// parseHop reads an address with or without a port.
func parseHop(text string) netip.Addr {
	addr, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}
