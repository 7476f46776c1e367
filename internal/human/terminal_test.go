package human

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTerminalEscapes(t *testing.T) {
	const want = `é "a" C:\\"b\ \x1b[2J\u009b\r\n\u202e\xff`
	if got := Terminal("é \"a\" C:\\\\\"b\\ \x1b[2J\u009b\r\n\u202e\xff"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNothingPrintedIsAControlCharacter(t *testing.T) {
	isControl := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }
	rapid.Check(t, func(t *rapid.T) {
		if got := Terminal(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))); !utf8.ValidString(got) || strings.ContainsFunc(got, isControl) {
			t.Errorf("Terminal gave %q", got)
		}

		name := rapid.String().Draw(t, "name")
		document, err := json.Marshal(name)
		if err != nil {
			t.Fatal(err)
		}
		var back string
		safe := TerminalJSON(document)
		if err := json.Unmarshal([]byte(safe), &back); err != nil || back != name || strings.ContainsFunc(safe, isControl) {
			t.Errorf("TerminalJSON gave %q: %v", safe, err)
		}
	})
}
