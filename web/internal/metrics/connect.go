package metrics

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

var (
	connectorState = describe("connect_connector_state", "1 for the present state of each sink connector.", "connector", "group", "state")
	connectorTasks = describe("connect_tasks", "Tasks of a sink connector in each state.", "connector", "group", "state")
)

func (s series) connector(c *insight.Connector) {
	s.gauge(connectorState, 1, c.Name, c.Group, string(c.State))
	for _, state := range cluster.ConnectStates {
		// FAILED is there even at 0, so that an alert rule always has a series.
		if n := len(c.TasksIn(state)); n > 0 || state == cluster.ConnectFailed {
			s.gauge(connectorTasks, float64(n), c.Name, c.Group, string(state))
		}
	}
}
