package analysis

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/klauspost/compress/s2"

	"github.com/rackpulse/rackpulse/internal/analysis/cost"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Each encoded part begins with its version. Gob matches fields by name, so renaming a
// field loses its value. Raise a version when a field changes its name or meaning, and
// keep reading the released versions: a dropped ledger leaves a gap in the cost.
const (
	ledgerVersion = 2 // of the base too
	memoryVersion = 3
)

const frameBytes = 64 << 10

// Ledger encodes the offsets up to which traffic has been counted, and the groups that have had an
// eviction since the last Memory. It is small, and must be stored in one transaction with the
// traffic of the latest Step.
func (s *State) Ledger() ([]byte, error) {
	return s.ledgerEncoder.encode(ledgerVersion, func(yield func(any) bool) {
		if !yield(s.ledger.Changes()) {
			return
		}
		for name := range s.evicted {
			if g := s.memory.Groups[name]; g != nil && !yield(g.piece(name)) {
				return
			}
		}
	})
}

// Memory encodes the rest of the state. It is larger, and may be stored less often.
func (s *State) Memory() ([]byte, error) {
	clear(s.evicted)
	return s.memoryEncoder.encode(memoryVersion, s.memoryPieces)
}

// memoryPieces yields parts that add up to the memory when they are decoded into one value.
// Gob buffers all that it is given at once, which for the whole would be most of
// the process's peak memory.
func (s *State) memoryPieces(yield func(any) bool) {
	rest := s.memory
	rest.Logs, rest.Samples, rest.Groups, rest.InBase = nil, nil, nil, inBase{At: s.base.at}
	for name := range s.memory.Logs {
		if s.base.topics[name] {
			rest.InBase.Topics = append(rest.InBase.Topics, name)
		} else if !yield(s.memory.topicPiece(name)) {
			return
		}
	}
	for name, g := range s.memory.Groups {
		if g.inBase && s.fitsBase(g) {
			rest.InBase.Groups = append(rest.InBase.Groups, name)
		} else if !yield(g.piece(name)) {
			return
		}
	}
	yield(&rest)
}

// Restore returns the state that Base, Ledger and Memory encoded; any may be empty.
// open lists the findings that the store holds as open, so that each goes on
// under its id or is ended. With an error it still returns a usable state, which
// lacks the part that could not be read.
func Restore(base, ledger, memory []byte, open []insight.Finding) (*State, error) {
	baseLedger, baseMemory, baseErr := decodeLedger("base of the analysis state", base)
	changes, evicted, ledgerErr := decodeLedger("cost ledger", ledger)
	s := New()
	s.ledger = changes
	s.ledger.Complete(&baseLedger)

	memoryErr := s.memory.decode(memory)
	if memoryErr != nil {
		s.memory = newMemory()
	}
	s.memory.complete(&baseMemory)
	for name, g := range evicted.Groups {
		if g.Listed.After(s.memory.At) {
			s.memory.Groups[name] = g
		}
	}
	s.memory.Findings.Resume(open)
	return s, errors.Join(baseErr, ledgerErr, memoryErr)
}

// decodeLedger reads a ledger, and the pieces of memory that follow it. With an error both are empty.
func decodeLedger(name string, encoded []byte) (ledger cost.Ledger, pieces memory, err error) {
	if err := decode(name, ledgerVersion, encoded, &ledger, &pieces); err != nil {
		return cost.Ledger{}, memory{}, err
	}
	return ledger, pieces, nil
}

func (m *memory) decode(encoded []byte) error {
	if err := decode("analysis state", memoryVersion, encoded, m); err != nil || len(encoded) == 0 {
		return err
	}
	switch encoded[0] {
	case 1:
		return errors.Join(m.readRenamedFields(encoded), m.readEarlierForms(encoded))
	case 2:
		return m.readEarlierForms(encoded)
	}
	return nil
}

// An encoder writes one part again and again, and keeps its buffers.
type encoder struct {
	frames *s2.Writer
	size   int // of the last result
}

// encode writes the version, and then a gob stream in S2's checksummed frames.
func (e *encoder) encode(version byte, pieces iter.Seq[any]) ([]byte, error) {
	encoded := bytes.NewBuffer(append(make([]byte, 0, e.size+e.size/8), version))
	if e.frames == nil {
		e.frames = s2.NewWriter(nil, s2.WriterConcurrency(1), s2.WriterBlockSize(frameBytes))
	}
	e.frames.Reset(encoded)
	defer e.frames.Reset(nil) // otherwise it keeps the encoded bytes in memory
	stream := gob.NewEncoder(e.frames)
	for piece := range pieces {
		if err := stream.Encode(piece); err != nil {
			return nil, fmt.Errorf("encode analysis state: %w", err)
		}
	}
	err := e.frames.Close()
	e.size = encoded.Len()
	return encoded.Bytes(), err
}

// decode reads one piece into each of parts, and any further ones into the last.
func decode(name string, newest byte, encoded []byte, parts ...any) (err error) {
	if len(encoded) == 0 {
		return nil
	}
	if encoded[0] < 1 || encoded[0] > newest {
		return fmt.Errorf("restore %s: it has version %d, and this release reads versions up to %d", name, encoded[0], newest)
	}
	decoder := gob.NewDecoder(s2.NewReader(bytes.NewReader(encoded[1:]), s2.ReaderAllocBlock(frameBytes)))
	for i := 0; err == nil; i++ {
		err = decoder.Decode(parts[min(i, len(parts)-1)])
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("restore %s: %w", name, err)
	}
	return nil
}
