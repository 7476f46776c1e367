package analysis_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

var fullDay = flag.Bool("day", false, "watch 500 healthy groups for a simulated day, not 60 for an hour")

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// traffic returns a rate over time that never passes ten times its base for long.
func traffic(rng *rand.Rand, base float64) func(time.Time) float64 {
	phase, noise := rng.Int64N(86400), rand.New(rand.NewPCG(rng.Uint64(), 0))
	period, burst := pick[int64](rng, 60, 300, 3600), pick[int64](rng, 1, 5, 20)
	return pick(rng,
		func(time.Time) float64 { return base },
		func(time.Time) float64 { return 2 * base * noise.Float64() },
		func(time.Time) float64 { return 0 },
		func(now time.Time) float64 { // a daily swing
			return base * (1 + math.Sin(2*math.Pi*float64(now.Unix()+phase)/86400))
		},
		func(now time.Time) float64 { // bursts on an idle topic, at up to three times what a consumer can read
			if (now.Unix()+phase)%period < burst {
				return 30 * base * min(1, float64(period)/float64(6*burst))
			}
			return 0
		},
		func(time.Time) float64 { // a record every few minutes
			return float64(max(noise.IntN(200)-198, 0))
		},
	)
}

func addHealthyGroup(s *sim, rng *rand.Rand, name string) {
	base := pick(rng, 0.5, 10, 200, 5000)
	s.createTopic(name, pick(rng, 1, 3, 6, 12)).rate = traffic(rng, base)
	g := s.group(name)
	g.coordinator = 1 + rng.Int32N(3)

	library := pick(rng, "java", "java", "java", "manual", "manual", "librdkafka", "sarama", "flink")
	members, metrics := pick(rng, 1, 2, 4), rng.IntN(2) == 0
	template := newSimClient(name, "", library)
	switch library {
	case "flink":
		members, template.commitEvery = 1, pick(rng, 10*time.Second, time.Minute, 10*time.Minute)
	case "java", "manual":
		g.kind = pick(rng, cluster.ClassicGroup, cluster.ConsumerGroup)
		template.metrics, template.blocks = metrics, rng.IntN(4) == 0
		template.pollLimit = pick(rng, time.Minute, 5*time.Minute, 5*time.Minute, 30*time.Minute)
		fallthrough
	default:
		template.commitEvery = pick(rng, template.commitEvery, template.commitEvery, template.commitEvery, 30*time.Second, time.Minute)
	}
	template.clientID = pick(rng, template.clientID, name+"-app")
	template.topics, template.speed = []string{name}, int64(10*base)
	for i := range members {
		c := *template
		c.name = fmt.Sprint(name, "-", i)
		c.host = c.name
		g.clients[c.name] = &c
	}
}

func TestHealthyGroupsRaiseNoAlarm(t *testing.T) {
	groups, span := 60, time.Hour
	if *fullDay {
		groups, span = 500, 24*time.Hour
	}
	s, rng := newSim(), rand.New(rand.NewPCG(1, 2))
	for i := range groups {
		addHealthyGroup(s, rng, fmt.Sprint("g", i))
	}

	verdicts, alarmed := map[insight.Verdict]int{}, map[string]bool{}
	for end := s.now.Add(span); s.now.Before(end); {
		s.cycle()
		for i := range s.latest.Groups {
			g := &s.latest.Groups[i]
			verdicts[g.Verdict]++
			if g.Severity.NeedsAttention() && !alarmed[g.Name] {
				alarmed[g.Name] = true
				c := s.groups[g.Name].clients[g.Name+"-0"]
				t.Errorf("%s at %s (%s, commits every %s, poll limit %s, metrics %t): %s",
					g.Name, s.now.Format(time.TimeOnly), c.library, c.commitEvery, c.pollLimit, c.metrics, allText(g.Diagnosis))
			}
		}
	}
	t.Logf("%d groups for %s; verdicts by group and cycle: %v", groups, span, verdicts)

	// Calling every group unknown would raise no alarm either.
	if well, all := verdicts[insight.Healthy]+verdicts[insight.Idle], groups*int(span/s.settings.Interval); well < all*9/10 {
		t.Errorf("only %d of %d verdicts were healthy or idle", well, all)
	}
}
