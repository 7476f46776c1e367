package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// sinkSim is the connector orders-sink. Its tasks share one partition, which gets 10
// records a second, and commit once a minute, as Connect's do.
type sinkSim struct {
	t       *testing.T
	group   string
	state   *analysis.State
	now     time.Time
	seconds int64
	commit  int64

	connector   cluster.ConnectState
	tasks       []cluster.ConnectState
	workers     int
	unreachable bool
	deleted     bool
	retention   time.Duration
	brokerDown  bool
	others      []cluster.Group // whose names sort before group
	latest      *insight.Cluster
}

func newSinkSim(t *testing.T, group string, workers, tasks int) *sinkSim {
	s := &sinkSim{
		t: t, group: group, workers: workers, state: analysis.New(), now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC),
		connector: cluster.ConnectRunning, tasks: slices.Repeat([]cluster.ConnectState{cluster.ConnectRunning}, tasks),
	}
	s.run(10*time.Minute, nil)
	return s
}

func (s *sinkSim) step() *insight.Group {
	s.now, s.seconds = s.now.Add(10*time.Second), s.seconds+10
	if s.seconds%60 == 0 && slices.Contains(s.tasks, cluster.ConnectRunning) {
		s.commit = s.seconds * 10
	}
	tp := cluster.TopicPartition{Topic: "orders"}
	g := cluster.Group{
		Name: s.group, Type: cluster.ClassicGroup, ProtocolType: "consumer", State: cluster.StateEmpty,
		MembersKnown: true, CommitsKnown: true, Commits: []cluster.Commit{{TopicPartition: tp, Offset: s.commit}},
	}
	const url = "http://connect:8083"
	status := cluster.Connector{Name: "orders-sink", ConnectStatus: cluster.ConnectStatus{State: s.connector}, URL: url, At: s.now}
	for id, state := range s.tasks {
		task := cluster.Task{ID: id, ConnectStatus: cluster.ConnectStatus{State: state, Worker: "w1:8083"}}
		if state == cluster.ConnectFailed {
			task.Exception, task.RootCause = "a.ConnectException", "a.DataException"
		} else {
			m := cluster.Member{ID: fmt.Sprint(id), ClientID: fmt.Sprint("connector-consumer-orders-sink-", id), Host: "w1", Topics: []string{"orders"}}
			if len(g.Members) == 0 {
				m.Assigned = []cluster.TopicPartition{tp}
			}
			g.State, g.Assignor, g.Members = cluster.StateStable, "range", append(g.Members, m)
		}
		status.Tasks = append(status.Tasks, task)
	}
	end := cluster.Some(s.seconds * 10)
	snap := &cluster.Snapshot{
		At: s.now, GroupsComplete: true, Brokers: []cluster.Broker{{}}, Groups: append(slices.Clone(s.others), g), Connect: cluster.ConnectReport{Workers: s.workers},
		Topics: []cluster.Topic{{Name: "orders", Config: cluster.Some(cluster.TopicConfig{Retention: s.retention}), Partitions: []cluster.Partition{{
			Leader: cluster.Some[int32](0), Start: cluster.Some[int64](0), End: end, LastStable: end,
		}}}},
	}
	snap.Topics[0].Partitions[0].Replicas = []int32{0, 1}
	if !s.brokerDown {
		snap.Brokers = append(snap.Brokers, cluster.Broker{ID: 1})
	}
	if s.workers > 0 && !s.unreachable {
		snap.Connect.Answered = []string{url}
		if !s.deleted {
			snap.Connect.Sinks = []cluster.Connector{status}
		}
	}
	s.latest = s.state.Step(snap, analysis.Settings{Interval: 10 * time.Second})
	return s.latest.Group(s.group)
}

// run checks the group at every collection, if holds is set, and returns it as it ends.
func (s *sinkSim) run(d time.Duration, holds func(*insight.Group) bool) (g *insight.Group) {
	s.t.Helper()
	for end := s.now.Add(d); s.now.Before(end); {
		g = s.step()
		if holds != nil && !holds(g) {
			s.t.Fatalf("%s before the end: %s, %s: %s\n%+v", end.Sub(s.now), g.Verdict, g.Severity, allText(g.Diagnosis), g.Symptoms)
		}
	}
	return g
}

func (s *sinkSim) restartRackpulse() {
	memory, err := s.state.Memory()
	testkit.Must(s.t, err)
	s.state, err = analysis.Restore(nil, nil, memory, s.latest.Findings)
	testkit.Must(s.t, err)
}

func (s *sinkSim) wantText(g *insight.Group, phrases ...string) {
	s.t.Helper()
	for _, phrase := range phrases {
		if text := allText(g.Diagnosis); !strings.Contains(text, phrase) {
			s.t.Errorf("%q is not in %q", phrase, text)
		}
	}
}

func namesTheFailure(g *insight.Group) bool {
	return g.Verdict == insight.Stalled && g.Severity.NeedsAttention() && g.Summary == "Task 0 of connector orders-sink is FAILED with DataException."
}

func needsNoAttention(g *insight.Group) bool { return !g.Severity.NeedsAttention() }

