package answer

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// Waiting says why a cluster has no figures yet.
func Waiting(c *insight.Cluster) Answer {
	if c.Outage != nil {
		return Answer{tone.Critical, "Rackpulse cannot reach this cluster", "It keeps trying, and this page fills in by itself once Kafka answers. Check the address, and that the brokers' advertised listeners can be reached from this host."}
	}
	return Answer{tone.Unknown, "Waiting for the first collection", "This page fills in by itself, usually within seconds."}
}

// Cluster sums up a cluster in a list of them.
func Cluster(c *insight.Cluster, now time.Time) Answer {
	switch {
	case c.Outage != nil:
		return Answer{tone.Critical, "Cannot be seen since " + spell.Moment(c.Outage.Since, now), c.Outage.Cause}
	case c.At.IsZero():
		return Waiting(c)
	case c.Stale(now):
		return Answer{tone.Critical, "Its figures are stale", ""}
	}
	return Groups(c)
}

// Clusters says how many clusters need attention.
func Clusters(clusters []*insight.Cluster, now time.Time) Answer {
	var troubled int
	worst := tone.Good
	for _, c := range clusters {
		t := Cluster(c, now).Tone
		worst = max(worst, t)
		if t >= tone.Warning {
			troubled++
		}
	}
	switch {
	case len(clusters) == 0:
		return Answer{tone.Unknown, "No cluster is configured", "Start Rackpulse with --brokers, --config or --demo."}
	case troubled > 0:
		return Answer{worst, spell.Part(troubled, len(clusters), "cluster", "needs", "need") + " attention", ""}
	}
	return Answer{worst, "No trouble is known in " + human.Count(len(clusters), "cluster"), ""}
}
