// Package jobs learns which groups run in turns, and at what period.
package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Tracker is what is remembered of one group's runs.
type Tracker struct {
	Runs     []run     // the latest, oldest first
	Observed time.Time // when the group was last read
	// Every is the learned period, or zero, and Longest the longest run that it was learned from.
	Every, Longest time.Duration
	// Failed is set if the last run that ended crashed or did not catch up.
	Failed bool
}

// run is a span in which a group had members or its commits moved.
type run struct {
	// It began between After and Began, and was last seen at Seen.
	After, Began, Seen time.Time
	Length             time.Duration // without gaps in observation
	HasMembers         bool
	Read               bool // its commits moved
	Succeeded          bool // it caught up, and then stopped of its own accord
}

// Input is one cycle's view of a group whose members and commits are known.
type Input struct {
	Now          time.Time
	Interval     time.Duration
	Backlog      *lag.Report
	Membership   *membership.Report
	TimedCommits bool // the offsets topic is read
}

// Period returns the learned period. It is withheld after a failed run and during one that
// takes unusually long, so that the group is then judged like any other.
func (t *Tracker) Period() (every time.Duration, learned bool) {
	if t.Every == 0 || t.Failed {
		return 0, false
	}
	last := &t.Runs[len(t.Runs)-1]
	return t.Every, !last.HasMembers || last.Length <= max(thresholds.JobRunningAfterProgress, thresholds.JobOverrunFactor*t.Longest)
}

// Observe follows the group's runs.
func (t *Tracker) Observe(in Input) {
	tick := timeseries.Tick{Now: in.Now, Previous: t.Observed, Interval: in.Interval}
	t.Observed = in.Now
	hasMembers := len(in.Membership.Members) > 0
	read := in.Backlog.AdvancedAt.Equal(in.Now) || in.Backlog.Skipped > 0
	hadMembers := len(t.Runs) > 0 && t.Runs[len(t.Runs)-1].HasMembers
	if !hasMembers && !read && !hadMembers {
		return
	}

	r := t.currentRun(tick)
	r.Seen, r.HasMembers, r.Read = in.Now, hasMembers, r.Read || read
	if r.Length > t.Every { // it has begun to run all the time
		t.Every, t.Longest = 0, 0
	}
	if !hasMembers && in.Backlog.Records.Known() && tick.Continuous() { // how a run ended in a gap is not known
		t.Failed = !r.caughtUp(in) || r.leftBy(insight.Crash, in) || r.leftBy(insight.PollTimeout, in)
		r.Succeeded = !t.Failed && !r.mayHaveCrashed(in)
		t.learn(in.Interval)
	}
}

// currentRun extends the last run, or begins a new one.
func (t *Tracker) currentRun(tick timeseries.Tick) *run {
	if len(t.Runs) > 0 {
		last, pause := &t.Runs[len(t.Runs)-1], max(thresholds.JobPause, timeseries.Scale(tick.Interval, thresholds.JobPauseIntervals))
		if last.HasMembers || tick.Now.Sub(last.Seen) <= pause {
			last.Length += timeseries.Tick{Now: tick.Now, Previous: last.Seen, Interval: tick.Interval}.Observed()
			return last
		}
	}
	kept := t.Runs[max(len(t.Runs)+1-thresholds.RunsToLearn, 0):]
	t.Runs = append(slices.Clone(kept), run{After: cmp.Or(tick.Previous, tick.Now), Began: tick.Now})
	return &t.Runs[len(t.Runs)-1]
}

// caughtUp reports whether the run has read all that was written before it began.
func (r *run) caughtUp(in Input) bool {
	b := in.Backlog
	return !b.HasBacklog || r.Read && b.Behind.Known() && b.Behind.Value <= in.Now.Sub(r.After)+in.Interval
}

func (r *run) leftBy(cause insight.DepartureCause, in Input) bool {
	return slices.ContainsFunc(in.Membership.Exits, func(e membership.Exit) bool { return e.Cause == cause && !e.At.Before(r.After) })
}

// mayHaveCrashed reports whether a member left records unread, and was not seen to close.
// Without the offsets topic a close often cannot be seen, so the group must also have been
// silent, as a dead member is until its session ends.
func (r *run) mayHaveCrashed(in Input) bool {
	silent := in.Now.Sub(in.Backlog.AdvancedAt) > thresholds.JobSilenceIntervals*in.Interval+thresholds.JobSilenceSlack
	return r.leftBy(insight.UnknownCause, in) && in.Backlog.HasBacklog && (in.TimedCommits || silent)
}

// learn takes the period from the latest runs, if they are those of a job. Otherwise it
// keeps the one that it has, as a run may be missed or started by hand.
func (t *Tracker) learn(interval time.Duration) {
	if len(t.Runs) < thresholds.RunsToLearn {
		return
	}
	every := t.Runs[len(t.Runs)-1].Began.Sub(t.Runs[0].Began) / time.Duration(len(t.Runs)-1)
	if whole := every.Round(time.Minute); (whole - every).Abs() <= interval {
		every = whole
	}
	jitter := max(timeseries.Scale(every, thresholds.JobJitterShare), timeseries.Scale(interval, thresholds.JobJitterIntervals))
	var longest time.Duration
	for i, r := range t.Runs {
		if !r.Read || !r.Succeeded || i > 0 && (r.Began.Sub(t.Runs[i-1].Began)-every).Abs() > jitter {
			return
		}
		longest = max(longest, r.Length)
	}
	if every >= thresholds.ShortestJobPeriod && longest <= timeseries.Scale(every, thresholds.JobRunningShare) {
		t.Every, t.Longest = every.Round(time.Second), longest
	}
}
