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

// allowance permits burst failures at once, and one more with each refill.
type allowance struct {
	from   client // zero for all together
	name   string // a digest; empty for all together
	burst  int
	refill time.Duration
}

// allowancesOf lists what a failure counts against. The tightest is one name from
// one client, so that a single stranger can lock nobody else out.
func allowancesOf(from client, name string) []allowance {
	name = digest(strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name))
	return []allowance{
		{from: from, name: name, burst: 5, refill: time.Minute},
		{from: from, burst: 20, refill: 15 * time.Second},
		{name: name, burst: 30, refill: 10 * time.Second},
	}
}

// throttle holds when each allowance will be whole again. It stays small, as
// every entry has cost a hash and is gone within minutes.
type throttle map[allowance]time.Time

// wait returns how long it is, in whole seconds, until all permit another attempt.
func (t throttle) wait(allowances []allowance) (longest time.Duration) {
	for _, a := range allowances {
		if whole, used := t[a]; used {
			longest = max(longest, time.Until(whole)-time.Duration(a.burst-1)*a.refill)
		}
	}
	return (longest + time.Second - 1).Truncate(time.Second)
}

func (t throttle) count(allowances []allowance) {
	now := time.Now()
	maps.DeleteFunc(t, func(_ allowance, whole time.Time) bool { return whole.Before(now) })
	for _, a := range allowances {
		whole, used := t[a]
		if !used {
			whole = now
		}
		t[a] = whole.Add(a.refill)
	}
}

// client is an IPv4 address, or the 64-bit network that one IPv6 host can choose from.
type client = netip.Prefix

// clientOf follows X-Forwarded-For back through the trusted proxies. Whatever
// stands before the first stranger is that stranger's own word.
func (g *Gate) clientOf(r *http.Request) client {
	addr := parseHop(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		trusted := slices.ContainsFunc(g.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(addr) })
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
