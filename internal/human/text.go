package human

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text makes untrusted text readable on one line. It escapes invalid bytes, control
// characters and bidirectional marks, so that these cannot make two names look alike.
func Text(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s // the common case
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

// Short is Text, cut to at most n characters.
func Short(text string, n int) string {
	s := []rune(Text(text))
	if len(s) > n {
		return string(s[:n-1]) + "…"
	}
	return string(s)
}
