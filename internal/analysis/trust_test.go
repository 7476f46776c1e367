package analysis_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

var (
	trustSeeds = flag.Uint64("seeds", 24, "how many random clusters each rule of trust is tested on")
	firstSeed  = flag.Uint64("first-seed", 0, "the seed of the first of those clusters")
	traceGroup = flag.String("trace-group", "", "log every verdict on this group of those clusters")
)

// trial is one group of a random cluster, with the truth about it. The truth comes
// from the simulated clients and logs, and never from analysis.
type trial struct {
	name     string
	client   simClient // as its members started
	rate     float64
	fault    string // empty if it stays healthy
	faultAt  time.Time
	injected bool

	ends    [][]int64 // each partition's end offset at every second
	handled []int64   // by partition: the first offset that no member has finished with
}

func (tr *trial) String() string {
	c := &tr.client
	return fmt.Sprintf("%s (%s as %q, commits every %s, metrics %t, %v records a second, fault %q at %s)",
		tr.name, c.library, c.clientID, c.commitEvery, c.metrics, tr.rate, tr.fault, tr.faultAt.Format(time.TimeOnly))
}

func newTrial(s *sim, rng *rand.Rand, name string) *trial {
	library := pick(rng, slices.Sorted(maps.Keys(simLibraries))...)
	tr := &trial{name: name, client: *newSimClient(name, "", library), rate: pick(rng, 0.5, 4, 60)}
	tr.fault = pick(rng, "", "", "", "hang", "kill", "stop", "pause", "outpace", "outpace", "slow")
	tr.faultAt = s.now.Add(time.Duration(240+rng.IntN(240)) * time.Second)

	topic, g, c := s.createTopic(name, pick(rng, 2, 3, 6)), s.group(name), &tr.client
	topic.rate = func(time.Time) float64 { return tr.rate }
	topic.transactional = rng.IntN(4) == 0
	if tr.fault == "" {
		topic.rate = traffic(rng, tr.rate)
	}
	tr.ends, tr.handled = make([][]int64, len(topic.partitions)), make([]int64, len(topic.partitions))

	members := pick(rng, 1, 2)
	g.rejoin = time.Duration(rng.IntN(4)) * time.Second
	switch library {
	case "flink":
		members, c.commitEvery = 1, pick(rng, 10*time.Second, time.Minute)
	case "assigned": // only its metrics show it, under its client id
		members, c.clientID, c.metrics, c.reportsPositions = 1, name, true, true
	case "java", "manual":
		g.kind = pick(rng, cluster.ClassicGroup, cluster.ConsumerGroup)
		c.metrics, c.pollLimit = rng.IntN(2) == 0, pick(rng, time.Minute, simPollLimit, simPollLimit)
		c.session = pick(rng, 10*time.Second, simSession, simSession)
		fallthrough
	case "librdkafka", "sarama", "kafka-go":
		c.clientID = pick(rng, c.clientID, c.clientID, name+"-app")
	}
	c.topics, c.speed = []string{name}, int64(20*tr.rate)
	for i := range members {
		member := *c
		member.name, member.paused = fmt.Sprint(name, "-", i), map[cluster.TopicPartition]bool{}
		member.host = member.name
		g.clients[member.name] = &member
	}
	return tr
}

// second records the truth, and injects the fault when it is due.
func (tr *trial) second(s *sim, rng *rand.Rand) {
	g := s.groups[tr.name]
	for i, p := range s.topics[tr.name].partitions {
		tr.ends[i] = append(tr.ends[i], p.end)
		for _, c := range g.clients {
			tr.handled[i] = max(tr.handled[i], c.done[cluster.TopicPartition{Topic: tr.name, Partition: int32(i)}])
		}
	}
	if tr.injected || s.now.Before(tr.faultAt) {
		return
	}
	tr.injected = true
	victim := g.clients[tr.name+"-0"]
	switch tr.fault {
	case "hang":
		victim.busyUntil = s.now.AddDate(1, 0, 0)
	case "kill":
		victim.running = false
	case "pause":
		victim.paused[victim.assigned[0]] = true
	case "slow":
		victim.recordTime = 40 * time.Second
	case "stop":
		for _, name := range slices.Sorted(maps.Keys(g.clients)) {
			g.clients[name].close(g, s.now)
		}
	case "outpace":
		share := pick(rng, 0.2, 0.5, 0.8)
		for _, c := range g.clients {
			c.recordTime = time.Duration(float64(len(g.clients)) / tr.rate / share * float64(time.Second))
		}
	}
}

