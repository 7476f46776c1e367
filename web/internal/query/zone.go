package query

import (
	"net/http"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	// ZoneParam sets the time zone of this page and, through a cookie, of later ones.
	ZoneParam  = "tz"
	zoneCookie = "rackpulse_tz"
)

// Zone returns the time zone in the URL, else the one in the cookie, else UTC. With an
// error it returns UTC.
func Zone(r *http.Request) (*time.Location, error) {
	if name := r.URL.Query().Get(ZoneParam); name != "" {
		return parseZone(name)
	}
	if remembered, err := r.Cookie(zoneCookie); err == nil {
		zone, _ := parseZone(remembered.Value)
		return zone, nil
	}
	return time.UTC, nil
}

// RememberZone stores the URL's time zone, if it has a valid one, in a cookie.
func RememberZone(w http.ResponseWriter, r *http.Request) {
	if zone, err := parseZone(r.URL.Query().Get(ZoneParam)); err == nil {
		http.SetCookie(w, &http.Cookie{
			Name: zoneCookie, Value: zone.String(), Path: "/", MaxAge: int((365 * day).Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
	}
}

func parseZone(text string) (*time.Location, error) {
	if zone, ok := human.TimeZone(strings.TrimSpace(text)); ok {
		return zone, nil
	}
	return time.UTC, &Error{ZoneParam, text, "UTC or a zone such as Europe/Berlin"}
}
