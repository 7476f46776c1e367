// Package analysis turns snapshots into verdicts, findings and figures. It is a
// fold over a bounded state, and uses no clock, context, logger or database.
package analysis

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// State is what analysis remembers of one cluster. It is not safe for
// concurrent use.
type State struct{}

// New returns the state before the first snapshot.
func New() *State { return &State{} }

// Step folds one snapshot into the state. Snapshots come in time order.
func (s *State) Step(snap *cluster.Snapshot, settings Settings) *insight.Cluster {
	return &insight.Cluster{Name: settings.Cluster, At: snap.At, Interval: settings.Interval}
}

// Ledger encodes the offsets up to which traffic has been counted. It is small,
// and must be stored in one transaction with the traffic of the latest Step.
func (s *State) Ledger() ([]byte, error) { return nil, nil }

// Memory encodes the rest of the state. It is larger, and may be stored less
// often.
func (s *State) Memory() ([]byte, error) { return nil, nil }

// Restore returns the state that Ledger and Memory encoded; either may be empty.
// open lists the findings that the store holds as open, so that each goes on
// under its id or is ended. With an error it still returns a usable state, which
// lacks the part that could not be read.
func Restore(ledger, memory []byte, open []insight.Finding) (*State, error) { return New(), nil }
