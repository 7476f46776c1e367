package summary

import (
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Waiting says why a cluster has no figures yet.
func Waiting(c *insight.Cluster) Answer {
	if c.Outage != nil {
		return Answer{format.Critical, "Rackpulse cannot reach this cluster", "It keeps trying, and this page fills in by itself once Kafka answers. The notice above names the cause."}
	}
	return Answer{format.Unknown, "Waiting for the first collection", "This page fills in by itself, usually within seconds."}
}
