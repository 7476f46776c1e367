package credentials

// Redacted is a string that never prints.
type Redacted string

func (Redacted) String() string { return "[secret]" }

// GoString hides it from %#v too.
func (t Redacted) GoString() string { return t.String() }

// MarshalText hides it from JSON and structured logs.
func (t Redacted) MarshalText() ([]byte, error) { return []byte(t.String()), nil }
