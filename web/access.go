package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// withAccessControl puts routes behind the sign-in. Every route that needs no sign-in is
// listed here.
func (s *server) withAccessControl(routes http.Handler) http.Handler {
	r := chi.NewRouter()
	r.Use(secureHeaders, compress(), query.AtPublicURL(s.PublicURL), middleware.GetHead)

	r.Get("/healthz", s.healthz)
	r.Get("/readyz", s.readyz)
	for _, file := range []*ui.StaticFile{ui.StyleSheet, ui.Script, ui.Favicon} {
		r.Method(http.MethodGet, file.Path(), file)
	}
	r.Method(http.MethodGet, "/favicon.ico", ui.Favicon) // browsers request it for plain-text pages
	if s.Ingest != nil {
		r.Handle("/ingest/*", s.Ingest)
		r.Handle("/v1/metrics", s.Ingest)
	}

	r.Group(func(r chi.Router) {
		r.Use(s.knownHostsOnly, s.sameSiteOnly)
		if s.signInRequired() {
			s.signInRoutes(r)
		}
		r.With(s.authenticate, takeTurns(), s.limitToClusters()).Mount("/", routes)
	})
	return r
}

// signInRequired reports whether reading needs a sign-in or a token.
func (s *server) signInRequired() bool { return s.Gate != nil && s.Gate.Required() }

// knownHostsOnly prevents DNS rebinding. A request with a valid token may use any host
// name, because an attacker's page has no token.
func (s *server) knownHostsOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Gate == nil || s.Gate.AllowsHost(r.Host) || s.Gate.TokenVisitor(r).Role != auth.Nobody {
			next.ServeHTTP(w, r)
			return
		}
		s.refuse(w, r, http.StatusMisdirectedRequest, "Rackpulse does not accept this host name",
			fmt.Sprintf("To use %.100q for Rackpulse, set --public-url, or list the name in --allowed-hosts.", r.Host))
	})
}

func (s *server) sameSiteOnly(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	if public, err := url.Parse(s.PublicURL); err == nil && public.Host != "" {
		// A proxy may change the Host header. AddTrustedOrigin cannot fail for a scheme and a host.
		_ = protection.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	}
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, r, http.StatusForbidden, "Another site sent this request", "Nothing was done. Behind a proxy, check --public-url.")
	}))
	return protection.Handler(next)
}

// authenticate rejects a request that has no role, and puts the visitor in the context
// of the others. Without a sign-in, everyone is an operator.
func (s *server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor := auth.From(r.Context())
		switch {
		case s.signInRequired():
			visitor = s.visitor(r)
			w.Header().Set("Cache-Control", "no-store") // or Back would show pages after signing out
		case visitor.Role == auth.Nobody:
			visitor.Role = auth.Operator
		}
		switch {
		case visitor.Role != auth.Nobody:
			next.ServeHTTP(w, r.WithContext(auth.With(r.Context(), visitor)))
		case wantsPage(r) && isConfigCheck(r):
			s.render(w, r, http.StatusUnauthorized, ui.SignInAndResend(localPath(r.URL.RequestURI())))
		case wantsPage(r):
			redirect(w, r, ui.SignInLink(ui.SignInPath, returnTo(r)), http.StatusSeeOther)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="rackpulse"`)
			s.refuse(w, r, http.StatusUnauthorized, "This needs a sign-in or a token", `Send "Authorization: Bearer" with a token whose scope is read or operate.`)
		}
	})
}

func (s *server) visitor(r *http.Request) auth.Visitor {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		if visitor, ok := s.Gate.VisitorOf(cookie.Value); ok {
			return visitor
		}
	}
	return s.Gate.TokenVisitor(r)
}

// operatorsOnly protects a route that changes something.
func (s *server) operatorsOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !auth.From(r.Context()).CanOperate() {
			s.refuse(w, r, http.StatusForbidden, "Only an operator may do this", "A viewer can see everything, and change nothing.")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// wantsPage reports whether r is a browser's navigation, and not a script or the live refresh.
func wantsPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// refuse writes an error as HTML, JSON or text, to suit the sender. It reveals nothing
// about any cluster.
func (s *server) refuse(w http.ResponseWriter, r *http.Request, status int, what, why string) {
	switch {
	case wantsPage(r):
		s.render(w, r, status, ui.Refusal(what, why))
	case strings.HasPrefix(r.URL.Path, "/api/"):
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]string{"error": what + ". " + why}) // fails only if the client has disconnected
	default:
		http.Error(w, what+". "+why, status)
	}
}

func (*server) healthz(w http.ResponseWriter, _ *http.Request) { writeText(w, "ok\n") }

func (s *server) readyz(w http.ResponseWriter, _ *http.Request) {
	if !s.Present.Ready() {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	writeText(w, "ok\n")
}

func writeText(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text) // fails only if the client has disconnected
}
