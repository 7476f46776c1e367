package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/clientlib/advised"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
)

var dollar = pricing.Price{PerGiB: 1, Currency: "USD"}

// shop is a world whose topic, orders, has a producer in each zone.
func shop(replicas int) (*world, *simTopic) {
	w := &world{zones: 3, selector: true, subnets: true}
	orders := w.addTopic("orders", 6, replicas)
	for zone := range w.zones {
		orders.addProducer(zone, 100)
	}
	return w, orders
}

// plan returns the plan for a world without batching problems, after change has edited its latest insight.
func (w *world) plan(change func(*insight.Cluster)) *plan.Plan {
	if w.latest == nil {
		w.run(2)
	}
	compressByHalf(w.latest, func() bool { return false })
	if change != nil {
		change(w.latest)
	}
	return plan.New(w.latest, w.bill())
}

// wantSteps compares each action's kind, subject and needs, and its sure and possible savings in
// thirds of what is written to orders.
func wantSteps(t *testing.T, p *plan.Plan, want ...string) {
	t.Helper()
	const third = 600 * 1000 * float64(pricing.Month/interval)
	var got []string
	for _, a := range p.Actions {
		got = append(got, fmt.Sprintf("%s %s%s %v %.3g+%.3g", a.Kind, a.Group, a.Topic, a.Needs, a.Monthly.Amount()*pricing.GiB/third, a.Possible.Amount()*pricing.GiB/third))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func containsAll(text string, phrases ...string) bool {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return false
		}
	}
	return true
}

func wantText(t *testing.T, a plan.Action, phrases ...string) {
	t.Helper()
	if text := fmt.Sprint(a); !containsAll(text, phrases...) {
		t.Errorf("not all of %q are in %s", phrases, text)
	}
}

func useLibrary(library cluster.Library) func(*insight.Cluster) {
	return func(c *insight.Cluster) {
		for i := range c.Groups[0].Members {
			c.Groups[0].Members[i].Library = library
		}
	}
}

func TestTheSelectorIsOneStepBeforeTheGroupsThatNeedIt(t *testing.T) {
	w, orders := shop(3)
	w.selector = false
	w.addGroup("bare", orders, 0)
	w.addGroup("other", orders, 1)
	w.addGroup("ready", orders, 2).setRacks()
	p := w.plan(func(c *insight.Cluster) {
		c.Groups[0].Team, c.Groups[0].Service, c.Groups[2].Team = "pay", attribution.Service{Name: "till"}, "search"
	})
	wantSteps(t, p, "replica-selector  [] 2+0", "follower-fetching bare [1] 2+0", "follower-fetching other [1] 2+0")
	wantText(t, p.Actions[0], plan.Operators, "brokers 0, 1 and 2", "RackAwareReplicaSelector", "500 ms", "load unevenly")
	if got := p.Actions[0].Unlocks; got != p.Monthly-p.Actions[0].Monthly {
		t.Errorf("the selector unlocks %d cents of %d", got, p.Monthly)
	}
	if got, want := p.Formula(p.Actions[1].Saving), "293.702 GiB × 1 USD = $293.70"; got != want {
		t.Errorf("the formula is %q, want %q", got, want)
	}
	wantSteps(t, p.ForTeam("pay"), "replica-selector  [] 0+0", "follower-fetching bare [1] 2+0")
	wantSteps(t, p.ForService(attribution.Service{Name: "till"}), "replica-selector  [] 0+0", "follower-fetching bare [1] 2+0")
	wantSteps(t, p.ForTeam("search"), "replica-selector  [] 2+0")

	w.selector = true
	w.groups[1].setRacks()
	observed := w.observed
	w.run(1)
	w.observed = observed
	wantSteps(t, w.plan(nil), "follower-fetching bare [] 2+0")

	// A broker that holds none of the topic is not credited with what has been fixed since.
	wantSteps(t, w.plan(func(c *insight.Cluster) {
		added := c.Brokers[0]
		added.ID, added.RackAware = 3, cluster.Some(false)
		c.Brokers = append(c.Brokers, added)
	}), "follower-fetching bare [] 2+0")
}

