package analysis

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// checkpointVersion leads each encoded part. Gob copes with fields that come and
// go; raise this when one changes its meaning. Older state is then dropped, which
// costs a few minutes of learning and nothing that is stored.
const checkpointVersion = 1

// Ledger encodes the offsets up to which traffic has been counted. It is small,
// and must be stored in one transaction with the traffic of the latest Step.
func (s *State) Ledger() ([]byte, error) { return encode(&s.ledger) }

// Memory encodes the rest of the state. It is larger, and may be stored less
// often.
func (s *State) Memory() ([]byte, error) { return encode(&s.memory) }

// Restore returns the state that Ledger and Memory encoded; either may be empty.
// open lists the findings that the store holds as open, so that each goes on
// under its id or is ended. With an error it still returns a usable state, which
// lacks the part that could not be read.
func Restore(ledger, memory []byte, open []insight.Finding) (*State, error) {
	s := New()
	ledgerErr := decode("cost ledger", ledger, &s.ledger)
	if ledgerErr != nil {
		s.ledger = cost.Ledger{}
	}
	memoryErr := decode("analysis state", memory, &s.memory)
	if memoryErr != nil {
		s.memory = newMemory()
	}
	s.memory.Findings.Resume(open)
	return s, errors.Join(ledgerErr, memoryErr)
}

func encode[T any](part *T) ([]byte, error) {
	encoded := bytes.NewBuffer([]byte{checkpointVersion})
	if err := gob.NewEncoder(encoded).Encode(part); err != nil {
		return nil, fmt.Errorf("encode analysis state: %w", err)
	}
	return encoded.Bytes(), nil
}

func decode[T any](name string, encoded []byte, part *T) error {
	if len(encoded) == 0 {
		return nil
	}
	if encoded[0] != checkpointVersion {
		return fmt.Errorf("restore %s: it has version %d, not %d", name, encoded[0], checkpointVersion)
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded[1:])).Decode(part); err != nil {
		return fmt.Errorf("restore %s: %w", name, err)
	}
	return nil
}
