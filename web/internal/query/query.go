// Package query reads and writes the state that a URL holds: the public URL's prefix,
// the team, the time range and zone, batching parameters and form fields. It also
// applies the team and kind filters to a cluster and to stored history.
package query

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Error describes a bad parameter.
type Error struct {
	Name, Value string
	Want        string // what it should have been
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s is %.80q, but must be %s", e.Name, e.Value, e.Want)
}

// NotOneOf returns the *Error for a value that is none of a parameter's choices.
func NotOneOf(name, value string, choices []string) error {
	return &Error{name, value, "one of " + strings.Join(choices, ", ")}
}

// Int reads a whole number from least to most, or returns fallback if there is none. It
// also accepts 1e3 and 5.0, which a browser's number field allows.
func Int[N int | int64](values url.Values, name string, fallback, least, most N) (N, error) {
	text := strings.TrimSpace(values.Get(name))
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
		return 0, &Error{name, text, fmt.Sprintf("a whole number from %d to %d", least, most)}
	}
	return N(n), nil
}

// With returns a link to u with some parameters replaced. pairs alternates names
// and values; an empty value removes its parameter.
func With(u *url.URL, pairs ...string) string {
	values := u.Query()
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		values.Del(pairs[0])
		if pairs[1] != "" {
			values.Set(pairs[0], pairs[1])
		}
	}
	return (&url.URL{Path: u.Path, RawQuery: values.Encode()}).String()
}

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

// Unpack turns the URL that such a form submitted into an ordinary link. It returns
// false for any other URL. It converts times typed in zone to UTC.
func Unpack(u *url.URL, zone *time.Location) (string, bool) {
	fields := u.Query()
	if !fields.Has(Carried) {
		return "", false
	}
	values := (&url.URL{RawQuery: fields.Get(Carried)}).Query()
	maps.Copy(values, fields)
	maps.DeleteFunc(values, func(name string, _ []string) bool {
		return name == Carried || fields.Has(name) && fields.Get(name) == ""
	})
	for _, name := range []string{"from", "to"} {
		if t, err := time.ParseInLocation(WallClock, fields.Get(name), zone); err == nil {
			values.Set(name, t.UTC().Format(time.RFC3339))
		}
	}
	return (&url.URL{Path: u.Path, RawQuery: values.Encode()}).String(), true
}
