package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// pathPrefix matches paths that need no escaping in a page, cookie or JSON, and have no "..".
var pathPrefix = regexp.MustCompile(`^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*$`)

// ownRoutes cannot begin a prefix. A proxy may keep or strip the prefix, and with one
// of these Rackpulse could not tell which it did.
var ownRoutes = []string{"api", "clusters", "healthz", "ingest", "metrics", "readyz", "sign-in", "sign-out", "static", "v1"}

func parsePublicURL(text string) (string, error) {
	u, ok := httpURL(strings.TrimRight(text, "/"))
	if !ok || u.User != nil || strings.ContainsAny(text, "?#|") {
		return "", fmt.Errorf("%q is not where readers reach Rackpulse: write a plain URL, such as https://rackpulse.example.com", redacted(text))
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
