package verdict

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// listedTasks is how many tasks a sentence or a list of facts names.
const listedTasks = 3

// aboutSink reports whether the symptom has words and advice of its own for a Connect sink.
func (s *Signals) aboutSink(sym *symptom) bool {
	sink := s.Group.Sink
	return sink != nil && (sym.reason == taskFailed || sym.reason == connectorSuspended || sym.reason == connectorResumed ||
		(sym.reason == stopped || sym.reason == abandoned) && !sink.Guessed)
}

func (s *Signals) wordSink(w *wording, sym *symptom) {
	sink := s.Group.Sink
	name := sink.Connector.Value
	switch {
	case sym.reason == taskFailed:
		s.wordFailure(w, sym)
	case sym.reason == connectorSuspended && s.lossIsNear:
		w.say("Connector %s is %s, and retention may delete its unread records in %s.", name, s.connector().State, human.Duration(s.Backlog.UntilLoss.Value))
	case sym.reason == connectorSuspended:
		w.say("Connector %s is %s on purpose, and reads nothing until it is resumed.", name, s.connector().State)
	case sym.reason == connectorResumed:
		w.say("Connector %s was resumed %s ago, and its commits do not show yet whether it keeps up.", name, s.ago(sym.onset))
	case sink.Source == insight.SinkCurrent:
		w.say("No task of connector %s is in its group, though Connect reports no failure.", name)
	case sink.Source == insight.SinkUnlisted:
		w.say("Connector %s has no task in its group, and no worker in connect.urls lists it.", name)
	default:
		w.say("No task of connector %s is in its group: its tasks may have failed, or it was stopped.", name)
	}
}

func (s *Signals) wordFailure(w *wording, sym *symptom) {
	c, failed := s.connector(), s.failedTasks()
	switch len(failed) {
	case 0:
		w.say("Connector %s is FAILED%s.", c.Name, withException(&c.ConnectStatus))
	case 1:
		w.say("Task %d of connector %s is FAILED%s.", failed[0].ID, c.Name, withException(&failed[0].ConnectStatus))
	default:
		w.say("%d of the %d tasks of connector %s are FAILED, task %d%s.",
			len(failed), len(c.Tasks), c.Name, failed[0].ID, cmp.Or(withException(&failed[0].ConnectStatus), " among them"))
	}
	if s.connectorFailed() {
		w.fact(cluster.Measured, "The connector itself %s.", failure(&c.ConnectStatus))
	}
	for i := range failed[:min(len(failed), listedTasks)] {
		w.fact(cluster.Measured, "Task %d %s.", failed[i].ID, failure(&failed[i].ConnectStatus))
	}
	if len(failed) > 0 && s.hasMembers && s.taskMember(failed[0].ID) == nil {
		w.fact(cluster.Measured, "The group still has %s to take over the partitions. Connect does not restart a failed task by itself.",
			human.Count(len(s.Membership.Members), "other task"))
	}
	if tp, known := sym.partition.Get(); known {
		w.fact(cluster.Inferred, "The oldest unread record is in %s, at offset %d. If a record caused the failure, look there first.", tp.Label(), sym.offset.Value)
	}
}

// withException names the root cause without its package, since Connect wraps nearly
// every failure in a ConnectException.
func withException(status *cluster.ConnectStatus) string {
	if status.RootCause == "" {
		return ""
	}
	return " with " + status.RootCause[strings.LastIndexByte(status.RootCause, '.')+1:]
}

func failure(status *cluster.ConnectStatus) string {
	text := "failed on worker " + status.Worker
	if status.Exception != "" {
		text += " with " + status.Exception
	}
	if status.RootCause != status.Exception {
		text += ", caused by " + status.RootCause
	}
	return text
}

