// Package tally counts traffic by the hour.
package tally

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Tally is the traffic of some span of time. The zero value is empty.
type Tally struct {
	Observed time.Duration
	Entries  []Entry // sorted by route, without duplicates
}

// Entry is the volume on the route with that id.
type Entry struct {
	Route int64
	insight.Volume
}

func byRoute(a, b Entry) int { return cmp.Compare(a.Route, b.Route) }

// Of returns a tally of entries, whose slice it reuses. They may be in any order.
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

// Size returns the bytes of memory that t holds.
func (t *Tally) Size() int { return cap(t.Entries) * 8 * len(lists{}) }

// Reset empties t and keeps its memory.
func (t *Tally) Reset() { *t = Tally{Entries: t.Entries[:0]} }

// Add adds other to t.
func (t *Tally) Add(other *Tally) {
	t.Observed += other.Observed
	if len(t.Entries) == 0 {
		t.Entries = append(t.Entries, other.Entries...)
		return
	}
	had, at := len(t.Entries), 0
	for i := range other.Entries {
		e := &other.Entries[i]
		for at < had && t.Entries[at].Route < e.Route {
			at++
		}
		if at < had && t.Entries[at].Route == e.Route {
			t.Entries[at].Add(e.Volume)
		} else {
			t.Entries = append(t.Entries, *e)
		}
	}
	if len(t.Entries) > had {
		slices.SortFunc(t.Entries, byRoute)
	}
}

// Total returns the sum of all routes.
func (t *Tally) Total() (total insight.Volume) {
	for i := range t.Entries {
		total.Add(t.Entries[i].Volume)
	}
	return total
}

// TotalOf returns the sum of some routes. Their ids must be ascending.
func (t *Tally) TotalOf(routes []int64) (total insight.Volume) {
	for i := range t.Entries {
		e := &t.Entries[i]
		for len(routes) > 0 && routes[0] < e.Route {
			routes = routes[1:]
		}
		if len(routes) > 0 && routes[0] == e.Route {
			total.Add(e.Volume)
		}
	}
	return total
}

// A blob holds a list for each field of an entry.
type lists [6][]int64

var listPool = sync.Pool{New: func() any { return new(lists) }}

// Encode returns t as a blob.
func (t *Tally) Encode() []byte {
	const usualEntrySize = 16
	l := listPool.Get().(*lists)
	defer listPool.Put(l)
	for field := range l {
		l[field] = slices.Grow(l[field][:0], len(t.Entries))[:len(t.Entries)]
	}
	for i, e := range t.Entries {
		l[0][i], l[1][i], l[2][i], l[3][i], l[4][i], l[5][i] = e.Route, e.Bytes, e.CrossZone, e.CrossZoneLow, e.CrossZoneHigh, e.Unsized
	}
	blob := pack.AppendInt(pack.Begin(make([]byte, 0, usualEntrySize*(len(t.Entries)+1)), pack.Tally), int64(t.Observed))
	for _, list := range l {
		blob = pack.AppendInts(blob, list)
	}
	return pack.Finish(blob)
}

// Load replaces t with what Encode wrote. For any other input it returns false and
// leaves t empty, so that the time counts as not observed.
func (t *Tally) Load(blob []byte) bool {
	r, err := pack.Open(blob, pack.Tally)
	t.Observed = time.Duration(r.Int())
	l := listPool.Get().(*lists)
	defer listPool.Put(l)
	for field := range l {
		l[field] = r.Ints(l[field])
		if err != nil || r.Err() != nil || len(l[field]) != len(l[0]) {
			*t = Tally{}
			return false
		}
	}
	t.Entries = slices.Grow(t.Entries[:0], len(l[0]))[:len(l[0])]
	for i := range t.Entries {
		e := &t.Entries[i]
		e.Route, e.Bytes, e.CrossZone, e.CrossZoneLow, e.CrossZoneHigh, e.Unsized = l[0][i], l[1][i], l[2][i], l[3][i], l[4][i], l[5][i]
	}
	return true
}

// Decode returns a new tally, loaded from blob.
func Decode(blob []byte) *Tally {
	t := new(Tally)
	t.Load(blob)
	return t
}
