package clientmetrics

import (
	"maps"
	"math"
	"net"
	"net/netip"
	"time"
)

// sameMoment is how far apart the samples of one collection may be stamped.
const sameMoment = 2 * time.Second

// Report holds one client's values as reported, NaN and all.
type Report struct {
	Key
	// At is the time of the newest sample on the sender's clock, or zero.
	At time.Time

	about   Labels
	series  map[series]Sample
	certain bool // that the client has this role
}

type series struct {
	measure     Measure
	node, topic string
}

func (r *Report) add(s series, about *Labels, sample Sample) {
	r.relabel(about, sample.At)
	r.put(s, sample)
}

// relabel lets the newest samples say who a client is: a member id changes.
func (r *Report) relabel(about *Labels, at time.Time) {
	switch {
	case at.Sub(r.At) > sameMoment:
		r.about, r.At = *about, at
	case at.After(r.At):
		earlier := r.about
		r.about, r.At = *about, at
		r.about.fill(&earlier)
	case r.At.Sub(at) <= sameMoment:
		r.about.fill(about)
	}
}

// put keeps a series' newest value, and adds deltas up. A delta that has been
// seen before is a retry.
func (r *Report) put(s series, sample Sample) {
	held, seen := r.series[s]
	if seen && sample.At.Before(held.At) {
		return
	}
	if sample.Delta {
		if !usable(sample.Value) || seen && !sample.At.IsZero() && sample.At.Equal(held.At) {
			return
		}
		if held.Delta {
			sample.Value += held.Value
		}
	}
	r.series[s] = sample
}

// Merge takes in a later report of the same client. One with times may be a part,
// since pipelines split and repeat what they forward; one without is the whole.
func (r *Report) Merge(later *Report) {
	if later.At.IsZero() {
		r.about, r.At = later.about, later.At
		maps.DeleteFunc(r.series, func(_ series, held Sample) bool { return !held.Delta })
	}
	r.relabel(&later.about, later.At)
	for s, sample := range later.series {
		if _, held := r.series[s]; held || len(r.series) < MaxSeriesPerClient {
			r.put(s, sample)
		}
	}
	maps.DeleteFunc(r.series, func(_ series, held Sample) bool { return r.outdated(held) })
}

// outdated reports whether the client has since reported without that series, as
// OpenTelemetry does once a value is NaN. A delta of zero may be left out.
func (r *Report) outdated(sample Sample) bool {
	return !sample.Delta && !sample.At.IsZero() && r.At.Sub(sample.At) > sameMoment
}

// Describe adds what is known of the client's process, such as a target's labels.
func (r *Report) Describe(process *Labels) { r.about.fill(process) }

// Series returns how many series the report holds.
func (r *Report) Series() int { return len(r.series) }

// Covers reports whether merging other would add no series.
func (r *Report) Covers(other *Report) bool {
	for s := range other.series {
		if _, held := r.series[s]; !held {
			return false
		}
	}
	return true
}

// Forwarded reports whether a broker's plugin passed the report on.
func (r *Report) Forwarded() bool { return r.about.pluginInstance != "" }

// Broker returns the id of the broker that forwarded the report, if it is given.
func (r *Report) Broker() string { return r.about.pluginBroker }

// Host returns the IP address that the labels give the client or, failing that,
// the host name in its instance. It is empty if there is neither.
func (r *Report) Host() (host string, isAddress bool) {
	for _, text := range [...]string{r.about.Address, r.about.Handle, r.about.Instance} {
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

// usable rules out Kafka's ways of saying "nothing yet": NaN, -Infinity and -1.
func usable(v float64) bool { return v >= 0 && !math.IsInf(v, 1) }
