// Package query reads and writes the state that a URL holds: the public URL's prefix,
// the team, the time range and zone, batching parameters and form fields. It also
// applies the team and kind filters to a cluster and to stored history.
package query

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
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
