package analysis

import (
	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
)

// readEarlierForms completes a memory that was decoded from version 1 or 2, whose histories had
// a time in each point, and whose samples had an entry for each partition.
func (m *memory) readEarlierForms(encoded []byte) error {
	var old struct {
		Logs    map[string]struct{ Ends timeseries.Version2[[]int64] }
		Samples batching.Version2
		Groups  map[string]struct{ Backlog lag.Version2 }
	}
	if err := decode("analysis state", 2, encoded, &old); err != nil {
		return err
	}
	for name, log := range m.Logs {
		log.History = old.Logs[name].Ends.Upgrade()
	}
	m.Samples.Upgrade(old.Samples)
	for name, g := range m.Groups {
		g.Backlog.Totals = old.Groups[name].Backlog.Flow.Upgrade()
	}
	return nil
}
