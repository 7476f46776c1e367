package configcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// nearest returns the setting that a key was probably meant to be, among those that accept
// lets through. It allows for case, separators, a missing unit and typos.
func (c *catalog) nearest(key string, accept func(name string) bool) string {
	wrong := letters(key)
	for _, right := range []string{wrong, wrong + "ms", wrong + "bytes"} {
		if name := c.byLetters[right]; name != "" && accept(name) {
			return name
		}
	}
	return c.byLetters[closest(wrong, c.spellings, func(right string) bool { return accept(c.byLetters[right]) })]
}

// closest returns the accepted word that is the fewest typos away, or "". It allows two
// typos, or one in a short word, and none in the first letter.
func closest(wrong string, words []string, accept func(word string) bool) (best string) {
	const maxTypos = 2
	fewest := maxTypos + 1
	for _, right := range words {
		allowed := min(1+len(right)/10, maxTypos)
		if max(len(right)-len(wrong), len(wrong)-len(right)) > allowed || wrong == "" || !strings.HasPrefix(right, wrong[:1]) {
			continue
		}
		if n := levenshtein.ComputeDistance(wrong, right); n <= allowed && n < fewest && accept(right) {
			fewest, best = n, right
		}
	}
	return best
}

// isTypoOf reports whether text is one of the words with a typo inside it. A difference in
// case, separators, a plural or a unit is none, as an application's own name may have it.
func isTypoOf(text string, words []string) bool {
	const shortest = 8 // a shorter word is often one letter from another real word
	wrong := letters(text)
	var candidates []string
	for _, word := range words {
		right := letters(word)
		if strings.HasPrefix(right, wrong) || strings.HasPrefix(wrong, letters(strings.TrimSuffix(word, ".ms"))) {
			return false
		}
		candidates = append(candidates, right)
	}
	return len(closest(wrong, candidates, anyWord)) >= shortest
}

func anyWord(string) bool { return true }

// couldBeSetting reports whether a key is a producer's or a consumer's setting, or a near miss.
func couldBeSetting(key string) bool {
	for _, c := range catalogs() {
		if c.nearest(c.ownName(key), c.isClients) != "" {
			return true
		}
	}
	return false
}

// nearest prefers a setting of this client to one of the other role.
func (c *client) nearest(key string) (name string, role cluster.Role) {
	roles := []cluster.Role{c.role, opposite(c.role)}
	switch c.role {
	case StreamsApp:
		roles = append([]cluster.Role{c.role}, clientRoles...)
	case ConnectWorker:
		roles = roles[:1]
	}
	for _, role := range roles {
		if name := c.catalog.nearest(key, func(name string) bool { return c.find(name, role) != nil }); name != "" {
			return name, role
		}
	}
	return "", ""
}

// spell returns the key that sets a setting in this file.
func (c *client) spell(name string) string {
	if c.has(name) {
		return c.set[name].Key
	}
	if c.keyFor == nil || !plainKey(c.keyFor(name)) {
		return name
	}
	if key := c.keyFor(name); c.form == Dotnet || !slices.ContainsFunc(c.entries, func(e entry) bool { return e.Variable }) {
		return key
	}
	return strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(c.keyFor(name)))
}

// advise flags a problem, and ends its text with the fix as this file would spell it.
func (c *client) advise(s *Setting, kind Kind, severity insight.Severity, fix []Change, format string, args ...any) {
	var steps []string
	for _, change := range fix {
		key, value := c.spell(change.Name), change.Value
		if c.form == Dotnet {
			value = dotnetMember(dotnetKeyFor(change.Name), value)
		}
		switch {
		case c.libraryUnknown && !c.has(change.Name): // the problem rests on a default of a library that is only assumed
			steps, severity = append(steps, "set the application's own key for "+change.Name+" to "+value), insight.Notice
		case value != "":
			steps = append(steps, "set "+key+"="+value)
		case key == s.Key:
			steps = append(steps, "remove it")
		default:
			steps = append(steps, "remove "+key)
		}
	}
	text := fmt.Sprintf(format, args...)
	if len(steps) > 0 {
		text += " To fix that, " + listed(steps) + "."
	}
	s.add(Problem{kind, severity, text, fix})
}