func TestAFailedTaskIsNamedUntilItIsRestarted(t *testing.T) {
	for _, group := range []string{"connect-orders-sink", "overridden"} {
		for tasks := 1; tasks <= 2; tasks++ {
			t.Run(fmt.Sprint(group, tasks), func(t *testing.T) {
				s := newSinkSim(t, group, 1, tasks)
				s.tasks[0] = cluster.ConnectFailed
				g := s.run(10*time.Minute, namesTheFailure)
				s.wantText(g, "log of worker w1:8083", "POST http://connect:8083/connectors/orders-sink/restart?includeTasks=true&onlyFailed=true",
					"with a.ConnectException, caused by a.DataException")
				if g.Partition.Known != (tasks == 1) || s.latest.Connectors[0].Group != group {
					t.Errorf("partition %v, connectors %+v", g.Partition, s.latest.Connectors)
				}

				s.restartRackpulse()
				s.unreachable = true
				s.wantText(s.run(5*time.Minute, namesTheFailure), "has not answered for")
				if after := s.latest.Group(group).FindingID; after != g.FindingID || after == "" {
					t.Errorf("finding %q became %q", g.FindingID, after)
				}

				s.tasks[0] = cluster.ConnectRunning
				s.run(3*time.Minute, func(g *insight.Group) bool { return !strings.Contains(g.Summary, "FAILED") })
				s.run(time.Minute, needsNoAttention)
			})
		}
	}
}

func TestAFailedTaskIsNotPutDownToABroker(t *testing.T) {
	s := newSinkSim(t, "connect-orders-sink", 1, 1)
	s.brokerDown = true
	s.run(20*time.Second, nil)
	s.tasks[0] = cluster.ConnectFailed
	g := s.run(time.Minute, namesTheFailure)
	own := func(f insight.Finding) bool { return f.ID == g.FindingID && f.Cause == insight.GroupCause }
	if open := s.latest.Findings; len(open) != 2 || !slices.ContainsFunc(open, own) {
		t.Errorf("want the broker's finding and the sink's own, got %+v", open)
	}
}

func TestAPausedOrStoppedConnectorIsNoStall(t *testing.T) {
	for state, tasks := range map[cluster.ConnectState][]cluster.ConnectState{cluster.ConnectPaused: {cluster.ConnectPaused}, cluster.ConnectStopped: nil} {
		t.Run(string(state), func(t *testing.T) {
			s := newSinkSim(t, "connect-orders-sink", 1, 1)
			s.connector, s.tasks = state, tasks
			isPaused := func(g *insight.Group) bool {
				return g.Verdict == insight.Paused && g.Severity == insight.Notice && len(g.Symptoms) == 1
			}
			s.wantText(s.run(20*time.Minute, isPaused), "is "+string(state)+" on purpose", "/connectors/orders-sink/resume")
			s.unreachable = true
			s.run(5*time.Minute, isPaused)

			s.unreachable, s.connector, s.tasks = false, cluster.ConnectRunning, []cluster.ConnectState{cluster.ConnectRunning}
			s.run(50*time.Second, func(g *insight.Group) bool { return needsNoAttention(g) && g.Verdict != insight.Healthy })
			s.run(10*time.Minute, needsNoAttention)
		})
	}
}

func TestAPauseThatWillLoseRecordsNeedsAttention(t *testing.T) {
	s := newSinkSim(t, "connect-orders-sink", 1, 1)
	s.connector, s.tasks, s.retention = cluster.ConnectStopped, nil, 2*time.Hour
	s.run(10*time.Minute, needsNoAttention)
	if g := s.run(105*time.Minute, nil); g.Verdict != insight.Paused || g.Severity != insight.Critical {
		t.Errorf("%s, %s: %s", g.Verdict, g.Severity, g.Summary)
	}
}

func TestWithoutTheRESTAPIASinkSaysHowToCheck(t *testing.T) {
	s := newSinkSim(t, "overridden", 0, 2)
	s.tasks[0] = cluster.ConnectFailed
	s.wantText(s.run(5*time.Minute, nil), "no consumer in the group for task 0", "GET /connectors/orders-sink/status")
	s.tasks[1] = cluster.ConnectFailed
	g := s.run(5*time.Minute, nil)
	s.wantText(g, "may have failed", "GET /connectors/orders-sink/status", "connect.urls")
	if g.Verdict != insight.NoMembers || g.ReaderKind() != insight.ConnectSink || strings.Contains(allText(g.Diagnosis), "Start its consumers") {
		t.Errorf("%s, %s: %s", g.ReaderKind(), g.Verdict, allText(g.Diagnosis))
	}
}

func TestADeletedConnectorIsNoLongerFailed(t *testing.T) {
	s := newSinkSim(t, "connect-orders-sink", 2, 1) // the second worker never answers
	s.tasks[0] = cluster.ConnectFailed
	s.run(5*time.Minute, namesTheFailure)
	s.deleted = true
	s.run(time.Minute, func(g *insight.Group) bool { return !g.Sink.Failed() })
	s.workers = 1
	s.wantText(s.step(), "no worker in connect.urls lists it")
}

func TestOtherGroupsAreNotTakenForTheSinks(t *testing.T) {
	s := newSinkSim(t, "overridden", 1, 1)
	s.others = []cluster.Group{
		{Name: "connect-cluster", Type: cluster.ClassicGroup, ProtocolType: "connect", MembersKnown: true},
		{Name: "connect-four", Type: cluster.ClassicGroup, ProtocolType: "consumer", MembersKnown: true, Members: []cluster.Member{{ID: "a", ClientID: "game"}}},
		{Name: "connect-orders-sink", Type: cluster.ClassicGroup, ProtocolType: "consumer", MembersKnown: true}, // from before the override
	}
	s.tasks[0] = cluster.ConnectFailed
	s.run(time.Minute, namesTheFailure)
	for _, other := range s.others {
		if sink := s.latest.Group(other.Name).Sink; sink != nil {
			t.Errorf("%s belongs to %+v", other.Name, sink)
		}
	}
}