// age returns how long ago the oldest record from the given offsets on was written.
func (tr *trial) age(s *sim, from func(partition int) int64) (oldest time.Duration) {
	for i, ends := range tr.ends {
		offset := from(i)
		for s.topics[tr.name].partitions[i].markers[offset] {
			offset++
		}
		written := sort.Search(len(ends), func(second int) bool { return ends[second] > offset })
		oldest = max(oldest, time.Duration(len(ends)-1-written)*time.Second)
	}
	return oldest
}

// behind is the age of the oldest record that the group has not handled.
func (tr *trial) behind(s *sim) time.Duration {
	return tr.age(s, func(partition int) int64 { return tr.handled[partition] })
}

// disturb makes Rackpulse miss some of what happens. It returns whether it did.
func disturb(t *testing.T, s *sim, rng *rand.Rand) bool {
	t.Helper()
	switch n := rng.IntN(100); {
	case s.logDelay > 0 && n < 8: // the reader of the offsets topic catches up, or skips to the end
		if n < 4 {
			s.logSince = s.now
		}
		s.logDelay = 0
	case s.logDelay > 0:
		s.logDelay += time.Duration(rng.IntN(10)) * time.Second
		return false
	case n == 0:
		s.logDelay = 5 * time.Second
		return false
	case n == 1:
		s.logSince = s.now.Add(9 * time.Second)
		return false
	case n < 4:
		for range pick(rng, 20, 60, 240) {
			s.second()
		}
		if n == 2 {
			ledger, _ := s.state.Ledger()
			memory, _ := s.state.Memory()
			state, err := analysis.Restore(nil, ledger, memory, s.latest.Findings)
			if err != nil {
				t.Fatal(err)
			}
			s.state, s.logSince, s.logDelay = state, s.now, 0
		}
		return true
	}
	return false
}

// collection is one look at one group.
type collection struct {
	*trial
	sim   *sim
	group *insight.Group
	// watched is the time since Rackpulse was last stopped or paused.
	watched time.Duration
	// undisturbed is set if Rackpulse reads the offsets topic, and misses nothing.
	undisturbed bool
}

// TestRulesOfTrust checks each rule at every collection of random clusters. A rule
// returns what is wrong, or nothing.
func TestRulesOfTrust(t *testing.T) {
	rules := map[string]func(collection) string{
		"green is earned":                       greenIsEarned,
		"a group that keeps up is green":        keepingUpIsGreen,
		"our gaps raise no alarm":               gapsRaiseNoAlarm,
		"our gaps leave figures true or bounds": figuresHoldTheTruth,
		"what offsets prove is still said":      oldBacklogAlarms,
		"a crash or a stop stays named":         departureIsNamed,
	}
	for seed := *firstSeed; seed < *firstSeed+*trustSeeds; seed++ {
		s, rng := newSim(), rand.New(rand.NewPCG(seed, 14))
		s.without["offsets-topic"] = seed%4 == 3
		s.logLead = time.Duration(seed%3) * time.Second
		var trials []*trial
		for i := range 10 {
			trials = append(trials, newTrial(s, rng, fmt.Sprint("g", i)))
		}
		s.everySecond = func() {
			for _, tr := range trials {
				tr.second(s, rng)
			}
		}

		broken := map[[2]string]bool{}
		for end, resumed := s.now.Add(25*time.Minute), s.now; s.now.Before(end); {
			s.cycle()
			for _, tr := range trials {
				g := s.latest.Group(tr.name)
				if g == nil && tr.client.library == "assigned" {
					continue
				}
				if tr.name == *traceGroup {
					t.Logf("%s in truth %s behind; %s, %s: %s", s.now.Format(time.TimeOnly), tr.behind(s), g.Verdict, g.Severity, g.Summary)
				}
				for name, rule := range rules {
					c := collection{tr, s, g, s.now.Sub(resumed), seed%2 == 0}
					if problem := rule(c); problem != "" && !broken[[2]string{name, tr.name}] {
						broken[[2]string{name, tr.name}] = true
						t.Errorf("%s: seed %d, %s, %v: %s: %s: %s", name, seed, s.now.Format(time.TimeOnly), tr, problem, c.group.Verdict, c.group.Summary)
					}
				}
			}
			if seed%2 == 1 && disturb(t, s, rng) {
				resumed = s.now
			}
		}
	}
}

