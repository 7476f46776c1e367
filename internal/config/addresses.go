package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var hostName = regexp.MustCompile(`^[A-Za-z0-9_.-]*$`)

// splitAddress reports whether text is HOST:PORT. The host may be empty.
func splitAddress(text string) (host string, port uint64, ok bool) {
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		return "", 0, false
	}
	if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
		return "", 0, false
	}
	port, err = strconv.ParseUint(portText, 10, 16)
	return host, port, err == nil
}

func parseListen(text string) (string, error) {
	if _, _, ok := splitAddress(text); !ok {
		return "", fmt.Errorf("%q is not an address: write HOST:PORT with a port up to 65535, such as 127.0.0.1:8080", text)
	}
	return text, nil
}

func parseBrokers(text string) ([]string, error) {
	if strings.Contains(text, "@") {
		return nil, errors.New("a broker's address takes no user or password: write HOST:PORT")
	}
	return each(parseBroker)(text)
}

var listenerPrefix = regexp.MustCompile(`(?i)^(sasl_)?(plaintext|ssl)://`)

// parseBroker ignores a prefix such as SASL_SSL://, as Java does.
func parseBroker(text string) (string, error) {
	address := listenerPrefix.ReplaceAllString(text, "")
	if host, port, ok := splitAddress(address); !ok || host == "" || port == 0 {
		return "", fmt.Errorf("%q is not a broker's address: write HOST:PORT with a port from 1 to 65535, such as localhost:9092", text)
	}
	return address, nil
}

// httpURL parses an http or https URL that has a host.
func httpURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// isSecure reports whether requests to u are encrypted or stay on this host.
func isSecure(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Hostname() == "localhost" || addr.IsLoopback()
}

// nextURL finds where another URL begins. A comma alone may be part of a query.
var nextURL = regexp.MustCompile(`(?i)[,\s]+(https?://)`)

func parseTargets(text string) ([]string, error) {
	return parseURLs(text, "a URL to scrape", "http://app-1:9404/metrics")
}

func parseConnectURLs(text string) ([]string, error) {
	return parseURLs(text, "the URL of a Connect worker", "http://connect-1:8083")
}

func parseURLs(text, what, example string) ([]string, error) {
	targets := strings.Split(nextURL.ReplaceAllString(strings.Trim(text, ", "), "\n$1"), "\n")
	for i, target := range targets {
		u, ok := httpURL(target)
		if !ok {
			return nil, fmt.Errorf("%q is not %s: write it in full, such as %s", redacted(target), what, example)
		}
		targets[i] = u.String()
	}
	return targets, nil
}

// redacted hides the parts of a malformed URL that may hold a secret.
func redacted(target string) string {
	if at := strings.LastIndexByte(target, '@'); at >= 0 {
		target = "…" + target[at:]
	}
	if before, _, found := strings.Cut(target, "?"); found {
		target = before + "?…"
	}
	return target
}

func parseSubnet(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return prefix, fmt.Errorf("%q is not a subnet: write an address with its prefix length, such as 10.0.0.0/20", text)
	}
	return prefix.Masked(), nil
}

// pathPrefix matches paths that need no escaping in a page, cookie or JSON, and have no "..".
var pathPrefix = regexp.MustCompile(`^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*$`)

// ownRoutes cannot begin a prefix. A proxy may keep or strip the prefix, and with one
// of these Rackpulse could not tell which it did.
var ownRoutes = []string{"api", "clusters", "healthz", "ingest", "metrics", "readyz", "sign-in", "sign-out", "static", "v1"}

func parsePublicURL(text string) (string, error) {
	u, ok := httpURL(strings.TrimRight(text, "/"))
	if !ok || u.User != nil || strings.ContainsAny(text, "?#|") {
		return "", fmt.Errorf("%q is not a valid public URL: write a plain URL, such as https://rackpulse.example.com", redacted(text))
	}
	if !pathPrefix.MatchString(u.EscapedPath()) {
		return "", fmt.Errorf("the path %q cannot be a prefix: use letters, digits, '-', '_' and '.', as in /tools/rackpulse", u.EscapedPath())
	}
	if first, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/"); slices.Contains(ownRoutes, first) {
		return "", fmt.Errorf("a prefix cannot begin with /%s, which is a route of Rackpulse's own", first)
	}
	// Browsers send the host in lower case, and omit the scheme's default port.
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.String(), nil
}
