// Package tally counts traffic by the hour.
package tally

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

// Tally is the traffic of some span of time.
type Tally struct {
	Observed time.Duration
	Routes   map[int64]insight.Volume // by route id
}

// New returns an empty tally.
func New() *Tally { return &Tally{Routes: map[int64]insight.Volume{}} }

// Add counts a volume on a route.
func (t *Tally) Add(route int64, v insight.Volume) {
	v.Add(t.Routes[route])
	t.Routes[route] = v
}

// Total returns all routes together.
func (t *Tally) Total() (total insight.Volume) {
	for _, v := range t.Routes {
		total.Add(v)
	}
	return total
}

// Encode returns t as a blob.
func (t *Tally) Encode() []byte {
	const usualRouteSize = 24
	blob := pack.Begin(make([]byte, 0, usualRouteSize*(len(t.Routes)+1)), pack.Tally)
	blob = pack.AppendUint(pack.AppendInt(blob, int64(t.Observed)), len(t.Routes))
	for route, v := range t.Routes {
		for _, n := range [...]int64{route, v.Bytes, v.CrossZone, v.CrossZoneLow, v.CrossZoneHigh, v.Unsized} {
			blob = pack.AppendInt(blob, n)
		}
	}
	return pack.Finish(blob)
}

// Decode reads what Encode wrote. Anything else reads as an empty tally: time
// that was not observed.
func Decode(blob []byte) *Tally {
	r, err := pack.Open(blob, pack.Tally)
	if err != nil {
		return New()
	}
	t := &Tally{Observed: time.Duration(r.Int())}
	t.Routes = make(map[int64]insight.Volume, min(r.Uint(), len(blob)))
	for r.More() {
		route := r.Int()
		t.Routes[route] = insight.Volume{
			Bytes: r.Int(), CrossZone: r.Int(), CrossZoneLow: r.Int(), CrossZoneHigh: r.Int(), Unsized: r.Int(),
		}
	}
	if r.Err() != nil {
		return New()
	}
	return t
}
