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
	// SlowGroup lets the group read at only SlowGroupPace times the write rate. It then
	// catches up at RecoveryPace.
	SlowGroup
	// StuckPartition stops StuckPartitionID from being read.
	StuckPartition
	// FailedTask makes one task of a sink fail and leave its group. The others take over.
	FailedTask
)

// The parameters of the faults.
const (
	SlowPollGap      = 27 * time.Second
	CrashEvery       = time.Minute
	CrashDown        = 32 * time.Second
	SlowGroupPace    = 0.4
	RecoveryPace     = 2.5
	StuckPartitionID = 4
)

// FaultSchedule says when a fault recurs. Each service has a period of its own, so the
// mix of open findings keeps changing.
type FaultSchedule struct {
	Fault               Fault
	First, Lasts, Every time.Duration
}

// At returns the fault that is active at that age of the demo, and how long it has
// been active.
func (s FaultSchedule) At(age time.Duration) (Fault, time.Duration) {
	if s.Fault == NoFault || age < s.First {
		return NoFault, 0
	}
	if into := (age - s.First) % s.Every; into < s.Lasts {
		return s.Fault, into
	}
	return NoFault, 0
}
