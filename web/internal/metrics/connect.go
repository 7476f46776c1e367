package metrics

import "github.com/rackpulse/rackpulse/internal/cluster"

func writeConnectors(w *textWriter) {
	for v := range w.family("rackpulse_connect_connector_state", "1 for the present state of each sink connector.") {
		for _, c := range v.Connectors {
			w.sample(1, "connector", c.Name, "group", c.Group, "state", string(c.State))
		}
	}
	for v := range w.family("rackpulse_connect_tasks", "Tasks of a sink connector in each state.") {
		for _, c := range v.Connectors {
			for _, state := range cluster.ConnectStates {
				// FAILED is there even at 0, so that an alert rule always has a series.
				if n := len(c.TasksIn(state)); n > 0 || state == cluster.ConnectFailed {
					w.sample(int64(n), "connector", c.Name, "group", c.Group, "state", string(state))
				}
			}
		}
	}
}
