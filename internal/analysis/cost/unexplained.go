package cost

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// unexplainedWindow is how long bytes must stay unexplained to be counted as such.
	// A commit explains a fetch only some seconds after the broker has counted it.
	unexplainedWindow = time.Minute
	// surplusHalfLife is how fast an overestimate is forgotten, so that it does not
	// hide later unexplained bytes forever.
	surplusHalfLife = 6 * time.Hour
	// maxBytesInDrop is how far a broker's In can fall without a restart. In is the
	// difference of two counters that are not read at the same instant.
	maxBytesInDrop = 1 << 20
	// The collector reads the brokers' counters once in cyclesPerReading cycles.
	cyclesPerReading = 3
)

// brokerTotals compares the brokers' own byte counters with the traffic that was counted.
type brokerTotals struct {
	Last    map[string]cluster.BrokerBytes // by source
	LastAt  time.Time
	Since   time.Time // when the current window began
	In, Out remainder
}

// remainder is the brokers' bytes minus the counted traffic. It is negative after
// an overestimate.
type remainder struct {
	Bytes int64
	Least int64 // the minimum of Bytes over this window's readings
}

func (r *remainder) add(brokerBytes int64) {
	r.Bytes += brokerBytes
	r.Least = min(r.Least, r.Bytes)
}

// endWindow removes and returns the bytes that were unexplained for the whole window.
func (r *remainder) endWindow(window time.Duration) int64 {
	unexplained := max(r.Least, 0)
	r.Bytes -= unexplained
	if r.Bytes < 0 {
		r.Bytes = round(float64(r.Bytes) * timeseries.Decay(window, surplusHalfLife))
	}
	r.Least = r.Bytes
	return unexplained
}

// countUnexplained must run after all other traffic is counted. It ignores a reading
// that lacks a broker, and starts again at one that cannot be compared with the last.
func (b *brokerTotals) countUnexplained(c *cycle) {
	for i := range c.volumes.list {
		switch v := &c.volumes.list[i]; v.Kind {
		case insight.Produce:
			b.In.Bytes -= v.Bytes
		case insight.Fetch, insight.Replay, insight.Monitoring:
			b.Out.Bytes -= v.Bytes
		}
	}
	if len(c.BrokerBytes) < max(len(c.Brokers), 1) {
		return
	}
	if !b.observe(c) {
		b.Since, b.In, b.Out = c.At, remainder{}, remainder{}
		return
	}
	if window := c.At.Sub(b.Since); window >= unexplainedWindow {
		b.Since = c.At
		bytes := b.In.endWindow(window) + b.Out.endWindow(window)
		c.add(&subject{kind: insight.Unexplained}, c.Topology.between("", ""), float64(bytes), oneByte)
	}
}

// observe adds the growth of the brokers' counters to the remainders, and reports
// whether the reading is comparable with the last.
func (b *brokerTotals) observe(c *cycle) (continuous bool) {
	previous := b.Last
	continuous = len(previous) == len(c.BrokerBytes) && !c.isGap(c.At.Sub(b.LastAt)-cyclesPerReading*c.Interval)
	b.Last, b.LastAt = make(map[string]cluster.BrokerBytes, len(c.BrokerBytes)), c.At
	var in, out int64
	for _, now := range c.BrokerBytes {
		before, seen := previous[now.Source]
		continuous = continuous && seen && now.Out >= before.Out && now.In >= before.In-maxBytesInDrop
		in, out, b.Last[now.Source] = in+now.In-before.In, out+now.Out-before.Out, now
	}
	b.In.add(in)
	b.Out.add(out)
	return continuous
}
