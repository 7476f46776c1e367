package analysis

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/analysis/verdict"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// settling is two default sessions: one for a coordinator that is back to give up
// on the members that it remembers, and one for their successors to get going.
const settling = 90 * time.Second

// comeback keeps the aftermath of an outage from being blamed on a group that was
// sound before it. It is not checkpointed, as a restart of ours is no outage.
type comeback struct {
	judged, began time.Time
	troubled      bool // when it was last judged
}

// temper makes a notice of new trouble while the group settles. Trouble that lasts
// earns no second grace, and what waiting cannot mend none at all.
func (b *comeback) temper(d insight.Diagnosis, g *insight.Group, tick timeseries.Tick) insight.Diagnosis {
	if tick.Previous = b.judged; !b.judged.IsZero() && !b.troubled && !tick.Continuous() {
		b.began = tick.Now
	}
	b.judged, b.troubled = tick.Now, d.Severity.NeedsAttention()
	back := tick.Now.Sub(b.began)
	if back < 0 || back >= settling || !b.troubled || cannotWait(d.Verdict, g) {
		return d
	}
	d.Severity, g.Settling = insight.Notice, true
	d.Facts = append(d.Facts, insight.Fact{Evidence: cluster.Measured, Text: "The group was out of sight until " + human.Duration(back) + " ago."})
	d.Advice = []insight.Advice{{Text: "Wait: after an outage, members rejoin and producers send what they held back. " +
		"This needs attention if it lasts another " + human.Duration(settling-back) + "."}}
	return d
}

func cannotWait(v insight.Verdict, g *insight.Group) bool {
	left, limited := g.UntilLoss.Get()
	return !v.Traits().ClearsAfterOutage || limited && left < verdict.ImminentLoss
}
