package timeseries

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// MaxEventsPerKind is the most events of one kind that a cycle lists singly. More
// than that have a common cause, and become one event.
const MaxEventsPerKind = 5

// Instant gives an event that took no time its time and id.
func Instant(at time.Time, e insight.Event) insight.Event {
	e.At, e.End = at, at
	e.ID = ID(at, string(e.Kind), e.Group, e.Topic, e.Summary)
	return e
}

// ID identifies an event or finding by its start and subject, the same way in every run.
func ID(at time.Time, parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d%q", at.UnixMilli(), parts))
	return hex.EncodeToString(sum[:8])
}
