package cluster

import "encoding/json"

// Maybe is a fact that may not have been observed. Its zero value is unknown.
type Maybe[T any] struct {
	Value T
	Known bool
}

// Some returns a known fact.
func Some[T any](v T) Maybe[T] { return Maybe[T]{Value: v, Known: true} }

// Get returns the value and whether it is known.
func (m Maybe[T]) Get() (T, bool) { return m.Value, m.Known }

// MarshalJSON writes an unknown fact as null.
func (m Maybe[T]) MarshalJSON() ([]byte, error) {
	if !m.Known {
		return []byte("null"), nil
	}
	return json.Marshal(m.Value)
}

// UnmarshalJSON reads null as unknown.
func (m *Maybe[T]) UnmarshalJSON(data []byte) error {
	*m = Maybe[T]{Known: string(data) != "null"}
	return json.Unmarshal(data, &m.Value)
}
