package query

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	// ZoneParam sets the time zone of a page, and of the pages that it links to.
	ZoneParam  = "tz"
	zoneCookie = "rackpulse_tz"
)

// chosenZone returns the time zone in values, else the one in the cookie, else nil.
func chosenZone(values url.Values, r *http.Request) *time.Location {
	if zone, err := parseZone(values.Get(ZoneParam)); err == nil {
		return zone
	}
	if remembered, err := r.Cookie(zoneCookie); err == nil {
		zone, _ := parseZone(remembered.Value)
		return zone
	}
	return nil
}

// RememberZone stores the time zone of the request's URL in a cookie. The zone of a link,
// which may be someone else's, does not replace one that is already stored.
func RememberZone(w http.ResponseWriter, r *http.Request) {
	values := r.URL.Query()
	zone, err := parseZone(values.Get(ZoneParam))
	if err != nil || !values.Has(Carried) && chosenZone(nil, r) != nil {
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: zoneCookie, Value: zone.String(), Path: "/", MaxAge: int((365 * day).Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

// abbreviations holds those that mean one zone. CST, IST and BST each mean several.
var abbreviations = map[string]string{
	"gmt": "UTC",
	"wet": "Europe/Lisbon", "west": "Europe/Lisbon",
	"cet": "Europe/Berlin", "cest": "Europe/Berlin",
	"eet": "Europe/Athens", "eest": "Europe/Athens",
	"est": "America/New_York", "edt": "America/New_York",
	"pst": "America/Los_Angeles", "pdt": "America/Los_Angeles",
	"jst": "Asia/Tokyo",
}

// parseZone reads a zone's name in any case, or its abbreviation.
func parseZone(text string) (*time.Location, error) {
	typed := strings.Join(strings.Fields(text), "_")
	for _, name := range []string{abbreviations[strings.ToLower(typed)], properCase(typed), typed} {
		if zone, ok := human.TimeZone(name); ok {
			return zone, nil
		}
	}
	return nil, &Error{ZoneParam, text, "UTC or a zone such as Europe/Berlin"}
}

var (
	zoneWord = regexp.MustCompile(`[a-z]+`)
	// irregularWords are the words of zones' names that do not simply begin with a capital.
	irregularWords = map[string]string{
		"of": "of", "es": "es", "au": "au", "us": "US", "gmt": "GMT", "utc": "UTC", "mcmurdo": "McMurdo", "dumontdurville": "DumontDUrville",
	}
)

// properCase spells a name as the zone database does, which Go can neither list nor search.
func properCase(name string) string {
	return zoneWord.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string {
		if spelled, irregular := irregularWords[word]; irregular {
			return spelled
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
}
