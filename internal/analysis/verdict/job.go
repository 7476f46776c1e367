package verdict

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/human"
)

// Job is the schedule of a group that runs periodically.
type Job struct {
	Every time.Duration
	// LastRun is when it last made progress or had nothing to read.
	LastRun time.Time
}

// jobState says where a group stands in its schedule.
type jobState uint8

const (
	noSchedule jobState = iota // or its progress is not known
	running
	betweenRuns
	overdue
)

const (
	missedRun      reason = "missed run" // no-members without members, and stalled with them
	jobBetweenRuns reason = "job between runs"
	jobRunning     reason = "job running"
)

func (s *Signals) jobState() jobState {
	switch job := s.Job.Value; {
	case !s.Job.Known || !s.Backlog.Records.Known():
		return noSchedule
	case s.since(job.LastRun) > job.Every+timeseries.Scale(job.Every, thresholds.JobLateShare):
		return overdue
	case s.since(s.Backlog.AdvancedAt) < thresholds.JobRunningAfterProgress:
		return running
	}
	return betweenRuns
}

func (s *Signals) missedRunSymptom() symptom {
	return symptom{reason: missedRun, onset: s.Job.Value.LastRun.Add(s.Job.Value.Every)}
}

// unlessJob suppresses what a job does in every run.
func unlessJob(s *Signals) bool { return !s.Job.Known }

// unlessOnSchedule suppresses what is normal for a job that has not missed a run, such as
// having no members and a backlog.
func unlessOnSchedule(s *Signals) bool { return s.job != running && s.job != betweenRuns }

func (sym *symptom) aboutJob() bool {
	return sym.reason == missedRun || sym.reason == jobBetweenRuns || sym.reason == jobRunning
}

func (s *Signals) wordJob(w *wording, sym *symptom) {
	switch every := human.Duration(s.Job.Value.Every); sym.reason {
	case missedRun:
		w.say("The job has missed a run: it runs every %s, and has read nothing for %s.", every, s.ago(s.Job.Value.LastRun))
	case jobBetweenRuns:
		w.say("The job, which runs every %s, is between runs.", every)
	case jobRunning:
		w.say("The job, which runs every %s, is running.", every)
	}
}
