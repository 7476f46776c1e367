package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestPasswordsFromAPipe(t *testing.T) {
	if got, err := readPassword(strings.NewReader("\uFEFF correct horse \r\n")); got != " correct horse " || err != nil {
		t.Errorf("read %q, %v", got, err)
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
