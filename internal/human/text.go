package human

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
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

var unescapeQuotes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// Terminal writes invalid bytes and all invisible characters as Go escapes, so that
// text cannot move the cursor, start a new line or reorder the output.
func Terminal(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return unescapeQuotes.Replace(quoted[1 : len(quoted)-1])
}

// TerminalJSON escapes the characters that encoding/json lets through and a terminal
// may obey, such as U+009B. The document's meaning is unchanged.
func TerminalJSON(document []byte) string {
	var b strings.Builder
	for _, r := range string(document) {
		if r == '\n' || unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
