package answer

import (
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// Waiting says why a cluster has no figures yet.
func Waiting(c *insight.Cluster) Answer {
	if c.Outage != nil {
		return Answer{tone.Critical, "Rackpulse cannot reach this cluster", "It keeps trying, and this page fills in by itself once Kafka answers. The notice above names the cause."}
	}
	return Answer{tone.Unknown, "Waiting for the first collection", "This page fills in by itself, usually within seconds."}
}
