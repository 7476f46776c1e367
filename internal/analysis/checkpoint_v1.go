package analysis

import (
	"errors"

	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
)

// readRenamedFields completes a memory that was decoded from version 1, which kept some
// of it under other names. Gob skips the fields that a type lacks, so each pass over
// encoded picks out what it needs.
func (m *memory) readRenamedFields(encoded []byte) error {
	var moved struct {
		Groups map[string]struct{ Roster membership.Tracker }
	}
	var renamed struct {
		Groups map[string]struct {
			Backlog lag.Version1
			Roster  membership.Version1
		}
	}
	if err := errors.Join(decode("analysis state", 1, encoded, &moved), decode("analysis state", 1, encoded, &renamed)); err != nil {
		return err
	}
	for name, g := range m.Groups {
		g.Membership = moved.Groups[name].Roster
		g.Membership.Upgrade(renamed.Groups[name].Roster)
		g.Backlog.Upgrade(renamed.Groups[name].Backlog, &g.Partitions)
	}
	return nil
}
