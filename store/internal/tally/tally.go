// Package tally counts traffic by the hour.
package tally

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Tally is the traffic of some span of time. The zero value is empty.
type Tally struct {
	Observed time.Duration
	Entries  []Entry // by route, each once
	list     []int64 // scratch
}

// Entry is the volume on the route with that id.
type Entry struct {
	Route int64
	insight.Volume
}

func byRoute(a, b Entry) int { return cmp.Compare(a.Route, b.Route) }

// Of returns a tally of entries, which it takes over. They may be in any order.
func Of(observed time.Duration, entries []Entry) *Tally {
	slices.SortFunc(entries, byRoute)
	sums := entries[:0]
	for _, e := range entries {
		if last := len(sums) - 1; last >= 0 && sums[last].Route == e.Route {
			sums[last].Add(e.Volume)
		} else {
			sums = append(sums, e)
		}
	}
	return &Tally{Observed: observed, Entries: sums}
}

// Add adds other to t.
func (t *Tally) Add(other *Tally) {
	t.Observed += other.Observed
	if len(t.Entries) == 0 {
		t.Entries = append(t.Entries, other.Entries...)
		return
	}
	had, at := len(t.Entries), 0
	for _, e := range other.Entries {
		for at < had && t.Entries[at].Route < e.Route {
			at++
		}
		if at < had && t.Entries[at].Route == e.Route {
			t.Entries[at].Add(e.Volume)
		} else {
			t.Entries = append(t.Entries, e)
		}
	}
	if len(t.Entries) > had {
		slices.SortFunc(t.Entries, byRoute)
	}
}

// Total returns all routes together.
func (t *Tally) Total() (total insight.Volume) {
	for i := range t.Entries {
		total.Add(t.Entries[i].Volume)
	}
	return total
}

// A blob holds a list of each of these.
var fields = [...]func(*Entry) *int64{
	func(e *Entry) *int64 { return &e.Route },
	func(e *Entry) *int64 { return &e.Bytes },
	func(e *Entry) *int64 { return &e.CrossZone },
	func(e *Entry) *int64 { return &e.CrossZoneLow },
	func(e *Entry) *int64 { return &e.CrossZoneHigh },
	func(e *Entry) *int64 { return &e.Unsized },
}

// Encode returns t as a blob.
func (t *Tally) Encode() []byte {
	const usualEntrySize = 16
	blob := pack.AppendInt(pack.Begin(make([]byte, 0, usualEntrySize*(len(t.Entries)+1)), pack.Tally), int64(t.Observed))
	t.list = slices.Grow(t.list[:0], len(t.Entries))[:len(t.Entries)]
	for _, field := range fields {
		for i := range t.Entries {
			t.list[i] = *field(&t.Entries[i])
		}
		blob = pack.AppendInts(blob, t.list)
	}
	return pack.Finish(blob)
}

// Load replaces t with what Encode wrote. Anything else leaves it empty, as time
// that was not observed, and Load then returns false.
func (t *Tally) Load(blob []byte) bool {
	r, err := pack.Open(blob, pack.Tally)
	t.Observed = time.Duration(r.Int())
	for n, field := range fields {
		if t.list = r.Ints(t.list); n == 0 {
			t.Entries = slices.Grow(t.Entries[:0], len(t.list))[:len(t.list)]
		}
		if err != nil || r.Err() != nil || len(t.list) != len(t.Entries) {
			*t = Tally{}
			return false
		}
		for i, value := range t.list {
			*field(&t.Entries[i]) = value
		}
	}
	return true
}

// Decode returns a new tally, loaded from blob.
func Decode(blob []byte) *Tally {
	t := new(Tally)
	t.Load(blob)
	return t
}
