package thresholds

import "time"

// Learning that a group is a job.
const (
	// A period is learned from RunsToLearn runs in a row. It is at least ShortestJobPeriod, and
	// no run takes more than JobRunningShare of it, as a service that is redeployed would.
	RunsToLearn       = 3
	ShortestJobPeriod = time.Minute
	JobRunningShare   = 1.0 / 2
	// The time between two runs may differ from the period by JobJitterShare of it, or by
	// JobJitterIntervals collection intervals.
	JobJitterShare     = 1.0 / 10
	JobJitterIntervals = 1.5
	// A run goes on through a pause of up to JobPause, or JobPauseIntervals collection intervals.
	JobPause          = 25 * time.Second
	JobPauseIntervals = 1.5
	// A member that left for an unknown cause may have crashed if its group's commits had not
	// moved for JobSilenceIntervals collection intervals plus JobSilenceSlack.
	JobSilenceIntervals = 2
	JobSilenceSlack     = 5 * time.Second
	// A run is unusually long from JobOverrunFactor times the longest of those that were learned from.
	JobOverrunFactor = 2
)

// A job's schedule, declared or learned.
const (
	// A job may be late by at least JobLateIntervals collection intervals.
	JobLateIntervals = 3
	// JobBacklogPeriods is the age of a backlog, in periods, that a schedule no longer explains.
	JobBacklogPeriods = 2
)
