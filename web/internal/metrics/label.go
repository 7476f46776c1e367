package metrics

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// label makes a name valid UTF-8, as label values must be, and keeps different names
// distinct: each invalid byte becomes U+FFFD and its hex code. The bytes of a real
// U+FFFD are escaped too, so that no name can equal another's escaped form.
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
