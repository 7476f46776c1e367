package verdict

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	taskFailed         reason = "task failed" // or the connector itself
	connectorSuspended reason = "connector suspended"
	connectorResumed   reason = "connector resumed"
)

// connector returns what Connect last said of the group's connector, or nil.
func (s *Signals) connector() *cluster.Connector {
	if sink := s.Group.Sink; sink != nil && sink.Status.Known {
		return &sink.Status.Value
	}
	return nil
}

func (s *Signals) statusIsOld() bool { return s.Group.Sink.Source == insight.SinkRemembered }

// taskMember returns the member that is that task's consumer, or nil.
func (s *Signals) taskMember(id int) *membership.Member {
	for i := range s.Membership.Members {
		if m := &s.Membership.Members[i]; m.Task() == cluster.Some(id) {
			return m
		}
	}
	return nil
}

// failedTasks returns the tasks that are FAILED. While Connect cannot be asked, one whose
// consumer has joined the group since is taken to have been restarted.
func (s *Signals) failedTasks() []cluster.Task {
	c := s.connector()
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(c.TasksIn(cluster.ConnectFailed), func(t cluster.Task) bool {
		m := s.taskMember(t.ID)
		return s.statusIsOld() && m != nil && m.Since.After(c.At)
	})
}

// connectorFailed reports whether the connector itself is FAILED, as opposed to a task.
func (s *Signals) connectorFailed() bool {
	c := s.connector()
	return c != nil && c.State == cluster.ConnectFailed &&
		(!s.statusIsOld() || !slices.ContainsFunc(s.Membership.Members, func(m membership.Member) bool { return m.Since.After(c.At) }))
}

// suspended reports whether the connector is paused or stopped. While Connect cannot be
// asked, that holds until a commit moves.
func (s *Signals) suspended() bool {
	c := s.connector()
	return c != nil && c.Suspended() && (!s.statusIsOld() || !s.Backlog.AdvancedAt.After(c.At))
}

// failedTask is the part of the rule for stalled that reads Connect's states.
func failedTask(s *Signals, report func(symptom)) {
	failed := s.failedTasks()
	if len(failed) == 0 && !s.connectorFailed() {
		return
	}
	sym := symptom{reason: taskFailed}
	for i := range s.Membership.Exits {
		if exit := &s.Membership.Exits[i]; len(failed) > 0 && exit.Last.Task() == cluster.Some(failed[0].ID) {
			sym.member = &exit.Last
		}
	}
	if p := s.oldestUnread(); p != nil && len(failed) > 0 && (!s.hasMembers || len(s.stalls) > 0) {
		sym.partition, sym.offset = cluster.Some(p.TopicPartition), p.Commit
	}
	report(sym)
}

// oldestUnread returns the partition with the oldest unread record, or nil. A task commits
// what it has delivered as it fails, so a record that makes every task fail is the oldest.
func (s *Signals) oldestUnread() (oldest *insight.Partition) {
	for i := range s.Backlog.Partitions {
		p := &s.Backlog.Partitions[i]
		if !p.Unsubscribed && p.Lag.Value > 0 && p.Behind.Known() && (oldest == nil || p.Behind.Value > oldest.Behind.Value) {
			oldest = p
		}
	}
	return oldest
}

func paused(s *Signals, report func(symptom)) {
	if s.suspended() {
		report(symptom{reason: connectorSuspended})
	}
}

var notExplainedBySink = []insight.Verdict{insight.LosingData, insight.Paused, insight.Unknown, insight.Idle, insight.Healthy}

// withoutSinkEffects drops the symptoms that Connect's states explain. Just after a pause
// they give way to unknown, since the first commit can take a whole flush interval.
func (s *Signals) withoutSinkEffects(found []symptom) []symptom {
	if s.Group.Sink == nil {
		return found
	}
	suspended, failed := s.suspended(), s.failedTasks()
	resuming := !suspended && s.since(s.SinkSuspended) < max(thresholds.CommitAfterResume, s.Backlog.StallTimeout.Usual)
	unproven := resuming && s.Backlog.Records.Value > 0 && !s.Backlog.AdvancedAt.After(s.SinkSuspended)
	found = slices.DeleteFunc(found, func(sym symptom) bool {
		switch {
		case sym.reason == taskFailed, slices.Contains(notExplainedBySink, sym.verdict):
			return false
		case suspended:
			return true
		case sym.exit != nil && sym.verdict == insight.HeartbeatLost:
			isFailed := func(t cluster.Task) bool { return sym.exit.Last.Task() == cluster.Some(t.ID) }
			return !sym.exit.At.After(s.SinkSuspended) || slices.ContainsFunc(failed, isFailed)
		case resuming && sym.verdict != insight.HeartbeatLost && sym.verdict != insight.Rebalancing:
			unproven = true
			return true
		}
		return false
	})
	if unproven {
		found = append(found, symptom{verdict: insight.Unknown, reason: connectorResumed, onset: s.SinkSuspended})
	}
	return found
}

func failedTaskSeverity(s *Signals, sym *symptom) insight.Severity {
	return max(insight.Warning, byBacklogAge(s, sym))
}

// pauseSeverity needs attention only when the pause is about to lose records.
func pauseSeverity(s *Signals, _ *symptom) insight.Severity { return warningIf(s.lossIsNear) }

// absentTasks returns the numbers of the tasks that should be members and are not. Tasks
// are numbered from 0, so without Connect's list a gap in the numbers shows one.
func (s *Signals) absentTasks() (absent []int) {
	present, count := map[int]bool{}, 0
	for i := range s.Membership.Members {
		task, known := s.Membership.Members[i].Task().Get()
		if !known { // the connector sets its own client id
			return nil
		}
		present[task], count = true, max(count, task+1)
	}
	if c := s.connector(); c != nil && !s.statusIsOld() {
		count = len(c.Tasks)
	}
	for task := range count {
		if !present[task] {
			absent = append(absent, task)
		}
	}
	return absent
}
