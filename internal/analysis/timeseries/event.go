package timeseries

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// Instant completes an event that took no time with its time and id.
func Instant(at time.Time, e insight.Event) insight.Event {
	e.At, e.End = at, at
	e.ID = ID(at, string(e.Kind), e.Group, e.Topic, e.Summary)
	return e
}

// MaxEventsPerKind is the most events of one kind that a cycle lists singly. More have a
// common cause, and are told as one.
const MaxEventsPerKind = 5
