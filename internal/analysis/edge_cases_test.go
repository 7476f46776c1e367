package analysis_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func oneConsumer(topics ...string) (*sim, *simClient) {
	s := newSim()
	for _, name := range topics {
		s.createTopic(name, 1).rate = func(time.Time) float64 { return 10 }
	}
	c := newSimClient("g", "a", "manual")
	c.topics = topics
	s.group("g").clients["a"] = c
	return s, c
}

// A static member meets a poison record, dies, and is restarted every 20 s.
func TestAStaticMemberInACrashLoopIsStalled(t *testing.T) {
	s, c := oneConsumer("orders")
	c.instance = "pod-0"
	for range 30 {
		s.cycle()
	}
	c.paused[cluster.TopicPartition{Topic: "orders"}] = true
	seen := map[string]int{}
	for i := range 360 {
		if i%2 == 0 {
			c.memberID = fmt.Sprint("pod-0-", i)
		}
		s.cycle()
		g := s.latest.Group("g")
		seen[fmt.Sprint(g.Verdict, "/", g.Severity)]++
	}
	if g := s.latest.Group("g"); g.Verdict != insight.Stalled || !g.Severity.NeedsAttention() || !g.Members[0].Flapping {
		t.Errorf("after 1 h: %v; %s; behind %s; findings %d", seen, g.Summary, show(g.Behind), len(s.latest.Findings)+len(s.ended))
	}
}

func TestAnAssignedTopicThatIsHiddenMakesLagABound(t *testing.T) {
	s, c := oneConsumer("hidden", "orders")
	c.paused[cluster.TopicPartition{Topic: "hidden"}] = true
	for range 60 {
		for range 10 {
			s.second()
		}
		snap := s.snapshot()
		snap.Topics = snap.Topics[1:]
		s.latest = s.state.Step(snap, s.settings)
	}
	if g := s.latest.Group("g"); g.Verdict != insight.Unknown || g.Records.Bound != cluster.AtLeast {
		t.Errorf("assigned a topic that cannot be seen: %s, lag %+v, %q", g.Verdict, g.Records, allText(g.Diagnosis))
	}
}

func TestAStallWithAnUnreadableAssignmentHasAnUnknownOwner(t *testing.T) {
	s, c := oneConsumer("orders")
	for step := range 30 {
		c.paused[cluster.TopicPartition{Topic: "orders"}] = step >= 12
		for range 10 {
			s.second()
		}
		snap := s.snapshot()
		snap.Groups[0].Members[0].Assigned, snap.Groups[0].Members[0].AssignmentUnreadable = nil, true
		s.latest = s.state.Step(snap, s.settings)
	}
	g := s.latest.Group("g")
	if text := allText(g.Diagnosis); g.Verdict != insight.Stalled || !strings.Contains(text, "owner is unknown") || strings.Contains(text, "no member") {
		t.Errorf("%s: %s", g.Verdict, text)
	}
}

func TestKafkaIsNotAskedForAReaderThatOnlyMetricsShow(t *testing.T) {
	s := newSim()
	s.createTopic("orders", 1).rate = func(time.Time) float64 { return 1 }
	for group, library := range map[string]string{"billing": "java", "cache": "assigned"} {
		c := newSimClient(group, group, library)
		c.topics, c.clientID, c.metrics, c.reportsPositions = []string{"orders"}, group, true, true
		s.group(group).clients[group] = c
	}
	for range 6 {
		s.cycle()
	}
	if known := s.state.KnownGroups(); len(s.latest.Groups) != 2 || len(known) != 1 {
		t.Errorf("of %d groups, Kafka is asked for %v", len(s.latest.Groups), known)
	}
}
