// Package pergroup keeps a reader's state for each group of a snapshot, in the snapshot's
// order. With thousands of groups, walking two slices side by side is several times
// quicker than looking each group up in a map.
package pergroup

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// States holds a T for each group. The zero value is empty.
type States[T any] struct {
	// Values has the indexes of the groups last given to Align.
	Values []T
	names  []string
}

// Align takes a snapshot's groups. A new one's state comes from added, and removed gets
// that of a group which is gone.
func (s *States[T]) Align(groups []cluster.Group, added func(name string) T, removed func(name string, state T)) {
	if s.matches(groups) {
		return
	}
	values, names, old := make([]T, len(groups)), make([]string, len(groups)), 0
	for i := range groups {
		names[i] = groups[i].Name
		for ; old < len(s.names) && s.names[old] < names[i]; old++ {
			removed(s.names[old], s.Values[old])
		}
		if old < len(s.names) && s.names[old] == names[i] {
			values[i] = s.Values[old]
			old++
		} else {
			values[i] = added(names[i])
		}
	}
	for ; old < len(s.names); old++ {
		removed(s.names[old], s.Values[old])
	}
	s.Values, s.names = values, names
}

func (s *States[T]) matches(groups []cluster.Group) bool {
	if len(groups) != len(s.names) {
		return false
	}
	for i, name := range s.names {
		if groups[i].Name != name {
			return false
		}
	}
	return true
}

// Find returns a group's state, or nil. It is valid until the next Align.
func (s *States[T]) Find(name string) *T {
	if i, found := slices.BinarySearch(s.names, name); found {
		return &s.Values[i]
	}
	return nil
}
