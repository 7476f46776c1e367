package past

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/demo/company"
)

// incident is a past occurrence of a group's fault. For a group without a fault, it is
// a time when the group was scaled to zero.
type incident struct {
	group      string
	ago, lasts time.Duration
}

// incidents is sorted oldest first. Those older than an hour begin on a quarter hour.
var incidents = []incident{
	{"shipment-tracker", 11*day + 5*time.Hour, 2 * time.Hour},
	{"search-indexer", 8*day + 9*time.Hour, 3 * time.Hour},
	{"invoice-renderer", 5*day + 2*time.Hour, 40 * company.SlowPollGap},
	{"email-sender", 2*day + 14*time.Hour, 12 * company.CrashEvery},
	{"search-indexer", 17 * time.Hour, 27 * time.Minute},
	{"loyalty-points", 11 * time.Hour, 45 * time.Minute},
	{"shipment-tracker", 6*time.Hour + 30*time.Minute, 21 * time.Minute},
	{"email-sender", 52 * time.Minute, 4 * company.CrashEvery},
	{"invoice-renderer", 36 * time.Minute, 12 * company.SlowPollGap},
}

// service computes what a group was doing at any moment. It keeps no state, so a
// step may be of any length.
type service struct {
	*simulation
	group     *company.Group
	periods   []period
	rackSetAt time.Time
}

type period struct{ from, to time.Time }

func (s *simulation) service(group *company.Group) service {
	v := service{simulation: s, group: group, rackSetAt: s.rackSetTime(group.Name)}
	for _, in := range incidents {
		if in.group == group.Name {
			from := s.until.Add(-in.ago)
			v.periods = append(v.periods, period{from, from.Add(in.lasts)})
		}
	}
	return v
}

// latest returns the latest incident that has begun, if any.
func (v service) latest(at time.Time) (period, bool) {
	for _, p := range slices.Backward(v.periods) {
		if !at.Before(p.from) {
			return p, true
		}
	}
	return period{}, false
}

// faultDuration is how long the member has had that fault, if it has it.
func (v service) faultDuration(fault company.Fault, member int, at time.Time) (time.Duration, bool) {
	p, begun := v.latest(at)
	if !begun || !at.Before(p.to) || v.group.Faults.Fault != fault || !v.group.IsFaultyMember(member) {
		return 0, false
	}
	return at.Sub(p.from), true
}

// busyFor is how long the member has been handling a slow poll, if it is.
func (v service) busyFor(member int, at time.Time) (time.Duration, bool) {
	slowFor, slow := v.faultDuration(company.SlowHandler, member, at)
	return slowFor % company.SlowPollGap, slow
}

// downFor is how long ago the member crashed, if it has yet to be restarted.
func (v service) downFor(member int, at time.Time) (time.Duration, bool) {
	loopingFor, looping := v.faultDuration(company.CrashLoop, member, at)
	down := loopingFor % company.CrashEvery
	return down, looping && down < company.CrashDown
}

// stoppedFor is how long ago the group was scaled to zero, if it still is.
func (v service) stoppedFor(at time.Time) (time.Duration, bool) {
	p, begun := v.latest(at)
	return at.Sub(p.from), begun && at.Before(p.to) && v.group.Faults.Fault == company.NoFault
}

// sinceRunStart is how long ago a job's latest run began.
func (v service) sinceRunStart(at time.Time) time.Duration {
	return at.Sub(v.until.Add(-logAge-2*time.Minute)) % v.group.Every
}

// present reports whether the coordinator counts the member in the group.
func (v service) present(member int, at time.Time) bool {
	if v.group.Every > 0 {
		// Older snapshots are too far apart to tell how a run ended, so they omit it.
		return v.until.Sub(at) < recentSpan && v.sinceRunStart(at) < company.JobRun
	}
	if _, stopped := v.stoppedFor(at); stopped {
		return false
	}
	down, crashed := v.downFor(member, at)
	return !crashed || down < v.group.SessionTimeout
}

