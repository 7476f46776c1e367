package textfile

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const sample = `# a comment does not continue \
acks=all
  ! nor this
linger.ms : 5
client.id   café

sasl.jaas.config=Module required \
    username="app" \
    # part of the value
ssl.truststore.location=C:\\certs\\
odd\ key\==a=b#c ${HOME}\t\u00e9\ud83d\ude00
bare
acks=1\`

var want = []Property{
	{"acks", "all", 2},
	{"linger.ms", "5", 4},
	{"client.id", "café", 5},
	{"sasl.jaas.config", `Module required username="app" # part of the value`, 7},
	{"ssl.truststore.location", `C:\certs\`, 10},
	{"odd key=", "a=b#c ${HOME}\té😀", 11},
	{"bare", "", 12},
	{"acks", "1", 13},
}

func TestPropertiesInEveryEncodingAndLineEnding(t *testing.T) {
	encodings := map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"Notepad":        unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"Latin-1":        charmap.ISO8859_1,
	}
	for name, enc := range encodings {
		for _, end := range []string{"\n", "\r\n", "\r", " \t\n"} {
			data, err := enc.NewEncoder().Bytes([]byte(strings.ReplaceAll(sample, "\n", end)))
			if err != nil {
				t.Fatal(err)
			}
			got, err := ParseProperties(data)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s, lines ended by %q: %v\n%s", name, end, err, diff)
			}
		}
	}
}

func TestErrorsQuoteNothing(t *testing.T) {
	for text, want := range map[string]string{
		"a=b\npassword=hunter2\\users": `line 2: \u must`,
		"password=hunter2\\u12":        `line 1: \u must`,
		"password=hunter2\x00\x01":     "line 1 is not valid text",
	} {
		_, err := ParseProperties([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestUnicodeEscapesRoundTrip(t *testing.T) {
	escape := func(s string) string {
		var b strings.Builder
		for _, unit := range utf16.Encode([]rune(s)) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
		return b.String()
	}
	rapid.Check(t, func(t *rapid.T) {
		want := Property{rapid.String().Draw(t, "key"), rapid.String().Draw(t, "value"), 1}
		got, err := ParseProperties([]byte(escape(want.Key) + "=\\\n  " + escape(want.Value)))
		if err != nil || len(got) != 1 || got[0] != want {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
