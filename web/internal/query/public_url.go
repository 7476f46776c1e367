package query

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

type publicKey struct{}

// AtPublicURL returns the middleware for a public URL, which is empty or has no trailing slash.
func AtPublicURL(publicURL string) func(http.Handler) http.Handler {
	public, err := url.Parse(publicURL)
	if err != nil || public.Host == "" {
		return func(next http.Handler) http.Handler { return next }
	}
	rules := rulesFor(public.Path)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r = r.WithContext(context.WithValue(r.Context(), publicKey{}, public))
			if public.Path == "" {
				next.ServeHTTP(w, r)
				return
			}
			r.URL = without(public.Path, *r.URL)
			prefixed := &response{ResponseWriter: w, prefix: public.Path, rules: rules}
			next.ServeHTTP(prefixed, r)
			prefixed.finish()
		})
	}
}

// without leaves a path that lacks the prefix as it is: some proxies take it off
// themselves, and probes and pushes may come directly.
func without(prefix string, u url.URL) *url.URL {
	switch {
	case u.Path == prefix:
		u.Path, u.RawPath = "/", ""
	case strings.HasPrefix(u.Path, prefix+"/"):
		u.Path, u.RawPath = u.Path[len(prefix):], strings.TrimPrefix(u.RawPath, prefix)
	}
	return &u
}

// Prefix returns the public URL's path.
func Prefix(r *http.Request) string {
	if public, ok := r.Context().Value(publicKey{}).(*url.URL); ok {
		return public.Path
	}
	return ""
}

// BaseURL returns the public URL or, if there is none, where the sender of r has reached us.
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
