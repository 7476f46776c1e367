package api

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

type job struct {
	EverySeconds float64   `json:"every_seconds"`
	Origin       string    `json:"origin" doc:"declared in the config, or learned from its runs"`
	LastRunAt    time.Time `json:"last_run_at" doc:"When it last made progress or had nothing to read"`
}

func newJob(found cluster.Maybe[insight.Job]) *job {
	j, isJob := found.Get()
	return nullable(job{EverySeconds: j.Every.Value.Seconds(), Origin: j.Origin(), LastRunAt: j.LastRun.UTC()}, isJob)
}
