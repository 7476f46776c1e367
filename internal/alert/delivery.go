package alert

import "time"

// Delivery is a notice in the outbox.
type Delivery struct {
	ID       int64 // increases in the order of sending
	Notice   Notice
	Outcome  Outcome
	Attempts int
	Tried    time.Time // the latest attempt
	Due      time.Time // no attempt is made before it
	Failure  string    // the latest attempt's error, or the recipients that a mail missed; never a secret
}

// Outcome is the status of a delivery.
type Outcome string

const (
	Queued Outcome = "queued"
	Sent   Outcome = "sent"
	Failed Outcome = "failed" // will not be retried
)

// SavedState is the alerting state that must survive a restart.
type SavedState struct {
	Trackers []Tracker
	Outbox   []Delivery // by ID
}
