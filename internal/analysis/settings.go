package analysis

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
)

// Settings is what the operator knows and Kafka does not.
type Settings struct {
	Cluster  string
	Interval time.Duration // between collections
	Jobs     []Job
	Teams    attribution.Teams
	Zones    attribution.Zones
}

// Job declares that a group reads its topics once Every, and is stopped in between.
type Job struct {
	Group string
	Every time.Duration
}

func (s *Settings) job(group string) (Job, bool) {
	i := slices.IndexFunc(s.Jobs, func(j Job) bool { return j.Group == group })
	if i < 0 {
		return Job{}, false
	}
	return s.Jobs[i], true
}