func TestOverlappingActionsAreCountedOnce(t *testing.T) {
	w, orders := shop(3)
	orders.keyless = true
	w.addGroup("billing", orders, 0)
	// Of 10 thirds that cross, compression halves all, and the others remove what is left of 2 each.
	wantSteps(t, w.plan(func(c *insight.Cluster) { compressByHalf(c, func() bool { return true }) }),
		"compression orders [] 5+0", "rack-aware-producing orders [] 1+0", "follower-fetching billing [] 1+0")
}

func TestTheFramesOfSmallBatchesArePossibleSavings(t *testing.T) {
	w, orders := shop(3)
	w.addGroup("billing", orders, 0)
	// Frames add a fifth to the 4 thirds that clients send across, and half of them would go.
	wantSteps(t, w.plan(func(c *insight.Cluster) {
		compressByHalf(c, func() bool { return true })
		b := &c.Topics[0].Batching
		b.BytesPerBatch.Value, b.Waste.RequestsPerSecond.Value = 350, b.BatchesPerSecond.Value/2
	}), "compression orders [] 5+0.4", "follower-fetching billing [] 1+0.2")
}

func TestRacksComeBeforeMoreReplicas(t *testing.T) {
	w, orders := shop(1)
	w.selector = false
	w.addGroup("billing", orders, 1, 0, 2)
	p := w.plan(useLibrary(cluster.FranzGo))
	wantSteps(t, p, "rack-aware-assignment billing [] 1.5+0")
	wantText(t, p.Actions[0], "Set kgo.Rack and kgo.BalanceRacks on billing", `[kgo.Rack("az-2"), kgo.BalanceRacks(),]`)

	// With their zones unknown, the members may all run in one.
	w, orders = shop(1)
	w.subnets = false
	w.addGroup("billing", orders, 1, 0, 2)
	wantSteps(t, w.plan(nil), "rack-aware-assignment billing [] 0+2")
}

func TestANewReplicaMustPayForItself(t *testing.T) {
	for readers, want := range map[int][]string{1: nil, 2: {"local-replica orders [] 2+0"}} {
		w, orders := shop(1)
		for i := range readers {
			w.addGroup(fmt.Sprint("g", i), orders, 1).setRacks()
		}
		wantSteps(t, w.plan(nil), want...)
	}
}

func TestANewReplicaMustSaveMoreThanTheErrorOfItsEstimate(t *testing.T) {
	w, orders := shop(1)
	w.addGroup("g", orders, 1).setRacks()
	w.run(2)
	for i := range w.observed.Routes {
		if r := &w.observed.Routes[i]; r.Group != "" { // it caught up a little
			r.Bytes += r.Bytes / 20
			r.CrossZone += r.CrossZone / 20
		}
	}
	wantSteps(t, w.plan(nil))
}

func TestProducingByRackIsAdvisedOnlyWhereItHelps(t *testing.T) {
	writtenBy := func(library cluster.Library) func(*insight.Cluster) {
		return func(c *insight.Cluster) {
			c.Producers = []cluster.Client{{Role: cluster.Producer, Library: library, Topics: []string{"orders"}}}
		}
	}
	w, _ := shop(3)
	wantSteps(t, w.plan(nil)) // its records have keys
	if p := w.plan(func(c *insight.Cluster) { c.Topics[0].Batching.Sample.Compression = nil }); len(p.Actions) > 0 || !containsAll(fmt.Sprint(p.Notes), "without a key") {
		t.Errorf("with no record opened, the plan is %+v", p)
	}

	w, orders := shop(3)
	orders.keyless = true
	wantText(t, w.plan(nil).Actions[0], "not known; in the Java client, that is client.rack=az-0 and partitioner.rack.aware=true", "spread unevenly")
	wantText(t, w.plan(writtenBy(cluster.FranzGo)).Actions[0], `[kgo.Rack("az-1"), kgo.RackAwarePartitioning(),]`)
	wantSteps(t, w.plan(writtenBy(cluster.Librdkafka)))

	orders.byRack = true
	w.run(40)
	wantSteps(t, w.plan(nil))

	// The producers may all run in a zone other than that of these groups, which read from leaders.
	w, orders = shop(3)
	orders.keyless = true
	for _, name := range []string{"a", "b", "c"} {
		w.addGroup(name, orders, 0)
	}
	wantSteps(t, w.plan(func(c *insight.Cluster) {
		for i := range c.Groups {
			c.Groups[i].Kind = cluster.KindShare
		}
	}))
}

