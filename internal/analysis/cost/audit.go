package cost

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/fold"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/team"
)

const (
	// auditWindow is how long bytes must stay unexplained to be called so. Commits
	// explain a fetch only some seconds after the broker has counted it.
	auditWindow = time.Minute
	// surplusHalfLife lets an estimate that ran high be forgotten, so that it does
	// not hide a later remainder for good.
	surplusHalfLife = 6 * time.Hour
)

// brokerAudit sets the brokers' own counters against the traffic that was counted.
type brokerAudit struct {
	Last    map[string]cluster.BrokerBytes // by source
	Since   time.Time                      // when the window began
	In, Out remainder
}

// remainder is the brokers' bytes less those explained. It is negative while more
// has been explained than they counted.
type remainder struct {
	Bytes int64
	Least int64 // in this window
}

func (r *remainder) add(bytes int64) {
	r.Bytes += bytes
	r.Least = min(r.Least, r.Bytes)
}

// close ends a window, and takes out what stayed unexplained all through it.
func (r *remainder) close(window time.Duration) int64 {
	lasting := max(r.Least, 0)
	if r.Bytes -= lasting; r.Bytes < 0 {
		r.Bytes = round(float64(r.Bytes) * fold.Decay(window, surplusHalfLife))
	}
	r.Least = r.Bytes
	return lasting
}

// countUnexplained comes after all other traffic. It starts afresh unless every
// broker can be compared with the previous cycle.
func (a *brokerAudit) countUnexplained(c *count) {
	in, out, continuous := a.follow(c.BrokerBytes)
	if !continuous || len(c.BrokerBytes) < len(c.Brokers) {
		*a = brokerAudit{Last: a.Last, Since: c.At}
		return
	}
	for route, v := range c.volumes {
		switch route.Kind {
		case insight.Produce:
			in -= v.Bytes
		case insight.Fetch, insight.Replay, insight.Monitoring:
			out -= v.Bytes
		case insight.Replication, insight.Unexplained:
		}
	}
	a.In.add(in)
	a.Out.add(out)
	if window := c.At.Sub(a.Since); window >= auditWindow {
		a.Since = c.At
		bytes := a.In.close(window) + a.Out.close(window)
		c.addBytes(insight.Route{Kind: insight.Unexplained, Team: team.Unattributed}, c.Placement.between("", ""), float64(bytes))
	}
}

func (a *brokerAudit) follow(readings []cluster.BrokerBytes) (in, out int64, continuous bool) {
	previous := a.Last
	a.Last = make(map[string]cluster.BrokerBytes, len(readings))
	continuous = len(readings) > 0
	for _, now := range readings {
		before, seen := previous[now.Source]
		continuous = continuous && seen && now.In >= before.In && now.Out >= before.Out
		in, out, a.Last[now.Source] = in+now.In-before.In, out+now.Out-before.Out, now
	}
	return in, out, continuous
}
