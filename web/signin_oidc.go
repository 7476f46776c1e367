package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/auth/oidc"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

const (
	providerPath = ui.SignInPath + "/oidc"
	callbackPath = providerPath + "/callback"

	// attemptCookie is the prefix of a cookie's name. The attempt's state follows it, so
	// that each tab has its own cookie.
	attemptCookie  = "rackpulse_attempt_"
	attemptTimeout = 15 * time.Minute
)

type singleSignOn struct {
	*server
	provider *oidc.Provider
}

func (s singleSignOn) begin(w http.ResponseWriter, r *http.Request) {
	attempt, next := oidc.NewAttempt(), localPath(r.URL.Query().Get("next"))
	address, err := s.provider.Begin(r.Context(), attempt)
	if err != nil {
		s.Logger.ErrorContext(r.Context(), "the identity provider cannot be used", "error", err)
		s.showFailure(w, r, http.StatusServiceUnavailable, next, "The identity provider cannot be reached. Rackpulse's log says why.")
		return
	}
	setCookie(w, r, attemptCookie+attempt.State(), string(attempt)+":"+url.QueryEscape(next), callbackPath, attemptTimeout)
	http.Redirect(w, r, address, http.StatusSeeOther)
}

func (s singleSignOn) finish(w http.ResponseWriter, r *http.Request) {
	params := r.URL.Query()
	cookie, err := r.Cookie(attemptCookie + params.Get("state"))
	if err != nil {
		s.showFailure(w, r, http.StatusBadRequest, "/", "That sign-in took too long, or began in another browser. Try again.")
		return
	}
	setCookie(w, r, cookie.Name, "", callbackPath, -time.Second)
	attempt, escaped, _ := strings.Cut(cookie.Value, ":")
	next, _ := url.QueryUnescape(escaped)
	next = localPath(next)

	who, err := s.provider.Finish(r.Context(), oidc.Attempt(attempt), params)
	if err != nil {
		s.Logger.WarnContext(r.Context(), "a sign-in through the identity provider failed", "error", err)
		status, notice := http.StatusBadGateway, "The identity provider's answer could not be used."
		if errors.Is(err, oidc.ErrDeclined) {
			status, notice = http.StatusForbidden, "The identity provider did not sign you in."
		}
		s.showFailure(w, r, status, next, notice+" Rackpulse's log says why.")
		return
	}
	session, err := s.Gate.SignInByProvider(r, who)
	if err != nil {
		s.showFailure(w, r, http.StatusForbidden, next, who.Name+" is in no group that may use Rackpulse. Ask whoever runs it for access.")
		return
	}
	s.startSession(w, r, session, next)
}

func (s singleSignOn) showFailure(w http.ResponseWriter, r *http.Request, status int, next, notice string) {
	s.showSignIn(w, r, status, ui.SignIn{Next: next, Status: format.Critical, Notice: notice})
}
