package human

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Terminal spells as Go escapes whatever could move the cursor, start a new line or
// reorder text, and bytes that are not UTF-8.
func Terminal(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || !unicode.IsGraphic(r) {
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		} else {
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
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
