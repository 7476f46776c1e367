package query

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// Carried is the name of the hidden field in which a GET form keeps the rest of the
// query, still encoded. One field for each parameter would not work, because browsers
// rewrite the invalid UTF-8 and line breaks that a group's name may hold.
const Carried = "carried"

// Carry returns the value of a form's Carried field: u's query without drop.
func Carry(u *url.URL, drop ...string) string {
	values := u.Query()
	for _, name := range drop {
		values.Del(name)
	}
	return values.Encode()
}

// Address is the view that a request asks for, as a query that gives anyone the same view.
type Address struct {
	// Query has a form's fields merged into it, its times in UTC and the chosen zone by its
	// proper name. It leaves out a Mistake, so that the page stays as it was.
	Query     url.Values
	Zone      *time.Location
	Submitted bool     // a form sent the request
	Mistake   *Mistake // nil if the zone and the range are valid
}

// Mistake is a bad field of a form, with all that was typed into the form.
type Mistake struct {
	Error
	Typed url.Values
}

// In reports whether the mistake is in one of the fields. m may be nil.
func (m *Mistake) In(fields ...string) bool { return m != nil && slices.Contains(fields, m.Name) }

// ReadAddress reads a request's query, and the time zone in its cookie.
func ReadAddress(r *http.Request, now time.Time) Address {
	typed := r.URL.Query()
	before, _ := url.ParseQuery(typed.Get(Carried)) // keeps the pairs that can be read
	a := Address{Query: maps.Clone(before), Submitted: typed.Has(Carried)}
	maps.Copy(a.Query, typed)
	if a.Submitted {
		maps.DeleteFunc(a.Query, func(name string, _ []string) bool {
			return name == Carried || typed.Has(name) && typed.Get(name) == ""
		})
	}
	undo := func(err error, names ...string) {
		if bad, ok := errors.AsType[*Error](err); ok {
			a.Mistake = &Mistake{*bad, typed}
		}
		for _, name := range names {
			a.Query.Del(name)
			if before.Has(name) {
				a.Query[name] = before[name]
			}
		}
	}

	if _, err := parseZone(a.Query.Get(ZoneParam)); err != nil && a.Query.Get(ZoneParam) != "" {
		undo(err, ZoneParam)
	}
	a.Zone = time.UTC
	if zone := chosenZone(a.Query, r); zone != nil {
		a.Zone = zone
		a.Query.Set(ZoneParam, zone.String())
	}

	if typed.Has("from") || typed.Has("to") {
		window, err := fixedWindow(a.Query, now.In(a.Zone))
		if err != nil {
			undo(err, "from", "to", "range")
		} else {
			a.Query.Del("range")
			maps.Copy(a.Query, (&url.URL{RawQuery: window.Chosen}).Query())
		}
	}
	return a
}
