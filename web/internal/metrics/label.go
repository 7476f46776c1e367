package metrics

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// label makes a name from Kafka valid UTF-8, as label values must be, and keeps
// different names apart: each bad byte becomes U+FFFD and its hex code. So do
// the bytes of a real U+FFFD, or a name could pose as another's escape.
func label(name string) string {
	if !strings.ContainsRune(name, utf8.RuneError) {
		return name
	}
	var escaped strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError {
			size = 1
			fmt.Fprintf(&escaped, "%c%02x", utf8.RuneError, name[0])
		} else {
			escaped.WriteRune(r)
		}
		name = name[size:]
	}
	return escaped.String()
}
