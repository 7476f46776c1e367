package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// connectors lists the sinks that are not running, or that have no known group.
func (p *printer) connectors(c *insight.Cluster) {
	if len(c.Connectors) == 0 {
		return
	}
	others := slices.DeleteFunc(slices.Clone(c.Connectors), func(sink insight.Connector) bool { return sink.Running() && sink.Group != "" })
	p.heading(fmt.Sprintf("Sink connectors: %d of %d running with a known group", len(c.Connectors)-len(others), len(c.Connectors)))
	list(p, others, func(sink insight.Connector) {
		p.linef("  %s: %s, %d of %s FAILED; group: %s", sink.Name, sink.State,
			len(sink.TasksIn(cluster.ConnectFailed)), human.Count(len(sink.Tasks), "task"), cmp.Or(sink.Group, "not known"))
	})
}
