package api

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

type job struct {
	EverySeconds float64   `json:"every_seconds"`
	Origin       string    `json:"origin" doc:"declared in the config or by a CronJob, or learned from its runs"`
	LastRunAt    time.Time `json:"last_run_at" doc:"When it last made progress or had nothing to read"`
	DueAt        time.Time `json:"due_at" doc:"When the run after that is or was due"`
	Schedule     *string   `json:"schedule" doc:"Its CronJob's schedule; every_seconds is then the shortest time between runs"`
}

func newJob(found cluster.Maybe[insight.Job]) *job {
	j, isJob := found.Get()
	return nullable(job{
		EverySeconds: j.Every.Value.Seconds(), Origin: j.Origin(), LastRunAt: j.LastRun.UTC(),
		DueAt: j.Due.UTC(), Schedule: nullString(j.Schedule),
	}, isJob)
}
