package analysis_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// ownerSim has one group, whose members run in pods.
type ownerSim struct {
	t        *testing.T
	state    *analysis.State
	settings analysis.Settings
	now      time.Time
	pods     []cluster.Pod
	members  []cluster.Member
	clients  []cluster.Client
	apiDown  bool
	listed   *cluster.Kubernetes
}

func newOwnerSim(t *testing.T) *ownerSim {
	return &ownerSim{t: t, state: analysis.New(), settings: analysis.Settings{Interval: 10 * time.Second}, now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
}

// start runs a pod of the workload that has its namespace's name, and returns the pod's name.
func (s *ownerSim) start(namespace, address string) string {
	name := fmt.Sprint(namespace, "-", len(s.pods))
	s.pods = append(s.pods, cluster.Pod{
		Namespace: namespace, Name: name, UID: name, Started: s.now.Add(time.Second), Addresses: []netip.Addr{netip.MustParseAddr(address)},
		Workload: cluster.WorkloadID{Namespace: namespace, Name: namespace, Kind: "Deployment"},
	})
	return name
}

func (s *ownerSim) join(id, address string) {
	s.members = append(s.members, cluster.Member{ID: id, ClientID: "app", Host: address, SessionTimeout: cluster.Some(45 * time.Second)})
}

func (s *ownerSim) step() *insight.Cluster {
	s.now = s.now.Add(s.settings.Interval)
	if !s.apiDown {
		s.listed = &cluster.Kubernetes{At: s.now}
		for _, pod := range s.pods {
			s.listed.Pods = append(s.listed.Pods, &pod)
		}
		s.listed.Index()
	}
	g := groupAt("g", "", map[string]int64{"orders.eu": 5})
	g.Members = slices.Clone(s.members)
	return s.state.Step(&cluster.Snapshot{
		At: s.now, GroupsComplete: true, Brokers: []cluster.Broker{{}}, Topics: []cluster.Topic{logOf("orders.eu", 0, 5)},
		Groups: []cluster.Group{g}, Clients: s.clients, Kubernetes: cluster.KubernetesClusters{s.listed},
	}, s.settings)
}

func (s *ownerSim) restartRackpulse() {
	memory, err := s.state.Memory()
	testkit.Must(s.t, err)
	s.state, err = analysis.Restore(nil, nil, memory, nil)
	testkit.Must(s.t, err)
}

// Pods die and their few addresses are reused at once, while dead members wait for their
// sessions to end, the API server comes and goes, and Rackpulse restarts.
func TestNoMemberIsEverGivenAnotherPod(t *testing.T) {
	for seed := range uint64(30) {
		rng, s := rand.New(rand.NewPCG(seed, 15)), newOwnerSim(t)
		holders, evictAt, found := map[string]int{}, map[string]time.Time{}, map[string]bool{}
		s.step()
		for range 100 {
			address := fmt.Sprint("10.0.0.", rng.IntN(4))
			if i, held := holders[address]; held {
				s.pods[i].Ended, evictAt[s.pods[i].Name] = s.now, s.now.Add(45*time.Second)
			}
			holders[address] = len(s.pods)
			s.join(s.start("shop", address), address) // a member's id is its pod's name
			s.members = slices.DeleteFunc(s.members, func(m cluster.Member) bool {
				at, dead := evictAt[m.ID]
				return dead && at.Before(s.now.Add(s.settings.Interval))
			})
			s.apiDown = s.apiDown != (rng.IntN(8) == 0)
			if rng.IntN(10) == 0 {
				s.restartRackpulse()
			}
			for _, m := range s.step().Group("g").Members {
				_, dead := evictAt[m.ID]
				mustBeKnown := found[m.ID] || !dead && !s.apiDown
				if m.Labels.Pod != m.ID && (m.Labels.Pod != "" || mustBeKnown) {
					t.Fatalf("seed %d: the member from %s has pod %q: %s", seed, m.ID, m.Labels.Pod, m.PodBasis)
				}
				found[m.ID] = m.Labels.Pod != ""
			}
		}
	}
}

func TestAGroupKeepsItsOwnerUntilAnotherIsKnown(t *testing.T) {
	s := newOwnerSim(t)
	want := func(when, team, service string) {
		t.Helper()
		c := s.step()
		if g := c.Group("g"); g.Team != team || g.Service.String() != service || !slices.Contains(append(c.TeamNames(), attribution.Unattributed), team) {
			t.Fatalf("%s: got %s and %q among %v, want %s and %q", when, g.Team, g.Service, c.TeamNames(), team, service)
		}
	}
	s.start("shop", "10.0.0.1")
	s.join("a", "10.0.0.1")
	want("at first", "shop", "shop/shop")

	s.members = nil
	s.restartRackpulse()
	want("while empty", "shop", "shop/shop")

	s.apiDown = true
	s.start("ads", "10.0.0.2")
	s.join("b", "10.0.0.2")
	for range 20 {
		want("while the API server is down", "shop", "shop/shop")
	}
	s.apiDown = false
	want("once it answers", "ads", "ads/ads")

	s.members = nil
	s.join("c", "172.16.0.1")
	for range 6 {
		want("while a pod may yet be named", "ads", "ads/ads")
	}
	want("outside Kubernetes", attribution.Unattributed, "")

	s.settings.Services = attribution.Services{{Name: "legacy", Clients: []string{"app"}}}
	want("with a configured service", attribution.Unattributed, "legacy")
}

func TestATopicGoesToTheTeamOfItsWriters(t *testing.T) {
	s := newOwnerSim(t)
	want := func(when, team, service string) {
		t.Helper()
		if topic := s.step().Topic("orders.eu"); topic.Team != team || topic.Service.String() != service {
			t.Fatalf("%s: got %s and %q, want %s and %q", when, topic.Team, topic.Service, team, service)
		}
	}
	writer := func(namespace, address string) cluster.Client {
		s.start(namespace, address)
		return cluster.Client{Source: address, Role: cluster.Producer, Hosts: []string{address}, Topics: []string{"orders_eu"}}
	}
	want("with no writer", attribution.Unattributed, "")
	s.clients = []cluster.Client{writer("shop", "10.0.0.1")}
	want("with one", "shop", "shop/shop")
	if c := s.step(); c.TeamOfClient(&c.Producers[0]) != "shop" || c.Producers[0].Labels.Pod != "shop-0" {
		t.Errorf("the producer is %+v, of %s", c.Producers[0].Labels, c.TeamOfClient(&c.Producers[0]))
	}
	s.clients = nil
	s.restartRackpulse()
	want("after its metrics stop", "shop", "shop/shop")
	s.clients = []cluster.Client{writer("shop", "10.0.0.2"), writer("ads", "10.0.0.3")}
	want("with writers of two teams", attribution.Unattributed, "")
	s.settings.Teams = attribution.Teams{{Name: "Orders", Topics: []string{"orders.*"}}}
	want("with a pattern", "Orders", "")
}
