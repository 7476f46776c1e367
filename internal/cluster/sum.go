package cluster

import "cmp"

// Sum adds up figures that may be bounds or unknown. Its zero value has no parts.
type Sum[T ~int64 | ~float64] struct {
	value    T
	evidence Evidence // the weakest of the known parts
	missing  bool
	// atMost and atLeast hold the basis of the first parts with those bounds.
	atMost, atLeast Maybe[string]
}

// Add adds one part, which may be unknown.
func (s *Sum[T]) Add(part Figure[T]) {
	if part.Evidence == Measured && part.Bound == Exact && s.evidence != Unknown { // by far the most common
		s.value += part.Value
		return
	}
	if !part.Known() {
		s.missing = true
		return
	}
	s.value += part.Value
	s.evidence = min(cmp.Or(s.evidence, part.Evidence), part.Evidence)
	if part.Bound == AtMost || part.Bound == Estimate {
		s.atMost = cmp.Or(s.atMost, Some(part.Basis))
	}
	if part.Bound == AtLeast || part.Bound == Estimate {
		s.atLeast = cmp.Or(s.atLeast, Some(part.Basis))
	}
}

// Total returns the sum, with the weakest evidence of its parts. It is unknown if no
// part is known, and a lower bound if some part is unknown; its basis is then
// ifMissing. Parts with opposite bounds give an Estimate.
func (s *Sum[T]) Total(basis, ifMissing string) Figure[T] {
	total := Figure[T]{Value: s.value, Evidence: s.evidence, Basis: basis}
	switch {
	case s.evidence == Unknown:
		return Missing[T](ifMissing)
	case s.atMost.Known && (s.missing || s.atLeast.Known):
		return Infer(s.value, Estimate, "some parts are upper bounds, and others are lower bounds or unknown")
	case s.missing:
		return Infer(s.value, AtLeast, ifMissing)
	case s.atMost.Known:
		total.Bound, total.Basis = AtMost, s.atMost.Value
	case s.atLeast.Known:
		total.Bound, total.Basis = AtLeast, s.atLeast.Value
	}
	return total
}