// rebalances lists when members came or went, oldest first, in the span (from, to].
func (v service) rebalances(from, to time.Time) []time.Time {
	var times []time.Time
	for _, p := range v.periods {
		for crash := p.from; v.group.Faults.Fault == company.CrashLoop && crash.Before(p.to); crash = crash.Add(company.CrashEvery) {
			for _, t := range []time.Time{crash.Add(v.group.SessionTimeout), crash.Add(company.CrashDown)} {
				if t.After(from) && !t.After(to) {
					times = append(times, t)
				}
			}
		}
	}
	return times
}

// restarts counts the member's restarts.
func (v service) restarts(member int, at time.Time) int {
	switch {
	case v.group.Every > 0:
		return int(at.Sub(v.until.Add(-logAge)) / v.group.Every)
	case v.group.IsFaultyMember(member):
		return len(v.rebalances(time.Time{}, at)) / 2
	}
	return 0
}

// owner returns the member that a partition is assigned to, by ranges.
func (v service) owner(partition int, at time.Time) int {
	members := len(v.group.Members)
	if members > 1 && !v.present(members-1, at) {
		members--
	}
	return partition * members / v.group.Topic.Partitions
}

// lastCommit is when a partition was last committed, at or before that moment.
func (v service) lastCommit(partition int, at time.Time) time.Time {
	if v.group.Abandoned() {
		return v.until.Add(-company.AbandonedFor)
	}
	member := v.owner(partition, at)
	if busy, slow := v.busyFor(member, at); slow {
		return at.Add(-busy)
	}
	if down, crashed := v.downFor(member, at); crashed {
		at = at.Add(-down)
	}
	if since, stopped := v.stoppedFor(at); stopped {
		at = at.Add(-since)
	}
	if v.group.Every > 0 {
		at = at.Add(-max(0, v.sinceRunStart(at)-company.JobRun))
	}
	return at.Add(-v.sincePeriodic(member, company.CommitEvery+170*time.Millisecond, at))
}

// sincePeriodic is the time since the member's last periodic action, such as a commit
// or a heartbeat. Each member has its own phase.
func (v service) sincePeriodic(member int, every time.Duration, at time.Time) time.Duration {
	phase := time.Duration(member+len(v.group.Name)) * 1700 * time.Millisecond
	return (at.Sub(v.until.Add(-logAge)) + phase) % every
}

// readTo is the write time of the last record that had been read from a partition.
func (v service) readTo(partition int, at time.Time) time.Time {
	const inFlight = 500 * time.Millisecond
	p, begun := v.latest(at)
	var behind time.Duration
	switch fault, lasting := v.group.Faults.Fault, at.Before(p.to); {
	case !begun:
	case fault == company.SlowGroup && lasting:
		behind = seconds((1 - company.SlowGroupPace) * at.Sub(p.from).Seconds())
	case fault == company.SlowGroup:
		peak := (1 - company.SlowGroupPace) * p.to.Sub(p.from).Seconds()
		behind = seconds(max(0, peak-(company.RecoveryPace-1)*at.Sub(p.to).Seconds()))
	case fault == company.StuckPartition && lasting && partition == company.StuckPartitionID:
		behind = at.Sub(p.from)
	case fault == company.SlowHandler && lasting && v.group.IsFaultyMember(v.owner(partition, at)):
		behind = min(at.Sub(p.from), company.SlowPollGap)
	}
	return at.Add(-behind - inFlight)
}

// rackSetTime returns when a service's members got their client.rack, or zero if it never
// changed. One change falls in last week, for its report, and one in the last day, for
// the cost page.
func (s *simulation) rackSetTime(group string) time.Time {
	const week = 7 * day
	switch group {
	case "recommendations":
		lastMonday := s.until.Truncate(week).Add(-week) // the zero time is a Monday in UTC
		return lastMonday.Add(day + 10*time.Hour)
	case "fraud-scoring":
		return s.until.Add(-22 * time.Hour)
	}
	return time.Time{}
}

// rack is the member's client.rack at that moment.
func (v service) rack(member int, at time.Time) string {
	if at.Before(v.rackSetAt) {
		return ""
	}
	return v.group.Members[member].Rack
}
