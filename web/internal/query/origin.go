package query

import (
	"net/http"
	"net/url"
)

// Origin returns the server's base URL, as the sender of r has reached it.
func Origin(r *http.Request) string {
	origin := url.URL{Scheme: "http", Host: r.Host}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		origin.Scheme = "https"
	}
	return origin.String()
}
