package query

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

type publicKey struct{}

// AtPublicURL returns middleware that records the public URL in each request's context
// and strips its path prefix from the request. publicURL is empty or has no trailing
// slash.
func AtPublicURL(publicURL string) func(http.Handler) http.Handler {
	public, err := url.Parse(publicURL)
	if err != nil || public.Host == "" {
		return func(next http.Handler) http.Handler { return next }
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r = r.WithContext(context.WithValue(r.Context(), publicKey{}, public))
			r.URL = stripPrefix(public.Path, *r.URL)
			next.ServeHTTP(w, r)
		})
	}
}

// stripPrefix accepts a path that lacks the prefix, because some proxies strip it
// themselves, and probes and pushes may bypass the proxy.
func stripPrefix(prefix string, u url.URL) *url.URL {
	switch {
	case u.Path == prefix:
		u.Path, u.RawPath = "/", ""
	case strings.HasPrefix(u.Path, prefix+"/"):
		u.Path, u.RawPath = u.Path[len(prefix):], strings.TrimPrefix(u.RawPath, prefix)
	}
	return &u
}

// Prefix returns the public URL's path, which may be empty. Every path in a response
// must begin with it.
func Prefix(ctx context.Context) string {
	if public, ok := ctx.Value(publicKey{}).(*url.URL); ok {
		return public.Path
	}
	return ""
}

// BaseURL returns the public URL or, if there is none, the scheme and host that r was sent to.
func BaseURL(r *http.Request) string {
	if public, ok := r.Context().Value(publicKey{}).(*url.URL); ok {
		return public.String()
	}
	reached := url.URL{Scheme: "http", Host: r.Host}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		reached.Scheme = "https"
	}
	return reached.String()
}
