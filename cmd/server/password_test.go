package main

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rackpulse/rackpulse/internal/testkit"
)

func TestPasswordsFromAPipe(t *testing.T) {
	const password = " correct\u00a0horse "
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(password + "\r\n")
	testkit.Must(t, err)
	for _, input := range []string{password, "\uFEFF" + password + "\r\n", utf16} {
		if got, err := readPassword(strings.NewReader(input)); got != password || err != nil {
			t.Errorf("%q was read as %q, %v", input, got, err)
		}
	}
	for input, want := range map[string]string{
		"short\n":                   "at least 10 characters",
		strings.Repeat("é", 37):     "up to 72 bytes",
		"correct horse\nand more\n": "on one line",
	} {
		if err := hashPassword(strings.NewReader(input), io.Discard, io.Discard); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", input, err, want)
		}
	}
}
