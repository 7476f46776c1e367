package query

import (
	"net/http"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	// ZoneParam chooses the time zone of a page, and of this browser's later ones.
	ZoneParam  = "tz"
	zoneCookie = "rackpulse_tz"
)

// Zone returns the reader's time zone: the URL's, else the one remembered, else
// UTC, which it also returns with an error.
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

// RememberZone keeps the zone that the URL chooses, if it chooses one.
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
