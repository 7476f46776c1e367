package cluster

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

type base64Name struct {
	Base64 []byte `json:"base64"`
}

// MarshalName writes any string as JSON without loss. A JSON string holds only
// UTF-8, so any other is written as {"base64": "..."}. Released databases and
// reports hold this form.
func MarshalName(s string) ([]byte, error) {
	if utf8.ValidString(s) {
		return json.Marshal(s)
	}
	return json.Marshal(base64Name{[]byte(s)})
}

// UnmarshalName reads one JSON value that MarshalName wrote.
func UnmarshalName(data []byte, s *string) error {
	if data[0] == '"' && bytes.IndexByte(data, '\\') < 0 && utf8.Valid(data) {
		*s = string(data[1 : len(data)-1]) // avoids a decoder for each of the thousands in a report
		return nil
	}
	if data[0] != '{' {
		return json.Unmarshal(data, s)
	}
	var r base64Name
	err := json.Unmarshal(data, &r)
	*s = string(r.Base64)
	return err
}
