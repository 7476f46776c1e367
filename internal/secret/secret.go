// Package secret keeps passwords and tokens out of logs and errors.
package secret

// Text is a string that never prints.
type Text string

func (Text) String() string { return "[secret]" }

// GoString hides it from %#v too.
func (t Text) GoString() string { return t.String() }

// MarshalText hides it from JSON and structured logs.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }
