package analysis_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

const incidentSeeds = 30

// handoverSeeds pass a group from a transaction to its own finding, and on to a dead broker.
var handoverSeeds = []uint64{1037, 1064, 1133}

// incidentRun is one round of faults in a simulated cluster, watched by a Rackpulse that
// misses collections and is killed. Every group has one fault, during which it cannot keep up.
type incidentRun struct {
	*sim
	t      *testing.T
	rng    *rand.Rand
	policy alert.Policy

	libraries map[string]string
	faults    map[string]string // by group, while they last
	plan      map[time.Time][]func()

	checkpoint  []byte
	saved       time.Time
	awayUntil   time.Time
	wasRestored bool // since the previous collection
}

func newIncidentRun(t *testing.T, seed uint64) *incidentRun {
	r := &incidentRun{
		sim: newSim(), t: t, rng: rand.New(rand.NewPCG(seed, 4)),
		libraries: map[string]string{}, faults: map[string]string{}, plan: map[time.Time][]func(){},
		policy: alert.Policy{
			Timing: alert.DefaultTiming, Channels: []alert.Channel{{Name: "chat", Service: alert.Slack}},
			Rules: []alert.Rule{{Groups: []string{"g0"}, MaxBehind: 3 * time.Minute}},
		},
	}
	r.settings.Override = func(group string) insight.Override { return r.policy.Override("sim", group) }
	r.without["offsets-topic"] = r.rng.IntN(4) == 0
	for i := range 6 {
		name := fmt.Sprint("g", i)
		r.createTopic(name, 2).rate = func(time.Time) float64 { return 20 }
		r.group(name).coordinator = int32(1 + i%3)
		r.libraries[name] = pick(r.rng, "java", "java", "manual", "librdkafka", "sarama")
		r.startConsumer(name)
		r.planFault(name)
	}
	if r.rng.IntN(2) == 0 {
		r.planBrokerOutage()
	}
	return r
}

func (r *incidentRun) between(low, high time.Duration) time.Duration {
	return (low + time.Duration(r.rng.Int64N(int64(high-low)))).Truncate(time.Second)
}

func (r *incidentRun) after(d time.Duration, do func()) {
	r.plan[r.now.Add(d)] = append(r.plan[r.now.Add(d)], do)
}

func (r *incidentRun) startConsumer(group string) {
	g := r.groups[group]
	if old := g.clients["a"]; old != nil && old.memberID != "" {
		old.running, g.clients[old.memberID] = false, old
	}
	g.clients["a"] = newSimClient(group, "a", r.libraries[group])
	g.clients["a"].topics = []string{group}
}

// planFault may add a second fault to the first, as an operator or an orchestrator does.
func (r *incidentRun) planFault(group string) {
	g, first := r.groups[group], cluster.TopicPartition{Topic: group}
	faults := map[string]func(*simClient){
		"crash":       func(c *simClient) { c.running = false },
		"stop":        func(c *simClient) { c.close(g, r.now) },
		"hang":        func(c *simClient) { c.busyUntil = r.now.AddDate(1, 0, 0) },
		"poison":      func(c *simClient) { c.paused[first] = true },
		"outpaced":    func(c *simClient) { c.speed = 8 },
		"transaction": func(*simClient) { r.partition(first).openAt = cluster.Some(r.partition(first).end) },
	}
	fault := pick(r.rng, slices.Sorted(maps.Keys(faults))...)
	begins, lasts := r.between(4*time.Minute, 8*time.Minute), r.between(12*time.Minute, 20*time.Minute)
	r.after(begins, func() {
		r.faults[group] = fault
		faults[fault](g.clients["a"])
	})
	if second := pick(r.rng, "", "crash", "stop"); second != "" {
		r.after(begins+r.between(time.Minute, 8*time.Minute), func() {
			if c := g.clients["a"]; c.running {
				faults[second](c)
			}
		})
	}
	r.after(begins+lasts, func() {
		delete(r.faults, group)
		r.partition(first).openAt = cluster.Maybe[int64]{}
		if c := g.clients["a"]; c.running {
			c.close(g, r.now)
		}
		r.startConsumer(group)
	})
}

