package push

import "net/http"

// Access says why a request may not push, in words for its sender. A nil one lets nobody.
type Access func(*http.Request) error

func (a Access) check(r *http.Request) error {
	if a == nil {
		return refuse(http.StatusForbidden, "pushes are turned off")
	}
	if err := a(r); err != nil {
		return refuse(http.StatusUnauthorized, "%v", err)
	}
	return nil
}
