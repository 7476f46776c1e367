// Package record defines the JSON in which findings and events are stored. Its
// field tags are the format: they stay when the domain's types change.
package record

import (
	"encoding/json"
	"unicode"
	"unicode/utf8"
)

// text is a string of any bytes. JSON strings hold only valid UTF-8, so any
// other is written as {"base64": "..."}.
type text string

type rawText struct {
	Base64 []byte `json:"base64"`
}

func (t text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(rawText{[]byte(t)})
}

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var raw rawText
	err := json.Unmarshal(data, &raw)
	*t = text(raw.Base64)
	return err
}

// Searchable joins texts in one case, for a search by bytes. Invalid UTF-8 stays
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

// each converts a list, and keeps an empty one nil.
func each[A, B any](list []A, convert func(A) B) []B {
	var out []B
	for _, a := range list {
		out = append(out, convert(a))
	}
	return out
}

func toTexts(list []string) []text   { return each(list, func(s string) text { return text(s) }) }
func fromTexts(list []text) []string { return each(list, func(t text) string { return string(t) }) }
