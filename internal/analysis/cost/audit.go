package cost

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// auditWindow is how long bytes must stay unexplained to be called so. Commits
	// explain a fetch only some seconds after the broker has counted it.
	auditWindow = time.Minute
	// surplusHalfLife lets an estimate that ran high be forgotten, so that it does
	// not hide a later remainder for good.
	surplusHalfLife = 6 * time.Hour
	// readingSkew is how far In can fall without a restart: it is the difference of
	// counters that are not read at the same instant.
	readingSkew = 1 << 20
)

// brokerAudit sets the brokers' own counters against the traffic that was counted.
type brokerAudit struct {
	Last    map[string]cluster.BrokerBytes // by source
	LastAt  time.Time
	Since   time.Time // when the window began
	In, Out remainder
}

// remainder is the brokers' bytes less those explained. It is negative while more
// has been explained than they counted.
type remainder struct {
	Bytes int64
	Least int64 // at any reading in this window
}

func (r *remainder) read(served int64) {
	r.Bytes += served
	r.Least = min(r.Least, r.Bytes)
}

// close ends a window, and takes out what stayed unexplained all through it.
func (r *remainder) close(window time.Duration) int64 {
	lasting := max(r.Least, 0)
	if r.Bytes -= lasting; r.Bytes < 0 {
		r.Bytes = round(float64(r.Bytes) * timeseries.Decay(window, surplusHalfLife))
	}
	r.Least = r.Bytes
	return lasting
}

// countUnexplained comes after all other traffic. It uses only readings of every
// broker, and starts afresh at one that cannot be compared with the last.
func (a *brokerAudit) countUnexplained(c *count) {
	for i := range c.volumes {
		switch v := &c.volumes[i]; v.Kind {
		case insight.Produce:
			a.In.Bytes -= v.Bytes
		case insight.Fetch, insight.Replay, insight.Monitoring:
			a.Out.Bytes -= v.Bytes
		case insight.Replication, insight.Unexplained:
		}
	}
	if len(c.BrokerBytes) < max(len(c.Brokers), 1) {
		return
	}
	in, out, continuous := a.follow(c)
	if !continuous {
		a.Since, a.In, a.Out = c.At, remainder{}, remainder{}
		return
	}
	a.In.read(in)
	a.Out.read(out)
	if window := c.At.Sub(a.Since); window >= auditWindow {
		a.Since = c.At
		bytes := a.In.close(window) + a.Out.close(window)
		c.addBytes(insight.Route{Kind: insight.Unexplained, Team: attribution.Unattributed}, c.Placement.between("", ""), float64(bytes))
	}
}

func (a *brokerAudit) follow(c *count) (in, out int64, continuous bool) {
	const cyclesPerReading = 3
	previous := a.Last
	continuous = len(previous) == len(c.BrokerBytes) && !c.tooLong(c.At.Sub(a.LastAt)-cyclesPerReading*c.Interval)
	a.Last, a.LastAt = make(map[string]cluster.BrokerBytes, len(c.BrokerBytes)), c.At
	for _, now := range c.BrokerBytes {
		before, seen := previous[now.Source]
		continuous = continuous && seen && now.Out >= before.Out && now.In >= before.In-readingSkew
		in, out, a.Last[now.Source] = in+now.In-before.In, out+now.Out-before.Out, now
	}
	return in, out, continuous
}
