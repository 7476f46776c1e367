package clientmetrics

import (
	"math"
	"net"
	"net/netip"
	"slices"
	"time"
)

// collectionSpread is how far apart the timestamps within one collection may be.
const collectionSpread = 2 * time.Second

// Report holds one client's values as reported, including NaN.
type Report struct {
	Key
	// At is the time of the newest sample on the sender's clock, or zero.
	At time.Time

	labels clientLabels
	// points are sorted once [Reading.Reports] has returned the report. Until then, index
	// finds them if they are many.
	points   []point
	index    map[series]int
	evidence roleEvidence
}

// relabel prefers the labels of the newest samples, since a member id can change.
func (r *Report) relabel(labels *clientLabels, at time.Time) {
	switch {
	case at.Sub(r.At) > collectionSpread:
		r.labels, r.At = *labels, at
	case at.After(r.At):
		earlier := r.labels
		r.labels, r.At = *labels, at
		r.labels.fill(&earlier)
	case r.At.Sub(at) <= collectionSpread:
		r.labels.fill(labels)
	}
}

// put adds a point to a report that is still being read.
func (r *Report) put(p point) {
	if p.delta && !usable(p.value) {
		return
	}
	if i, found := r.find(p.series()); found {
		r.points[i].update(p)
		return
	}
	if r.index != nil {
		r.index[p.series()] = len(r.points)
	}
	r.points = append(r.points, p)
}

// maxUnindexed is the number of points up to which a scan is as fast as a map.
const maxUnindexed = 64

func (r *Report) find(s series) (i int, found bool) {
	if len(r.points) <= maxUnindexed {
		i = slices.IndexFunc(r.points, func(p point) bool { return p.series() == s })
		return i, i >= 0
	}
	if r.index == nil {
		r.index = make(map[series]int, len(r.points))
		for i, p := range r.points {
			r.index[p.series()] = i
		}
	}
	i, found = r.index[s]
	return i, found
}

// Merged returns the report with a later one of the same client added. A report with
// timestamps may be partial, because pipelines split and repeat what they forward. A report
// without them replaces everything except the sums of deltas.
func (r *Report) Merged(later *Report) *Report {
	merged := *r
	held := slices.Clone(r.points)
	if later.At.IsZero() {
		merged.labels, merged.At = later.labels, later.At
		held = slices.DeleteFunc(held, func(p point) bool { return !p.delta })
	}
	merged.relabel(&later.labels, later.At)
	var added []point
	for _, p := range later.points {
		if i, found := search(held, p.series()); found {
			held[i].update(p)
		} else if len(held)+len(added) < MaxSeriesPerClient {
			added = append(added, p)
		}
	}
	merged.points = slices.Concat(slices.DeleteFunc(held, merged.outdated), slices.DeleteFunc(added, merged.outdated))
	sortPoints(merged.points)
	return &merged
}

// outdated reports whether the client has since reported without the point's series,
// as OpenTelemetry does once a value is NaN. Deltas are never outdated, because a
// delta of zero may be omitted.
func (r *Report) outdated(p point) bool {
	return !p.delta && p.micros != 0 && unixMicros(r.At)-p.micros > collectionSpread.Microseconds()
}

// AddProcessLabels fills missing labels from a process's, such as a scrape target's.
func (r *Report) AddProcessLabels(process *Labels) { r.labels.fill(&process.clientLabels) }

// Series returns how many series the report holds.
func (r *Report) Series() int { return len(r.points) }

// Forwarded reports whether the report came through the broker plugin.
func (r *Report) Forwarded() bool { return r.labels.pluginInstance != "" }

// Broker returns the id of the broker that forwarded the report, if it is given.
func (r *Report) Broker() string { return r.labels.pluginBroker }

// Host returns the IP address that the labels give the client or, failing that,
// the host name in its instance. It is empty if there is neither.
func (r *Report) Host() (host string, isAddress bool) {
	for _, text := range [...]string{r.labels.Address, r.labels.Handle, r.labels.Instance} {
		if name, _, err := net.SplitHostPort(text); err == nil {
			text, host = name, name
		}
		if addr, err := netip.ParseAddr(text); err == nil {
			if addr.IsUnspecified() {
				return "", false
			}
			return addr.WithZone("").Unmap().String(), true
		}
	}
	return host, false
}

// usable rejects Kafka clients' values for "no data": NaN, infinities and -1.
func usable(v float64) bool { return v >= 0 && !math.IsInf(v, 1) }
