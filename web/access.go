package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// guard puts routes behind the sign-in. All that a stranger can reach is listed here.
func (s *server) guard(routes http.Handler) http.Handler {
	r := chi.NewRouter()
	r.Use(secureHeaders, compress(), query.AtPublicURL(s.PublicURL), middleware.GetHead)

	r.Get("/healthz", s.alive)
	r.Get("/readyz", s.ready)
	for _, file := range []*ui.StaticFile{ui.StyleSheet, ui.Script, ui.Favicon} {
		r.Method(http.MethodGet, file.Path(), file)
	}
	r.Method(http.MethodGet, "/favicon.ico", ui.Favicon) // asked for by pages of plain text
	if s.Ingest != nil {
		r.Handle("/ingest/*", s.Ingest)
		r.Handle("/v1/metrics", s.Ingest)
	}

	r.Group(func(r chi.Router) {
		r.Use(s.knownHostsOnly, s.sameSiteOnly)
		if s.locked() {
			s.signInRoutes(r)
		}
		r.With(s.admit).Mount("/", routes)
	})
	return r
}

// locked reports whether reading takes a sign-in or a token.
func (s *server) locked() bool { return s.Gate != nil && s.Gate.Required() }

// knownHostsOnly stops DNS rebinding. A hostile page has no token, so a program
// with one may use whatever name reaches us.
func (s *server) knownHostsOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Gate == nil || s.Gate.KnowsHost(r.Host) || s.Gate.TokenRole(r) != auth.Nobody {
			next.ServeHTTP(w, r)
			return
		}
		s.refuse(w, r, http.StatusMisdirectedRequest, "Rackpulse does not go by this name",
			fmt.Sprintf("If %.100q is its own, set --public-url, or list the name in --allowed-hosts.", r.Host))
	})
}

func (s *server) sameSiteOnly(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	if public, err := url.Parse(s.PublicURL); err == nil && public.Host != "" {
		// A proxy may change the Host header. A scheme and a host cannot be refused.
		_ = protection.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	}
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, r, http.StatusForbidden, "Another site sent this request", "Nothing was done. Behind a proxy, check --public-url.")
	}))
	return protection.Handler(next)
}

// admit lets in those with a role, and says who they are. With no sign-in, all are operators.
func (s *server) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor := auth.From(r.Context())
		switch {
		case s.locked():
			visitor = s.visitor(r)
			w.Header().Set("Cache-Control", "no-store") // or Back would show pages after signing out
		case visitor.Role == auth.Nobody:
			visitor.Role = auth.Operator
		}
		switch {
		case visitor.Role != auth.Nobody:
			next.ServeHTTP(w, r.WithContext(auth.With(r.Context(), visitor)))
		case wantsPage(r):
			redirect(w, r, ui.SignInLink(ui.SignInPath, returnTo(r)), http.StatusSeeOther)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="rackpulse"`)
			s.refuse(w, r, http.StatusUnauthorized, "This needs a sign-in or a token", `Send "Authorization: Bearer" with one whose scope is read or operate.`)
		}
	})
}

func (s *server) visitor(r *http.Request) auth.Visitor {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		if holder, ok := s.Gate.Holder(cookie.Value); ok {
			return holder
		}
	}
	return auth.Visitor{Role: s.Gate.TokenRole(r)}
}

// operatorsOnly guards a route that changes something.
func (s *server) operatorsOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !auth.From(r.Context()).CanOperate() {
			s.refuse(w, r, http.StatusForbidden, "Only an operator may do this", "A viewer can see everything, and change nothing.")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// wantsPage tells a browser's navigation from a script, and from the live refresh.
func wantsPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// refuse answers in the form that the sender reads, and tells nothing of any cluster.
func (s *server) refuse(w http.ResponseWriter, r *http.Request, status int, what, why string) {
	switch {
	case wantsPage(r):
		s.render(w, r, status, ui.Refusal(what, why))
	case strings.HasPrefix(r.URL.Path, "/api/"):
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]string{"error": what + ". " + why}) // fails only once the caller has gone
	default:
		http.Error(w, what+". "+why, status)
	}
}
