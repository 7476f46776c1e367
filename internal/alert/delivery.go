package alert

import "time"

// Delivery is a notice in the outbox.
type Delivery struct {
	ID       int64 // rising, in the order of sending
	Notice   Notice
	Outcome  Outcome
	Attempts int
	Tried    time.Time // the latest attempt
	Due      time.Time // no attempt is made before it
	Failure  string    // of the latest attempt, or whom a sent mail missed; it holds no secret
}

// Outcome says what has become of a delivery.
type Outcome string

// The outcomes.
const (
	Queued Outcome = "queued"
	Sent   Outcome = "sent"
	Failed Outcome = "failed" // given up on
)

// Ledger is all that must survive a restart.
type Ledger struct {
	Books  []Tracker
	Outbox []Delivery // by ID
}
