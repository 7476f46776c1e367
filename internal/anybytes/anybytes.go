// Package anybytes writes any string as JSON without loss. A JSON string holds
// only UTF-8, so any other is written as {"base64": "..."}. Released databases
// and reports hold this form.
package anybytes

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

type raw struct {
	Base64 []byte `json:"base64"`
}

// Marshal returns the JSON of s.
func Marshal(s string) ([]byte, error) {
	if utf8.ValidString(s) {
		return json.Marshal(s)
	}
	return json.Marshal(raw{[]byte(s)})
}

// Unmarshal reads one JSON value that Marshal wrote.
func Unmarshal(data []byte, s *string) error {
	if data[0] == '"' && bytes.IndexByte(data, '\\') < 0 && utf8.Valid(data) {
		*s = string(data[1 : len(data)-1]) // a report holds thousands, which this spares a decoder each
		return nil
	}
	if data[0] != '{' {
		return json.Unmarshal(data, s)
	}
	var r raw
	err := json.Unmarshal(data, &r)
	*s = string(r.Base64)
	return err
}
