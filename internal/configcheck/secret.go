package configcheck

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

var (
	secretName = regexp.MustCompile(`password|passphrase|secret|jaas|username|principal|\.pem$|\.key$|certificates?$|\.chain$|\.cmd$|\.url$|` +
		`^sasl\.oauthbearer\.(config|extensions|client\.|assertion\.claim)`)
	// plainValue excludes URLs with a user in them, and lines that a stray backslash
	// has joined to the next.
	plainValue = bounded(400, `^(?:[\pL\pM\pN_.:/\\$\[\]+-]|, ?)*$`)
	// joinedSecret matches a joined line that uses a colon instead of an equals sign.
	joinedSecret = regexp.MustCompile(`(?i)(password|passphrase|secret|key|pem|config|info):`)
	plainKey     = bounded(200, `^[\w.%,:"\[\]> -]+$`)
	plainName    = bounded(120, `^[\pL\pM\w.,"()\[\] +-]+$`)
	brokerList   = regexp.MustCompile(`^([\w.-]+:\d{2,5},? ?)+$`)
)

// bounded matches text of at most that many characters. A count in the expression would
// repeat its classes of letters, which takes megabytes.
func bounded(length int, expression string) func(string) bool {
	syntax := regexp.MustCompile(expression)
	return func(text string) bool { return utf8.RuneCountInString(text) <= length && syntax.MatchString(text) }
}

// shownValue returns the value only if it is plain and its setting is not a secret. One that
// a placeholder gave could be any key's, so it must also be of a kind that cannot be a password.
func (r release) shownValue(d *definition, e *entry) cluster.Maybe[string] {
	if d.kind == "password" || secretName.MatchString(d.name) || !plainValue(e.Value) || joinedSecret.MatchString(e.Value) {
		return cluster.Maybe[string]{}
	}
	if e.Expanded && !brokerList.MatchString(e.Value) {
		_, want := r.normalize(d, e.Value)
		if isFreeText := d.allowed == "" && d.kind != "boolean" && integerBits[d.kind] == 0; isFreeText || want != "" {
			return cluster.Maybe[string]{}
		}
	}
	return cluster.Some(e.Value)
}

// shownKey returns a key that ends in a setting's name, or in a near miss of one. If what
// comes before is not plain, it returns the name alone.
func shownKey(e *entry) string {
	if !plainKey(e.Key) {
		return e.name
	}
	return e.Key
}

// shownName joins those names of containers, profiles, channels or prefixes that are plain.
func shownName(names ...string) string {
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return !plainName(name) }), " ")
}
