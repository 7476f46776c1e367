// Package record defines the JSON in which findings and events are stored. Its
// field tags are the format: they must not change when the domain's types do.
package record

import (
	"unicode"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// text is a string that survives JSON even if it is not valid UTF-8.
type text string

func (t text) MarshalJSON() ([]byte, error)     { return cluster.MarshalName(string(t)) }
func (t *text) UnmarshalJSON(data []byte) error { return cluster.UnmarshalName(data, (*string)(t)) }

// Searchable joins and case-folds texts, for a bytewise search. Invalid UTF-8 is kept
// as it is.
func Searchable(texts ...string) []byte {
	folded := []byte{}
	for i, s := range texts {
		if i > 0 {
			folded = append(folded, '\n')
		}
		for len(s) > 0 {
			r, size := utf8.DecodeRuneInString(s)
			if r == utf8.RuneError {
				folded = append(folded, s[:size]...)
			} else {
				folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(r)))
			}
			s = s[size:]
		}
	}
	return folded
}

// mapSlice converts a list, and keeps an empty one nil.
func mapSlice[A, B any](list []A, convert func(A) B) []B {
	var out []B
	for _, a := range list {
		out = append(out, convert(a))
	}
	return out
}

func toTexts(list []string) []text   { return mapSlice(list, func(s string) text { return text(s) }) }
func fromTexts(list []text) []string { return mapSlice(list, func(t text) string { return string(t) }) }