func (r *incidentRun) planBrokerOutage() {
	id, begins := 1+r.rng.Int32N(3), r.between(3*time.Minute, 20*time.Minute)
	r.after(begins, func() { r.down[id] = true })
	r.after(begins+r.between(10*time.Second, 40*time.Second), func() {
		for _, g := range r.groups {
			if g.coordinator == id {
				g.coordinator = id%3 + 1
			}
		}
	})
	r.after(begins+r.between(time.Minute, 7*time.Minute), func() { r.down[id] = false })
}

// play calls check after each collection, and returns once every fault is long over.
func (r *incidentRun) play(check func()) {
	for calm := r.now.Add(30 * time.Minute); r.now.Before(calm.Add(15 * time.Minute)); {
		r.second()
		for _, do := range r.plan[r.now] {
			do()
		}
		if r.now.Unix()%10 != 0 || r.now.Before(r.awayUntil) {
			continue
		}
		r.collect()
		check()
		r.wasRestored = false
		if r.now.Before(calm) && r.rng.IntN(25) == 0 {
			r.goAway()
		}
	}
}

func (r *incidentRun) collect() {
	snap := r.snapshot()
	if len(snap.Groups) > 0 && r.rng.IntN(30) == 0 { // a group misses a listing, or its commits cannot be read
		i := r.rng.IntN(len(snap.Groups))
		if r.rng.IntN(2) == 0 {
			snap.Groups = slices.Delete(snap.Groups, i, i+1)
		} else {
			snap.Groups[i].CommitsKnown, snap.Groups[i].Commits = false, nil
		}
	}
	r.latest = r.state.Step(snap, r.settings)
	if r.now.Sub(r.saved) >= time.Minute {
		var err error
		r.checkpoint, err = r.state.Memory()
		testkit.Must(r.t, err)
		r.saved = r.now
	}
}

// goAway skips some collections. Mostly Rackpulse was killed, and is left with the open
// findings and a checkpoint of up to a minute before.
func (r *incidentRun) goAway() {
	r.awayUntil = r.now.Add(r.between(time.Second, 2*time.Minute))
	if r.rng.IntN(3) == 0 {
		return
	}
	var err error
	r.state, err = analysis.Restore(nil, nil, r.checkpoint, r.latest.Findings)
	testkit.Must(r.t, err)
	r.logSince, r.wasRestored = r.awayUntil, true
}

func (r *incidentRun) findingsOf(group string) []insight.Finding {
	return slices.DeleteFunc(slices.Clone(r.latest.Findings), func(f insight.Finding) bool { return !slices.Contains(f.Groups, group) })
}

func (r *incidentRun) failf(group, format string, args ...any) {
	r.t.Helper()
	var now string
	if g := r.latest.Group(group); g != nil {
		now = fmt.Sprint(g.Verdict, " ", g.Severity, ": ", g.Summary)
	}
	r.t.Fatalf("at %s, %s (%s, fault %q): %s\nthe group is %s",
		r.now.Format(time.TimeOnly), group, r.libraries[group], r.faults[group], fmt.Sprintf(format, args...), now)
}

func forEachIncidentSeed(t *testing.T, test func(*incidentRun)) {
	seeds := slices.Clone(handoverSeeds)
	for seed := range uint64(incidentSeeds) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(newIncidentRun(t, seed)) })
	}
}

