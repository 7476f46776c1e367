package report

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/human"
)

// Text is an untrusted name, or a sentence that holds one. It may be any bytes.
type Text string

// String is legible and on one line. Each form adds its own quoting.
func (t Text) String() string { return human.Text(string(t)) }

// Short is String, cut to at most n characters.
func (t Text) Short(n int) string { return human.Short(string(t), n) }

type rawText struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON writes what is not UTF-8 as {"base64": "..."}, which no JSON string
// could hold.
func (t Text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(rawText{[]byte(t)})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var raw rawText
	err := json.Unmarshal(data, &raw)
	*t = Text(raw.Base64)
	return err
}
