package analysis_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// A member's polls grow with its backlog until they are full. Some clients commit what
// the last poll returned, and some what the one before did.
func TestAdvisedRecordsPerPollAreNeverFarOff(t *testing.T) {
	const limit, fullPoll = 2 * time.Minute, 500
	for seed := range uint64(30) {
		s, rng := newSim(), rand.New(rand.NewPCG(seed, 5))
		s.createTopic("orders", 1)
		g, c := s.group("billing"), newSimClient("billing", "a", "java")
		c.topics, c.pollLimit, c.clientID, g.clients["a"] = []string{"orders"}, limit, "billing-app", c
		for range 6 {
			s.cycle()
		}
		s.topics["orders"].write(100_000)
		c.busyUntil = s.now.AddDate(1, 0, 0) // from here on the test polls and commits for it

		each := pick(rng, 170*time.Millisecond, 200*time.Millisecond, 230*time.Millisecond)
		size, growth, pollBehind := pick[int64](rng, 23, 60, fullPoll), pick[int64](rng, 2, 5, 25), rng.IntN(2) == 0
		var committed, read int64
		var got insight.Setting
		for polls, pollEnds := 0, s.now.Add(time.Duration(size)*each); polls < 10; s.cycle() {
			for ; !pollEnds.After(s.now.Add(s.settings.Interval)); polls++ {
				committed, read = read, read+size
				if !pollBehind {
					committed = read
				}
				g.commit(cluster.TopicPartition{Topic: "orders"}, committed, pollEnds)
				c.lastPoll, size = pollEnds, min(size*growth, fullPoll)
				pollEnds = pollEnds.Add(time.Duration(size) * each)
			}
			for _, step := range s.latest.Groups[0].Advice {
				if len(step.Settings) == 0 || step.Settings[0].Name != "max.poll.records" {
					continue
				}
				got = step.Settings[0]
				if n, _ := strconv.Atoi(got.Value); time.Duration(n)*each < limit/8 || time.Duration(n)*each > limit/2 {
					t.Fatalf("seed %d: a record takes %s, and the advice is %q", seed, each, step.Text)
				}
			}
		}
		if got.Name == "" {
			t.Errorf("seed %d: max.poll.records was never advised: %s", seed, allText(s.latest.Groups[0].Diagnosis))
		}
	}
}

func TestOneSlowMemberIsNotCuredByMoreConsumers(t *testing.T) {
	for _, library := range []string{"java", "librdkafka", "kafka-go", "kafkajs"} {
		s := newSim()
		s.createTopic("orders", 4).rate = func(time.Time) float64 { return 60 }
		g := s.group("billing")
		for _, name := range []string{"a", "b"} {
			g.clients[name] = newSimClient("billing", name, library)
			g.clients[name].topics = []string{"orders"}
		}
		for range 6 {
			s.cycle()
		}
		g.clients["b"].speed = 20
		for range 60 {
			s.cycle()
			if text := allText(s.latest.Groups[0].Diagnosis); strings.Contains(text, "Add at least") || strings.Contains(text, "Add those") {
				t.Fatalf("%s: %s", library, text)
			}
		}
		if d := s.latest.Groups[0].Diagnosis; d.Verdict != insight.FallingBehind || !strings.Contains(allText(d), "@b") {
			t.Errorf("%s: it is %s, or the slow member is not named: %s", library, d.Verdict, allText(d))
		}
	}
}
