package clientmetrics

import (
	"cmp"
	"sync/atomic"
	"unsafe"
)

// What each part takes in memory, apart from its text. A map's entry counts twice its size,
// as a map may be half empty.
const (
	pointBytes   = int(unsafe.Sizeof(point{}))
	placeBytes   = int(unsafe.Sizeof(place{}))
	reportBytes  = int(unsafe.Sizeof(Report{}) + 2*unsafe.Sizeof(Key{}))
	processBytes = 2 * int(unsafe.Sizeof(clientLabels{}))
	indexBytes   = 2 * int(unsafe.Sizeof(series{})+unsafe.Sizeof(0))
)

// Budget limits the memory that several readings take together. It is safe for concurrent use.
type Budget struct {
	Limit int // in bytes
	used  atomic.Int64
}

// Return gives back what a reading has taken: see [Reading.Bytes].
func (b *Budget) Return(bytes int) { b.used.Add(int64(-bytes)) }

// Bytes estimates the memory that the reading holds.
func (r *Reading) Bytes() int { return r.bytes }

// grow counts more memory, even if that passes a limit.
func (r *Reading) grow(bytes int) error {
	if bytes == 0 {
		return nil
	}
	r.bytes += bytes
	overBudget := false
	if r.Budget != nil {
		used := r.Budget.used.Add(int64(bytes))
		overBudget = used > int64(r.Budget.Limit)
	}
	switch limit := cmp.Or(r.MaxBytes, MaxReadingBytes); {
	case r.bytes > limit:
		return &LimitError{limit >> 20, "MiB of clients and series in memory"}
	case overBudget:
		return &LimitError{r.Budget.Limit >> 20, "MiB of clients and series in memory, together with the other targets"}
	}
	return nil
}

// Bytes estimates the memory that the report holds, as if it shared none with another.
func (r *Report) Bytes() int {
	bytes, last := r.bytesWithoutPlaces(), wholeClient
	for _, p := range r.points {
		if p.place != last {
			bytes, last = bytes+p.bytes(), p.place
		}
	}
	return bytes
}

func (r *Report) bytesWithoutPlaces() int {
	return reportBytes + len(r.Process) + len(r.Handle) + len(r.ID) + len(r.kept) + r.labels.textBytes() +
		cap(r.points)*pointBytes + len(r.index)*indexBytes
}

func (p *place) bytes() int { return placeBytes + len(p.node) + len(p.topic) }

func (l *clientLabels) textBytes() int {
	return len(l.Instance) + len(l.Handle) + len(l.Address) + len(l.Group) + len(l.MemberID) + len(l.GroupInstanceID) + len(l.Rack) +
		len(l.Location.Pod) + len(l.Location.Namespace) + len(l.Location.Zone) + len(l.Location.ZoneID) +
		len(l.pluginInstance) + len(l.pluginBroker)
}
