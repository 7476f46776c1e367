package product

import (
	"encoding/json"
	"fmt"
)

// Maybe is a number or boolean that the API may give as null. It is comparable, and
// unknown never equals a known zero. Strings and times do not use it: null decodes
// to their zero value.
type Maybe[T comparable] struct {
	Value T
	Known bool
}

// Known returns the Maybe that holds value.
func Known[T comparable](value T) Maybe[T] { return Maybe[T]{value, true} }

// Is reports whether m is known and holds value.
func (m Maybe[T]) Is(value T) bool { return m == Known(value) }

func (m Maybe[T]) String() string {
	if !m.Known {
		return "null"
	}
	return fmt.Sprint(m.Value)
}

// UnmarshalJSON reads null as unknown.
func (m *Maybe[T]) UnmarshalJSON(data []byte) error {
	*m = Maybe[T]{Known: string(data) != "null"}
	return json.Unmarshal(data, &m.Value)
}

// Evidence says how a figure is known.
type Evidence struct {
	Kind  string `json:"kind"`  // measured, inferred or unknown
	Bound string `json:"bound"` // exact, at-most or at-least
	Basis string `json:"basis"`
}
