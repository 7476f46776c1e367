package verdict

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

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
	job, isJob := s.Group.Job.Get()
	every := job.Every.Value
	late := max(timeseries.Scale(every, thresholds.JobLateShare), thresholds.JobLateIntervals*s.Interval)
	if job.Schedule != "" {
		late = max(late, thresholds.CronJobStart)
	}
	switch {
	case !isJob || !s.Backlog.Records.Known():
		return noSchedule
	case s.since(job.Due) > late:
		return overdue
	case s.since(s.backlogDue()) > late: // it runs, but does not catch up
		return noSchedule
	case s.since(s.Backlog.AdvancedAt) < min(thresholds.JobRunningAfterProgress, every/2), s.hasMembers && job.Learned():
		return running
	}
	return betweenRuns
}

// backlogDue returns by when the job's runs should have read its oldest unread record.
func (s *Signals) backlogDue() time.Time {
	due := s.Now.Add(-s.Backlog.Behind.Value)
	for range thresholds.JobBacklogPeriods {
		due = s.Schedule.Next(due)
	}
	return due
}

func (s *Signals) missedRunSymptom() symptom {
	return symptom{reason: missedRun, onset: s.Group.Job.Value.Due}
}

// unlessJob suppresses what a job does in every run.
func unlessJob(s *Signals) bool { return !s.Group.Job.Known }

// unlessOnSchedule suppresses what is normal for a job that has not missed a run, such as
// having no members and a backlog.
func unlessOnSchedule(s *Signals) bool { return s.job != running && s.job != betweenRuns }

func (sym *symptom) aboutJob() bool {
	return sym.reason == missedRun || sym.reason == jobBetweenRuns || sym.reason == jobRunning
}

func (s *Signals) wordJob(w *wording, sym *symptom) {
	job := &s.Group.Job.Value
	if job.Learned() {
		w.fact(cluster.Inferred, "The time between its runs was %s. To set another, declare the group under jobs in the config.", job.Every.Basis)
	}
	when := "every " + human.Duration(job.Every.Value)
	if job.Schedule != "" {
		when = "on the schedule " + job.Schedule
		w.fact(cluster.Measured, "That is %s.", job.Every.Basis)
	}
	switch sym.reason {
	case missedRun:
		w.say("The job has missed a run: it runs %s, and has read nothing for %s.", when, s.ago(job.LastRun))
	case jobBetweenRuns:
		w.say("The job, which runs %s, is between runs.", when)
	case jobRunning:
		w.say("The job, which runs %s, is running.", when)
	}
}

// unlessBetweenRuns is for trouble that a run cannot explain.
func unlessBetweenRuns(s *Signals) bool { return s.job != betweenRuns }
