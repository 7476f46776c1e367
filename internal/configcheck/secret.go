package configcheck

import (
	"regexp"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

var (
	secretName = regexp.MustCompile(`password|passphrase|secret|jaas|username|principal|\.pem$|\.key$|certificates?$|\.chain$|\.cmd$|\.url$|` +
		`^sasl\.oauthbearer\.(config|extensions|client\.|assertion\.claim)`)
	// plainValue excludes URLs with a user in them, and lines that a stray backslash
	// has joined to the next.
	plainValue = regexp.MustCompile(`^(?:[\pL\pM\pN_.:/\\$\[\]+-]|, ?){0,400}$`)
	// joinedSecret matches a joined line that uses a colon instead of an equals sign.
	joinedSecret = regexp.MustCompile(`(?i)(password|passphrase|secret|key|pem|config|info):`)
	// plainKey excludes base64, tokens and other fragments of a broken line.
	plainKey = regexp.MustCompile(`^(?:(?i:spring[._]kafka[._])[\w.\[\]-]{1,120}|[a-z]{1,20}(?:[._-][a-z][a-zA-Z]{0,19}\d{0,3}){1,10}|[A-Z]{1,20}(?:_[A-Z]{1,20}){1,10})$`)
)

// shownValue returns the value only if it is plain and its setting is not a secret.
func shownValue(d *definition, value string) cluster.Maybe[string] {
	if d.kind == "password" || secretName.MatchString(d.name) || !plainValue.MatchString(value) || joinedSecret.MatchString(value) {
		return cluster.Maybe[string]{}
	}
	return cluster.Some(value)
}

// shownKey returns an unknown key only if it clearly is a key. A password on a line
// of its own parses as a key with no value.
func shownKey(e *entry) string {
	if e.Value == "" && e.origin == direct || !plainKey.MatchString(e.Key) {
		return ""
	}
	return e.Key
}
