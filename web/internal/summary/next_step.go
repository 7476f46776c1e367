package summary

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/setup"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// NextStep is a part of the setup that has not been done.
type NextStep struct {
	Title, Adds, How string
	ManualPage       string
	unknowns         int // how many unknown or assumed values it would supply
}

// NextSteps lists the parts of the setup that have not been begun, and that would add
// something to this cluster. The one that would supply the most values comes first.
func NextSteps(c *insight.Cluster, price pricing.Price) []NextStep {
	steps := slices.DeleteFunc([]NextStep{metricsStep(c), kubernetesStep(c), priceStep(c, price)}, func(s NextStep) bool { return s.unknowns == 0 })
	slices.SortStableFunc(steps, func(a, b NextStep) int { return b.unknowns - a.unknowns })
	return steps
}

func metricsStep(c *insight.Cluster) NextStep {
	coverage := setup.CoverageOf(c)
	if coverage.Measured > 0 {
		return NextStep{}
	}
	return NextStep{
		Title: "Add client metrics",
		Adds: "Kafka does not report heartbeat or poll times. Client metrics would measure both for " + human.Count(coverage.Members, "member") +
			", and show who is close to eviction before it happens.",
		How:        "The Data sources page lists the steps for your clients' libraries.",
		ManualPage: "client-metrics.md",
		unknowns:   2 * coverage.Members,
	}
}

func kubernetesStep(c *insight.Cluster) NextStep {
	var podless, zoneless, teamless int
	for i := range c.Groups {
		g := &c.Groups[i]
		if !g.Kind.Has(cluster.Offsets) || len(g.Members) == 0 {
			continue
		}
		if !attribution.Attributed(c.TeamOfGroup(g.Name)) {
			teamless++
		}
		for j := range g.Members {
			if g.Members[j].Labels.Pod == "" {
				podless++
			}
			if len(c.Zones) > 1 && !g.Members[j].Zone.Known() {
				zoneless++
			}
		}
	}
	connected := slices.ContainsFunc(c.Sources, func(s cluster.SourceStatus) bool {
		return s.Source == cluster.SourceKubernetes && s.State != cluster.SourceOff
	})
	if connected || podless == 0 {
		return NextStep{}
	}
	adds := "If your consumers run in Kubernetes, Rackpulse would name the pod of " + human.Count(podless, "member") +
		", and say whether one that left was OOM-killed, evicted or rolled out."
	if teamless > 0 {
		adds += " It would find the team that owns " + human.Count(teamless, "group") + "."
	}
	if zoneless > 0 {
		adds += " It would find the zone of " + human.Count(zoneless, "member") + ", whose cross-zone cost is now an estimate."
	}
	return NextStep{
		Title: "Connect Kubernetes", Adds: adds,
		How:        "Start Rackpulse with --kubeconfig FILE, or with --kubernetes inside the cluster. No application has to change.",
		ManualPage: "kubernetes.md",
		unknowns:   podless + zoneless + teamless,
	}
}

func priceStep(c *insight.Cluster, price pricing.Price) NextStep {
	if price.Chosen() || len(c.Zones) < 2 {
		return NextStep{}
	}
	return NextStep{
		Title: "Choose a price",
		Adds: "Costs now assume " + format.Money(price.PerGiB, price.Currency) + " for each GiB that crosses zones. " +
			"With your provider's price, costs and savings follow your bill, and the weekly report can be sent.",
		How:        "Set price.preset in the config file.",
		ManualPage: "prices.md",
		unknowns:   1,
	}
}