// addSinkFacts says what Connect adds to any symptom of a sink, or why it adds nothing.
func (s *Signals) addSinkFacts(w *wording, sym *symptom) {
	sink, c := s.Group.Sink, s.connector()
	if sink == nil || s.Visibility == insight.Unobserved {
		return
	}
	if s.lacksTasks(sym) {
		w.fact(cluster.Inferred, "Connector %s has no consumer in the group for %s.", sink.Connector.Value, taskList(s.absentTasks()))
	}
	if sym.severity == insight.None && !s.lacksTasks(sym) {
		return
	}
	switch {
	case sink.Guessed:
		w.fact(cluster.Inferred, "By its name, it may be the group of a Connect sink called %s.", sink.Connector.Value)
	case sink.Source == insight.SinkUnreachable:
		w.fact(cluster.Unknown, "Connect's REST API does not answer, so the states of the tasks are not known.")
	case sink.Source == insight.SinkRemembered:
		w.fact(cluster.Unknown, "Connect's REST API has not answered for %s, so the states may have changed since.", s.ago(c.At))
	case sink.Source == insight.SinkCurrent && sym.reason != taskFailed && sym.reason != connectorSuspended:
		w.fact(cluster.Measured, "Connect reports connector %s as %s, with %s.", c.Name, c.State, taskStates(c))
	}
}

// lacksTasks reports whether some tasks are in the group and others are not, with no known reason.
func (s *Signals) lacksTasks(sym *symptom) bool {
	return s.hasMembers && !s.aboutSink(sym) && s.Membership.Rebalances.Underway.IsZero() && len(s.absentTasks()) > 0
}

func taskList(ids []int) string {
	var words []string
	for _, id := range ids[:min(len(ids), listedTasks)] {
		words = append(words, "task "+strconv.Itoa(id))
	}
	if more := len(ids) - listedTasks; more > 0 {
		words = append(words, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(words, ", ")
}

func taskStates(c *cluster.Connector) string {
	var counts []string
	for _, state := range cluster.ConnectStates {
		if n := len(c.TasksIn(state)); n > 0 {
			counts = append(counts, human.Count(n, "task")+" "+string(state))
		}
	}
	return cmp.Or(strings.Join(counts, " and "), "no tasks")
}

// connectorURL is where the REST API has the connector: a path alone if no worker is known.
func (s *Signals) connectorURL() string {
	sink := s.Group.Sink
	return sink.Status.Value.URL + "/connectors/" + url.PathEscape(sink.Connector.Value)
}

// forSink returns the next steps for a symptom that is aboutSink.
func (list *steps) forSink(s *Signals, sym *symptom) {
	switch sink := s.Group.Sink; {
	case sym.reason == taskFailed:
		worker := s.connector().Worker
		if failed := s.failedTasks(); len(failed) > 0 {
			worker = failed[0].Worker
		}
		list.add("Read the exception in the log of worker " + worker + ". Rackpulse keeps only its class, as its message may quote a record or a password.")
		list.add("Once the cause is fixed, restart what failed: POST " + s.connectorURL() + "/restart?includeTasks=true&onlyFailed=true")
	case sym.reason == connectorSuspended:
		list.add("When it should read again, resume it: PUT " + s.connectorURL() + "/resume")
	case sym.reason == connectorResumed:
		list.add("Wait for its next commits. Connect commits every offset.flush.interval.ms, 60 s by default.")
	case sink.Source == insight.SinkUnlisted:
		list.add("If the connector was deleted, delete its group with kafka-consumer-groups.sh --delete. If it runs in another Connect cluster, add a worker of that to connect.urls.")
	case sink.Source == insight.SinkCurrent:
		list.add("Take a thread dump of its workers: a task that hangs leaves its group at the poll limit, and stays RUNNING.")
		list.add("Check that its workers are alive. " +
			"Connect gives a lost worker's tasks to others only after scheduled.rebalance.max.delay.ms, 5 min by default.")
	default:
		list.askConnect(s)
	}
}

// forUnknownTasks adds, to any other advice, how to learn the tasks' states where those may be the cause.
func (list *steps) forUnknownTasks(s *Signals, sym *symptom) {
	sink := s.Group.Sink
	if sink != nil && sink.Source <= insight.SinkUnreachable && (sym.verdict == insight.Stalled || sym.verdict == insight.NoMembers || s.lacksTasks(sym)) {
		list.askConnect(s)
	}
}

func (list *steps) askConnect(s *Signals) {
	list.add("Ask a Connect worker whether a task is FAILED, or the connector is PAUSED or STOPPED: GET " + s.connectorURL() + "/status")
	if s.Group.Sink.Source == insight.SinkNotConfigured {
		list.add("List the workers under connect.urls in the config, and Rackpulse will tell which it is.")
	} else {
		list.add("Check that the workers in connect.urls are running. The Data sources page says why they do not answer.")
	}
}
