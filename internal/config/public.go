package config

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// pathPrefix needs no escaping in a page, a cookie or JSON, and holds no "..".
var pathPrefix = regexp.MustCompile(`^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*$`)

// ownPaths cannot begin a prefix. A proxy may pass the prefix on or take it off,
// and with one of these there would be no telling which it did.
var ownPaths = []string{"api", "clusters", "healthz", "ingest", "metrics", "readyz", "sign-in", "sign-out", "static", "v1"}

func parsePublicURL(text string) (string, error) {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#|") {
		return "", fmt.Errorf("%q is not where readers reach Rackpulse: write a plain URL, such as https://rackpulse.example.com", redacted(text))
	}
	if !pathPrefix.MatchString(u.EscapedPath()) {
		return "", fmt.Errorf("the path %q cannot be a prefix: use letters, digits, '-', '_' and '.', as in /tools/rackpulse", u.EscapedPath())
	}
	if first, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/"); slices.Contains(ownPaths, first) {
		return "", fmt.Errorf("a prefix cannot begin with /%s, which is a route of Rackpulse's own", first)
	}
	// Browsers send a host in lower case, and without its scheme's own port.
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.String(), nil
}
