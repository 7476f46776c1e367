package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFileThatExpandsTooFarIsRefused(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	for want, text := range map[string]string{
		"r.yaml: with its aliases written out, it passes the limit of 4 MiB on line 2":  "teams:\n- {name: a, groups: [&p " + long + strings.Repeat(", *p", 90_000) + "]}",
		"r.yaml:1: this key and those above it are longer than the limit of 1000 bytes": "{? " + long + " : [a" + strings.Repeat(", a", 90_000) + "]}",
		"the file holds more than 100000 values":                                        "[&a [a" + strings.Repeat(", a", 400) + "]" + strings.Repeat(", *a", 400) + "]",
	} {
		// Digests reads every key, known or not.
		if err := walkText("r.yaml", []byte(text), Digests{}.add); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
	}
}
