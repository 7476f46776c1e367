package company

import "time"

// Fault is a way for a service to go wrong.
type Fault uint8

// The faults.
const (
	NoFault Fault = iota
	// SlowHandler makes one member take SlowPollGap over each poll.
	SlowHandler
	// CrashLoop makes one member hang once in CrashEvery, without leaving its
	// group. It is restarted CrashDown later.
	CrashLoop
	// Outpaced lets the group read only OutpacedPace of what is written. It then
	// catches up at RecoveryPace.
	Outpaced
	// StuckPartition stops StuckPartitionID from being read.
	StuckPartition
)

// The sizes of the faults.
const (
	SlowPollGap      = 27 * time.Second
	CrashEvery       = time.Minute
	CrashDown        = 32 * time.Second
	OutpacedPace     = 0.4
	RecoveryPace     = 2.5
	StuckPartitionID = 4
)

// Trouble is a fault that recurs. Each service has a period of its own, so the
// mix of open findings keeps changing.
type Trouble struct {
	Fault               Fault
	First, Lasts, Every time.Duration
}

// At returns the fault in force at that age of the demo, and for how long it has
// been.
func (t Trouble) At(age time.Duration) (Fault, time.Duration) {
	if t.Fault == NoFault || age < t.First {
		return NoFault, 0
	}
	if into := (age - t.First) % t.Every; into < t.Lasts {
		return t.Fault, into
	}
	return NoFault, 0
}
