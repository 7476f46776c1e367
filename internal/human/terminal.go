package human

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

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
