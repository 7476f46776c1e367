package analysis_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

var podSeeds = flag.Uint64("pod-seeds", 30, "how many seeds the properties of Kubernetes' causes run")

// podRun is one group in three pods, to which one thing after another happens.
type podRun struct {
	*incidentRun
	steps    int
	injected map[insight.EventKind]int
}

func newPodRun(t *testing.T, seed uint64) *podRun {
	r := &podRun{
		incidentRun: &incidentRun{sim: newSim(), t: t, rng: rand.New(rand.NewPCG(seed, 15))},
		injected:    map[insight.EventKind]int{},
	}
	r.without["offsets-topic"] = r.rng.IntN(4) == 0
	r.createTopic("orders", 6).rate = func(time.Time) float64 { return 30 }
	r.group("billing").kind = pick(r.rng, cluster.ClassicGroup, cluster.ConsumerGroup)
	r.kube().workload("billing").Replicas = cluster.Some(3)
	library, sidecars := pick(r.rng, "java", "manual", "librdkafka", "sarama", "franz-go"), r.rng.IntN(2) == 0
	for i := range 3 {
		c := newSimClient("billing", fmt.Sprint("pod-", i), library)
		c.topics = []string{"orders"}
		p := r.addPod("billing", c.name, fmt.Sprint("node-", i), "0", c)
		p.InitSidecar = sidecars
		r.startContainer(p)
	}
	return r
}

func (r *podRun) anyPod() *simPod {
	return pick(r.rng, slices.DeleteFunc(slices.Clone(r.kube().listed), func(p *simPod) bool { return !p.Deleting.IsZero() })...)
}

// replace starts a pod like p, on a node of its own.
func (r *podRun) replace(p *simPod) {
	c := p.consumer
	c.name = fmt.Sprint("pod-", len(r.kube().listed))
	next := r.addPod("billing", c.name, "node-of-"+c.name, strings.TrimPrefix(p.Revision, "hash-"), &c)
	next.InitSidecar = p.InitSidecar
	r.startContainer(next)
}

// restartLater ends a process that Kubernetes takes to be running, well after its member has left.
func (r *podRun) restartLater(p *simPod, d time.Duration) {
	r.later(d, func() {
		p.client.running = false
		r.reportExit(p, "app", "Error", 1)
		r.startContainer(p)
	})
	r.injected[insight.PodRestart]++
}

// inject does one thing to the pods, which is over within seven minutes.
func (r *podRun) inject(what string) {
	p, closes := r.anyPod(), r.rng.IntN(2) == 0
	r.steps++
	switch what {
	case "oom-killed":
		r.endProcess(p, what, false)
		r.reportExit(p, "app", "OOMKilled", 137)
		r.later(r.between(time.Second, time.Minute), func() { r.startContainer(p) })
		r.injected[insight.OOMKill]++
	case "exited":
		r.endProcess(p, what, closes)
		r.restartLater(p, time.Second)
	case "frozen":
		r.endProcess(p, what, false)
		r.restartLater(p, r.between(70*time.Second, 3*time.Minute))
	case "hung":
		p.client.busyUntil = r.now.AddDate(1, 0, 0)
		if p.client.pollLimit == 0 { // it stays a member until it is killed
			r.later(6*time.Minute, func() { r.endProcess(p, "exited", false) })
		}
		r.restartLater(p, 6*time.Minute)
	case "node-lost":
		r.loseNode(p.Node)
		r.later(5*time.Minute, func() { r.deletePod(p, what, false); r.replace(p) })
		r.injected[insight.NodeLoss]++
	case "rollout":
		r.rollOut("billing", fmt.Sprint(r.steps), closes)
		r.injected[insight.RolloutEvent]++
	case "drained":
		p.Disruption = cluster.Some(cluster.Disruption{Reason: "EvictionByEvictionAPI", At: r.now})
		r.injected[insight.PodEviction]++
		fallthrough
	case "deleted":
		r.deletePod(p, what, closes)
		r.replace(p)
	}
}

// disturb has a sidecar exit before the next fault, and takes the API server away around it.
func (r *podRun) disturb(untilFault time.Duration) {
	if p := r.anyPod(); p.InitSidecar {
		r.later(untilFault-r.between(20*time.Second, 50*time.Second), func() { r.reportExit(p, "proxy", "OOMKilled", 137) })
		r.injected[insight.OOMKill]++
	}
	if r.rng.IntN(4) == 0 {
		begins := r.between(time.Second, untilFault+30*time.Second)
		r.later(begins, func() { r.kube().down = true })
		r.later(begins+r.between(20*time.Second, 3*time.Minute), func() { r.kube().down = false })
	}
}

// round injects one fault, and calls check after each collection until it is over.
func (r *podRun) round(what string, disturbed bool, check func()) {
	untilFault := r.between(time.Minute, 2*time.Minute)
	r.later(untilFault, func() { r.inject(what) })
	if disturbed {
		r.disturb(untilFault)
	}
	for end := r.now.Add(untilFault + 8*time.Minute); r.now.Before(end); {
		r.cycle()
		check()
	}
}

func forEachPodSeed(t *testing.T, test func(*podRun)) {
	for seed := range *podSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(newPodRun(t, seed)) })
	}
}

var podFaults = []string{"oom-killed", "exited", "frozen", "hung", "node-lost", "rollout", "drained", "deleted"}

