package cluster

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Evidence says how a figure is known. Stronger evidence compares greater, so
// min gives the evidence of a figure made from several. The numbers are stored.
type Evidence uint8

// The kinds of evidence, weakest first.
const (
	Unknown Evidence = iota
	Inferred
	Measured
)

var evidenceNames = []string{"unknown", "inferred", "measured"}

func (e Evidence) String() string { return evidenceNames[e] }

// MarshalText writes the evidence by name.
func (e Evidence) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (e *Evidence) UnmarshalText(text []byte) error {
	i := slices.Index(evidenceNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not a kind of evidence", text)
	}
	*e = Evidence(i)
	return nil
}

// Bound says whether a figure's value is an upper or a lower bound.
type Bound uint8

// The bounds.
const (
	Exact Bound = iota
	AtMost
	AtLeast
	Estimate // a sum of parts with opposite bounds: the truth may lie on either side
)

// Figure is a derived value with its evidence. Its zero value is unknown.
type Figure[T any] struct {
	Value    T
	Evidence Evidence
	Bound    Bound
	// Basis is a phrase for a person: the source or rule behind a known figure,
	// or the step that would supply an unknown one.
	Basis string
}

// Measure returns a figure that was read directly from source.
func Measure[T any](v T, source string) Figure[T] {
	return Figure[T]{Value: v, Evidence: Measured, Basis: source}
}

// Infer returns a figure that was derived by rule.
func Infer[T any](v T, bound Bound, rule string) Figure[T] {
	return Figure[T]{Value: v, Evidence: Inferred, Bound: bound, Basis: rule}
}

// Missing returns an unknown figure, with the step that would supply it.
func Missing[T any](step string) Figure[T] { return Figure[T]{Basis: step} }

// Known reports whether the figure has a value.
func (f Figure[T]) Known() bool { return f.Evidence != Unknown }

// Get returns the value and whether it is known.
func (f Figure[T]) Get() (T, bool) { return f.Value, f.Known() }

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