func TestOneIncidentIsOneFinding(t *testing.T) {
	forEachIncidentSeed(t, func(r *incidentRun) {
		noticed := map[string]insight.Finding{} // the latest finding of each group whose fault has been noticed
		r.play(func() {
			for _, group := range slices.Sorted(maps.Keys(r.groups)) {
				found, g := r.findingsOf(group), r.latest.Group(group)
				needsAttention := g != nil && g.Severity.NeedsAttention()
				was, wasNoticed := noticed[group]
				switch {
				case len(found) > 1:
					r.failf(group, "it is in %d findings", len(found))
				case r.faults[group] == "" || !wasNoticed && !needsAttention:
					continue
				case len(found) == 0:
					r.failf(group, "its finding has ended during the fault")
				case needsAttention && found[0].Cause == insight.GroupCause && g.Severity != found[0].Severity:
					r.failf(group, "its finding is %s", found[0].Severity)
				}
				noticed[group] = found[0]
				if f := &found[0]; f.Cause == was.Cause && f.Title == was.Title {
					r.checkFindingGoesOn(group, &was, f)
				}
			}
		})
		if len(noticed) != len(r.groups) {
			r.t.Errorf("only the faults of %v were noticed", slices.Sorted(maps.Keys(noticed)))
		}
		for _, f := range r.latest.Findings {
			r.failf(f.Title, "a finding is still open: %s", f.Summary)
		}
	})
}

func (r *incidentRun) checkFindingGoesOn(group string, was, f *insight.Finding) {
	stillStuck := was.Offset.Known && r.groups[group].commits[was.Partition.Value] == was.Offset.Value
	nobodyRuns := len(r.groups[group].members()) == 0 && !r.groups[group].clients["a"].running
	switch {
	case f.ID != was.ID || !f.Since.Equal(was.Since):
		r.failf(group, "it has a second finding")
	case f.Severity < was.Severity:
		r.failf(group, "its finding fell from %s to %s", was.Severity, f.Severity)
	case stillStuck && !f.Offset.Known:
		r.failf(group, "its finding no longer names an offset: %s", f.Summary)
	case was.Verdict == insight.HeartbeatLost && nobodyRuns && f.Verdict == insight.NoMembers:
		r.failf(group, "its finding no longer names the crash: %s", f.Summary)
	}
}

func TestOneIncidentIsSentOnceAndResolvedWhenItIsOver(t *testing.T) {
	forEachIncidentSeed(t, func(r *incidentRun) {
		alerts := alert.Tracker{Cluster: "sim"}
		sent, open := map[string]insight.Severity{}, map[string]bool{} // by group, and by alert
		about := map[string][]string{}                                 // the groups in trouble that each alert named
		r.play(func() {
			if r.wasRestored {
				alerts = alert.Tracker{Cluster: "sim", Alerts: alerts.Alerts}
			}
			for _, n := range alerts.Step(&r.policy, r.latest, r.now) {
				open[n.AlertID] = n.State == alert.Firing
				if n.State == alert.Resolved {
					if i := slices.IndexFunc(about[n.AlertID], func(g string) bool { return r.faults[g] != "" }); i >= 0 {
						r.failf(about[n.AlertID][i], "the alert %q was resolved during the fault", n.Title)
					}
					continue
				}
				for _, group := range n.Groups {
					switch found := r.findingsOf(group); {
					case len(found) != 1 || found[0].ID != n.FindingID || found[0].Severity != n.Severity:
						r.failf(group, "the message is %s, and its findings are %+v", n.Severity, found)
					case r.latest.Group(group) == nil || !r.latest.Group(group).Severity.NeedsAttention():
						continue
					case n.Severity <= sent[group] && n.Cause != insight.BrokerDown: // a dead broker is always news
						r.failf(group, "it was sent again as %s: %s", n.Severity, n.Summary)
					}
					sent[group], about[n.AlertID] = max(sent[group], n.Severity), append(about[n.AlertID], group)
				}
			}
			for group, fault := range r.faults {
				covers := func(a alert.Alert) bool { return a.Open() && a.Ended.IsZero() && slices.Contains(a.Groups, group) }
				if sent[group] > insight.None && !slices.ContainsFunc(alerts.Alerts, covers) {
					r.failf(group, "its alert is recovering during the %s", fault)
				}
			}
		})
		if len(sent) == 0 || slices.Contains(slices.Collect(maps.Values(open)), true) {
			r.t.Errorf("sent for %v; open at the end: %v", sent, open)
		}
	})
}