// happened reports whether the simulator ended a member in that way, at about that time.
func (r *podRun) happened(stop *insight.PodStop) bool {
	return stop.Container != "proxy" && slices.ContainsFunc(r.kube().truths, func(truth simTruth) bool {
		// A deletion's reason can become clear only later.
		reasonFits := truth.what == string(stop.Reason) || stop.Reason == insight.PodDeleted && truth.what == "rollout"
		return truth.pod == stop.Pod && reasonFits && stop.At.Sub(truth.at).Abs() <= time.Minute
	})
}

func TestAMeasuredCauseIsOneThatHappened(t *testing.T) {
	forEachPodSeed(t, func(r *podRun) {
		for range 4 {
			what := pick(r.rng, podFaults...)
			r.round(what, true, func() {
				g := r.latest.Group("billing")
				stops := []*insight.PodStop{g.Stop}
				for _, d := range g.Departures {
					stops = append(stops, d.Stop)
				}
				for _, stop := range stops {
					if stop != nil && !r.happened(stop) || g.Verdict == insight.BadRollout {
						r.failf("billing", "after %s it names %+v; the truth is %v", what, stop, r.kube().truths)
					}
				}
			})
		}
	})
}

func TestAStopThatKubernetesReportsIsNamed(t *testing.T) {
	forEachPodSeed(t, func(r *podRun) {
		what := pick(r.rng, "oom-killed", "node-lost", "rollout", "drained", "deleted")
		r.round(what, false, func() {
			if g := r.latest.Group("billing"); insight.StopReason(what).Planned() && g.Severity.NeedsAttention() {
				r.failf("billing", "%s raised an alarm", what)
			}
		})
		left := r.latest.Group("billing").Departures
		if len(left) == 0 || slices.ContainsFunc(left, func(d insight.Departure) bool { return d.Stop == nil || string(d.Stop.Reason) != what }) {
			r.failf("billing", "after %s its departures are %+v", what, left)
		}
	})
}

func TestARestartFromAnOldCheckpointRepeatsNoEvent(t *testing.T) {
	forEachPodSeed(t, func(r *podRun) {
		var checkpoint []byte
		r.round(pick(r.rng, "oom-killed", "exited", "node-lost", "rollout", "drained"), false, func() {
			var err error
			switch {
			case r.now.Unix()%60 == 0:
				checkpoint, err = r.state.Memory()
			case checkpoint != nil && r.rng.IntN(5) == 0:
				r.state, err = analysis.Restore(nil, nil, checkpoint, r.latest.Findings)
			}
			testkit.Must(r.t, err)
		})
		listed := map[insight.EventKind]int{}
		for _, e := range r.events {
			listed[e.Kind]++
		}
		delete(listed, insight.RebalanceEvent)
		if fmt.Sprint(listed) != fmt.Sprint(r.injected) {
			r.t.Errorf("the timeline has %v, want %v", listed, r.injected)
		}
	})
}

// sentAfter starts two teams' groups on one node, and returns the alerts that a fault leads to.
func sentAfter(library string, podsEach int, fault func(*sim)) (sent []alert.Notice) {
	s := newSim()
	s.createTopic("orders", 2).rate = func(time.Time) float64 { return 20 }
	for _, group := range []string{"billing", "audit"} {
		for i := range podsEach {
			c := newSimClient(group, fmt.Sprint(group, "-", i), library)
			c.topics = []string{"orders"}
			p := s.addPod(group, c.name, fmt.Sprint("node-", i), "1", c)
			p.Team = group + "-team"
			s.startContainer(p)
		}
	}
	policy := alert.Policy{Timing: alert.DefaultTiming}
	for _, team := range []string{"billing-team", "audit-team", "other-team"} {
		policy.Channels = append(policy.Channels, alert.Channel{Name: team, Service: alert.Slack})
		policy.Routes = append(policy.Routes, alert.Route{Teams: []string{team}, To: []string{team}})
	}
	s.later(2*time.Minute, func() { fault(s) })
	alerts := alert.Tracker{Cluster: "sim"}
	for range 40 {
		s.cycle()
		sent = append(sent, alerts.Step(&policy, s.latest, s.now)...)
	}
	return sent
}

func TestALostNodeIsOneAlertForEachTeamConcerned(t *testing.T) {
	for _, library := range []string{"java", "sarama"} {
		var got []string
		for _, n := range sentAfter(library, 1, func(s *sim) { s.loseNode("node-0") }) {
			got = append(got, n.Notified.Channel+": "+n.Title)
		}
		if want := []string{"billing-team: Node node-0", "audit-team: Node node-0"}; !slices.Equal(got, want) {
			t.Errorf("%s: sent %q, want %q", library, got, want)
		}
	}
}

func TestAnOOMKillIsSentWithItsCommandAndNotTakenForADeploy(t *testing.T) {
	sent := sentAfter("java", 2, func(s *sim) {
		p := s.kube().pods["billing-0"]
		s.endProcess(p, "oom-killed", false)
		s.reportExit(p, "app", "OOMKilled", 137)
	})
	if len(sent) != 1 || sent[0].Summary != "billing-0 in payments was OOM-killed at 09:02 UTC." ||
		!strings.HasSuffix(sent[0].Advice[0], "Run: kubectl -n payments describe pod/billing-0") {
		t.Errorf("sent %+v", sent)
	}
}
