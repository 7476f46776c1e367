package timers

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Sum merges blobs, oldest first. The zero value is empty.
type Sum struct {
	Row Row

	// The rest is the blob that is being added.
	entities, kinds, values []int64
	cells                   []history.TimerCell // by kind
}

// Add merges in a blob, and reports false for a damaged one. Unless only is nil, it keeps
// just those entities, which must be in rising order.
func (s *Sum) Add(blob []byte, only []int64) bool {
	notes, ok := s.open(blob)
	if !ok {
		return false
	}
	known, at, note := len(s.Row), 0, readNote(&notes)
	for i, entity := range s.entities {
		for len(only) > 0 && only[0] < entity {
			only = only[1:]
		}
		if only != nil && (len(only) == 0 || only[0] != entity) {
			continue
		}
		cell := &s.cells[s.kinds[i]]
		cell.Value = time.Duration(s.values[i]) * time.Millisecond
		for note.entry >= 0 && note.entry < i {
			note = readNote(&notes)
		}
		if note.entry == i {
			cell = new(*cell)
			cell.Evictions, cell.Member = note.evictions, history.MemberName{Name: string(note.name), Pod: string(note.pod)}
		}

		for at < known && s.Row[at].Entity < entity {
			at++
		}
		if at < known && s.Row[at].Entity == entity {
			s.Row[at].Add(cell)
		} else {
			s.Row = append(s.Row, Entry{entity, *cell})
		}
	}
	if known > 0 && len(s.Row) > known {
		s.Row.Sort()
	}
	return true
}

// open decodes a blob up to its notes.
func (s *Sum) open(blob []byte) (notes pack.Reader, ok bool) {
	r, err := pack.Open(blob, pack.Timers)
	s.cells = s.cells[:0]
	for kinds := r.Section(); kinds.More(); {
		s.cells = append(s.cells, kind{kinds.Int(), kinds.Uint()}.cell())
	}
	s.entities, s.kinds, s.values = r.Ints(s.entities), r.Ints(s.kinds), r.Ints(s.values)
	unlisted := func(kind int64) bool { return uint64(kind) >= uint64(len(s.cells)) }
	whole := len(s.kinds) == len(s.entities) && len(s.values) == len(s.entities) && !slices.ContainsFunc(s.kinds, unlisted)
	return r, err == nil && r.Err() == nil && whole
}

// note is what only a few entries have.
type note struct {
	entry     int // -1 after the last
	evictions int
	name, pod []byte
}

func readNote(r *pack.Reader) note {
	if !r.More() {
		return note{entry: -1}
	}
	return note{r.Uint(), r.Uint(), r.Bytes(r.Uint()), r.Bytes(r.Uint())}
}
