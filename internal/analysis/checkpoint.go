package analysis

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Each encoded part begins with its version. Gob matches fields by name, so renaming a
// field loses its value. Raise a version when a field changes its name or meaning, and
// keep reading the released versions: a dropped ledger leaves a gap in the cost.
const (
	ledgerVersion = 1
	memoryVersion = 3
)

const frameBytes = 64 << 10

// Ledger encodes the offsets up to which traffic has been counted. It is small,
// and must be stored in one transaction with the traffic of the latest Step.
func (s *State) Ledger() ([]byte, error) {
	return encode(ledgerVersion, slices.Values([]*cost.Ledger{&s.ledger}))
}

// Memory encodes the rest of the state. It is larger, and may be stored less
// often.
func (s *State) Memory() ([]byte, error) { return encode(memoryVersion, s.memory.pieces) }

// Restore returns the state that Ledger and Memory encoded; either may be empty.
// open lists the findings that the store holds as open, so that each goes on
// under its id or is ended. With an error it still returns a usable state, which
// lacks the part that could not be read.
func Restore(ledger, memory []byte, open []insight.Finding) (*State, error) {
	s := New()
	ledgerErr := decode("cost ledger", ledgerVersion, ledger, &s.ledger)
	if ledgerErr != nil {
		s.ledger = cost.Ledger{}
	}
	memoryErr := decode("analysis state", memoryVersion, memory, &s.memory)
	if memoryErr == nil && len(memory) > 0 && memory[0] == 1 {
		memoryErr = s.memory.readRenamedFields(memory)
	}
	if memoryErr == nil && len(memory) > 0 && memory[0] <= 2 {
		memoryErr = s.memory.readEarlierForms(memory)
	}
	if memoryErr != nil {
		s.memory = newMemory()
	}
	s.memory.Findings.Resume(open)
	return s, errors.Join(ledgerErr, memoryErr)
}

// pieces yields parts of m that add up to it when they are decoded into one value.
// Gob buffers all that it is given at once, which for the whole would be most of
// the process's peak memory.
func (m *memory) pieces(yield func(*memory) bool) {
	rest := *m
	rest.Logs, rest.Samples, rest.Groups = nil, nil, nil
	if !yield(&rest) {
		return
	}
	for name, log := range m.Logs {
		if !yield(&memory{Logs: growth.Logs{name: log}, Samples: batching.Samples{name: m.Samples[name]}}) {
			return
		}
	}
	for name, g := range m.Groups {
		packed := *g
		packed.Partitions = g.Partitions.PackedCopy()
		if !yield(&memory{Groups: map[string]*group{name: &packed}}) {
			return
		}
	}
}

// encode writes the version, and then a gob stream in S2's checksummed frames.
func encode[T any](version byte, pieces iter.Seq[*T]) ([]byte, error) {
	encoded := bytes.NewBuffer([]byte{version})
	frames := s2.NewWriter(encoded, s2.WriterConcurrency(1), s2.WriterBlockSize(frameBytes))
	defer frames.Reset(nil) // otherwise its buffer pool keeps the encoded bytes in memory
	encoder := gob.NewEncoder(frames)
	for piece := range pieces {
		if err := encoder.Encode(piece); err != nil {
			return nil, fmt.Errorf("encode analysis state: %w", err)
		}
	}
	err := frames.Close()
	return encoded.Bytes(), err
}

func decode[T any](name string, newest byte, encoded []byte, part *T) (err error) {
	if len(encoded) == 0 {
		return nil
	}
	if encoded[0] < 1 || encoded[0] > newest {
		return fmt.Errorf("restore %s: it has version %d, and this release reads versions up to %d", name, encoded[0], newest)
	}
	decoder := gob.NewDecoder(s2.NewReader(bytes.NewReader(encoded[1:]), s2.ReaderAllocBlock(frameBytes)))
	for err == nil {
		err = decoder.Decode(part)
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("restore %s: %w", name, err)
	}
	return nil
}
