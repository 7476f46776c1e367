package web

import (
	"net/http"

	"github.com/rackpulse/rackpulse/internal/auth"
)

// admit says who is asking. With no sign-in, that is an operator.
func (s *server) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if auth.From(r.Context()).Role == auth.Nobody {
			r = r.WithContext(auth.With(r.Context(), auth.Visitor{Role: auth.Operator}))
		}
		next.ServeHTTP(w, r)
	})
}

// operatorsOnly guards a route that changes something.
func (s *server) operatorsOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !auth.From(r.Context()).CanOperate() {
			http.Error(w, "only an operator may do this", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