func TestProducingByRackWaitsForTheGroupsThatItWouldMakeCross(t *testing.T) {
	w := &world{zones: 3, selector: true, subnets: true}
	orders := w.addTopic("orders", 6, 3)
	orders.keyless = true
	orders.addProducer(0, 300)
	for _, name := range []string{"a", "b", "c"} {
		w.addGroup(name, orders, 1)
	}
	// Done first, it would save 2 thirds and add 3.
	wantSteps(t, w.plan(nil), "follower-fetching a [] 2+0", "follower-fetching b [] 2+0", "follower-fetching c [] 2+0", "rack-aware-producing orders [1 2 3] 2+0")
}

func TestWrongAndHiddenRacks(t *testing.T) {
	for member, want := range map[simMember][]string{
		{1, "AZ-1", false}: {"2+0", "Correct client.rack on g", `"AZ-1", which no broker has`},
		{1, "az-2", false}: {"3+0", "Correct client.rack on g", `in az-1 has its rack set to "az-2"`},
		{1, "", true}:      {"0+2", "Check RackID on g", `config.RackID = "az-1"`},
	} {
		w, orders := shop(3)
		w.addGroup("g", orders).members = []simMember{member}
		p := w.plan(nil)
		wantSteps(t, p, "follower-fetching g [] "+want[0])
		wantText(t, p.Actions[0], want[1:]...)
	}
}

func TestWhatHasChangedSince(t *testing.T) {
	w, orders := shop(3)
	w.addGroup("g", orders, 1)
	p := w.plan(func(c *insight.Cluster) { c.Groups[0].Members[0].Rack = "us-east-1b" })
	wantText(t, p.Actions[0], `"us-east-1b", which no broker has`)

	wantSteps(t, w.plan(func(c *insight.Cluster) { // its library hides the rack, but its metrics show it
		c.Groups[0].Members[0].Rack = ""
		c.Traffic = []insight.Traffic{{Route: insight.Route{Kind: insight.Fetch, Group: "g", Evidence: cluster.Measured}, Volume: insight.Volume{Bytes: 1}}}
	}))
	wantSteps(t, w.plan(func(c *insight.Cluster) { c.Groups, c.Traffic = nil, nil }))
	wantSteps(t, plan.New(&insight.Cluster{}, w.bill()), "follower-fetching g [] 2+0")
	wantSteps(t, plan.New(w.latest, new(dollar.BillFor(w.latest, history.Traffic{}, ""))))
}

func TestEachLibraryGetsOnlySettingsThatItHasRun(t *testing.T) {
	for _, replicas := range []int{1, 3} {
		for _, library := range append([]*clientlib.Library{clientlib.Of("")}, clientlib.All...) {
			w, orders := shop(replicas)
			w.addGroup("g", orders, 1, 0, 2)
			for _, a := range w.plan(useLibrary(library.ID)).Actions {
				for _, snippet := range a.Steps[0].Snippets {
					for _, s := range snippet.Settings {
						if !advised.WasRun(library.ID, s) || !strings.Contains(a.Title, s.Name) {
							t.Errorf("%q gives %q %+v, which has not been run or is not in the title", a.Title, library.ID, s)
						}
					}
				}
				if library.ID == cluster.KafkaGo && a.Monthly > 0 {
					t.Errorf("%q counts on a setting that kafka-go lacks", a.Title)
				}
			}
		}
	}
}
