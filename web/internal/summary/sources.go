package summary

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/setup"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Sources says how many data sources are working, of those that the cluster offers.
func Sources(c *insight.Cluster, members setup.Share, now time.Time) Answer {
	if c.Stale(now) {
		return Answer{format.Critical, "No source is being read", "The notice above says why, and what to do."}
	}
	count, offered := map[cluster.SourceState]int{}, 0
	for _, s := range c.Sources {
		if !s.NotOffered {
			count[s.State]++
			offered++
		}
	}
	every := "Every source"
	if offered < len(c.Sources) {
		every += " that this cluster offers"
	}
	a := Answer{
		Status: format.Good,
		Text:   every + " is read in full",
		Detail: members.Sentence() + ". If a source fails, only the figures that need it become unknown.",
	}
	switch short := offered - count[cluster.SourceOK]; {
	case slices.ContainsFunc(c.Sources, func(s cluster.SourceStatus) bool { return s.Throttled }):
		a.Status, a.Text = format.Warning, "A quota throttles Rackpulse"
	case count[cluster.SourceFailed] > 0:
		a.Status, a.Text = format.Warning, format.Part(count[cluster.SourceFailed], offered, "source", "is", "are")+" failing"
	case short > 0:
		a.Status, a.Text = format.Notice, format.Part(short, offered, "source", "is", "are")+" off or only partly read"
	case offered == 0:
		a.Status, a.Text = format.Unknown, "No source has reported"
	case members.Missing() > 0:
		a.Status, a.Text = format.Notice, every+" works, but not every member is measured"
	}
	return a
}