func green(g *insight.Group) bool { return g.Verdict == insight.Healthy || g.Verdict == insight.Idle }

// Offsets cannot show trouble sooner than a couple of commits and collections after it begins.
func greenIsEarned(c collection) string {
	allowed := 45*time.Second + 2*c.client.commitEvery
	if c.client.reportsPositions { // a position moves when a poll returns, before its records are handled
		allowed *= 2
	}
	if behind := c.behind(c.sim); green(c.group) && behind > allowed {
		return fmt.Sprintf("green while %s behind", behind)
	}
	return ""
}

// Calling every group unknown would keep all the other rules.
func keepingUpIsGreen(c collection) string {
	steady := c.fault != "" && !c.injected && c.rate > 1
	if steady && !c.client.neverCommits && c.watched > 4*c.client.commitEvery+time.Minute && !green(c.group) {
		return "not green"
	}
	return ""
}

func gapsRaiseNoAlarm(c collection) string {
	if (c.fault == "" || !c.injected) && c.group.Severity.NeedsAttention() {
		return "an alarm without a fault"
	}
	return ""
}

func figuresHoldTheTruth(c collection) string {
	g, interval := c.group, c.sim.settings.Interval
	// A healthy member polls every second. Its commits can show that only to the nearest commit.
	if gap := g.Poll.Cycle; c.fault != "" && !c.injected && gap.Known() && gap.Value > 2*c.client.commitEvery+4*interval {
		return "a poll gap of " + show(gap)
	}
	commits := c.sim.groups[c.name].commits
	if !g.Behind.Known() || c.sim.logLead > 0 || c.client.oneShort || len(commits) < len(c.ends) {
		return ""
	}
	truth := c.age(c.sim, func(partition int) int64 {
		return commits[cluster.TopicPartition{Topic: c.name, Partition: int32(partition)}]
	})
	slack := 4*interval + truth/3 // older history is kept more coarsely
	if over := g.Behind.Value - truth; over > slack || g.Behind.Bound == cluster.Exact && -over > slack {
		return fmt.Sprintf("%s s behind, and in truth %s", show(g.Behind), truth)
	}
	return ""
}

func oldBacklogAlarms(c collection) string {
	behind := c.behind(c.sim)
	watch := 4 * time.Minute
	if c.client.selfAssigned { // its checkpoints may be that far apart
		watch = 16 * time.Minute
	}
	if c.fault != "" && behind > watch+2*time.Minute && c.watched > watch && !c.client.neverCommits && !c.group.Severity.NeedsAttention() {
		return fmt.Sprintf("no alarm while %s behind", behind)
	}
	return ""
}

// A member's silence tells a crash from a close only if it had records to commit.
func departureIsNamed(c collection) string {
	want := map[string]insight.Verdict{"kill": insight.HeartbeatLost, "stop": insight.NoMembers}[c.fault]
	visible := c.undisturbed && c.rate > 1 && !c.client.neverCommits && !c.client.selfAssigned
	if due := c.faultAt.Add(c.client.session + 30*time.Second); want != "" && visible && c.sim.now.After(due) && c.group.Verdict != want {
		return fmt.Sprintf("not %s, after %+v", want, c.group.Departures)
	}
	return ""
}
