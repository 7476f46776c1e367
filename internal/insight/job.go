package insight

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Job is the schedule of a group that runs in turns.
type Job struct {
	// Every is measured if the config declares it, and inferred if it was learned.
	Every cluster.Figure[time.Duration]
	// LastRun is when it last made progress or had nothing to read.
	LastRun time.Time
}

// Learned reports whether the period comes from the group's runs, and not from the config.
func (j *Job) Learned() bool { return j.Every.Evidence == cluster.Inferred }

// Origin returns "learned" or "declared".
func (j *Job) Origin() string {
	if j.Learned() {
		return "learned"
	}
	return "declared"
}
