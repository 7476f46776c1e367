package web

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/auth/oidc"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

const (
	sessionCookie = "rackpulse_session"
	// maxReturnBytes keeps the escaped return path within a cookie's 4 KiB.
	maxReturnBytes = 1200
	maxFormBytes   = 8 << 10
)

func (s *server) signInRoutes(r chi.Router) {
	r.Get(ui.SignInPath, s.signInForm)
	r.Post(ui.SignInPath, s.signInByPassword)
	r.Post(ui.SignOutPath, s.signOut)
	if s.Gate.OIDC != nil {
		sso := singleSignOn{s, oidc.New(s.Gate.OIDC, s.PublicURL+callbackPath)}
		r.Get(providerPath, sso.begin)
		r.Get(callbackPath, sso.finish)
	}
}

func (s *server) signInForm(w http.ResponseWriter, r *http.Request) {
	page := ui.SignIn{Next: localPath(r.URL.Query().Get("next"))}
	if s.visitor(r).Role != auth.Nobody {
		redirect(w, r, page.Next, http.StatusSeeOther)
		return
	}
	if r.URL.Query().Has("signed-out") {
		page.Status, page.Notice = format.Good, "You are signed out."
	} else if len(r.CookiesNamed(sessionCookie)) > 0 {
		page.Status, page.Notice = format.Notice, "Your session has ended."
	}
	s.showSignIn(w, r, http.StatusOK, page)
}

func (s *server) showSignIn(w http.ResponseWriter, r *http.Request, status int, page ui.SignIn) {
	page.Passwords = len(s.Gate.Users) > 0
	if provider := s.Gate.OIDC; provider != nil {
		// The link uses the public URL, so that the attempt's cookie is set on the host that the
		// provider redirects to.
		page.Provider, page.ProviderLink = provider.Label, ui.SignInLink(s.PublicURL+providerPath, page.Next)
	}
	w.Header().Set("Cache-Control", "no-store")
	s.render(w, r, status, ui.SignInPage(page))
}

func (s *server) signInByPassword(w http.ResponseWriter, r *http.Request) {
	page := ui.SignIn{Next: "/", Status: format.Critical, Notice: "The form could not be read."}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if r.ParseForm() != nil {
		s.showSignIn(w, r, http.StatusBadRequest, page)
		return
	}
	page.Next, page.Name = localPath(r.PostForm.Get("next")), r.PostForm.Get("name")
	session, err := s.Gate.SignInByPassword(r, page.Name, r.PostForm.Get("password"))
	if throttled, ok := errors.AsType[*auth.ThrottledError](err); ok {
		w.Header().Set("Retry-After", strconv.Itoa(int(throttled.Wait.Seconds())))
		page.Status, page.Notice = format.Warning, "Too many attempts. Try again in "+human.Duration(throttled.Wait)+"."
		s.showSignIn(w, r, http.StatusTooManyRequests, page)
		return
	}
	if err != nil {
		page.Notice = "The name or password is wrong."
		s.showSignIn(w, r, http.StatusForbidden, page)
		return
	}
	s.startSession(w, r, session, page.Next)
}

func (s *server) startSession(w http.ResponseWriter, r *http.Request, session auth.SessionCookie, next string) {
	s.endSessions(r)
	setCookie(w, r, sessionCookie, session.Key, "", session.Lifetime)
	redirect(w, r, next, http.StatusSeeOther)
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) {
	s.endSessions(r)
	setCookie(w, r, sessionCookie, "", "", -time.Second)
	redirect(w, r, ui.SignInPath+"?signed-out", http.StatusSeeOther)
}

func (s *server) endSessions(r *http.Request) {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		s.Gate.SignOut(r.Context(), cookie.Value)
	}
}

// setCookie sets a cookie for the routes under subPath, or removes it if maxAge is
// negative. SameSite is Lax, so that a link in an alert opens signed in.
func setCookie(w http.ResponseWriter, r *http.Request, name, value, subPath string, maxAge time.Duration) {
	// Prefer the Origin header: the form may have been opened on a forwarded port that
	// bypasses the proxy.
	origin := r.Header.Get("Origin")
	if !strings.HasPrefix(origin, "http://") && !strings.HasPrefix(origin, "https://") {
		origin = query.BaseURL(r)
	}
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: path.Join("/", query.Prefix(r.Context()), subPath), MaxAge: int(maxAge.Seconds()),
		HttpOnly: true, Secure: strings.HasPrefix(origin, "https://"), SameSite: http.SameSiteLaxMode,
	})
}

// returnTo returns the path to open after signing in. Only a GET can be repeated.
func returnTo(r *http.Request) string {
	if r.Method != http.MethodGet {
		return "/"
	}
	return localPath(r.URL.RequestURI())
}

// localPath returns next if it can lead only to one of Rackpulse's pages, and otherwise "/".
func localPath(next string) string {
	u, err := url.ParseRequestURI(next)
	if err != nil || len(next) > maxReturnBytes || next[0] != '/' || strings.Contains(u.Path, `\`) ||
		u.Path != path.Clean(u.Path) && u.Path != path.Clean(u.Path)+"/" || strings.HasPrefix(u.Path, "//") {
		return "/"
	}
	return next
}
