package savings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// Kind says how an action saves money. Reports store its values.
type Kind string

// The kinds overlap: a byte that is no longer written is no longer read across zones either.
// Never add savings of different kinds together.
const (
	Zone     Kind = "zone"     // consumers read within their own zone
	Batching Kind = "batching" // a topic's producers batch or compress better
)

// Action is a saving of either kind. A Batching action has no Link, Groups, Added or Known.
type Action struct {
	pricing.Saving
	Kind     Kind
	Evidence cluster.Evidence // of Monthly; unknown if there is only a Possible saving
	AtLeast  bool             // Monthly leaves out a part that is not predicted
}

// Actions ranks a bill's zone savings with the batching and compression savings of c's topics,
// largest monthly saving first. If team is set, only its topics count. A topic whose saving
// cannot be priced is left out, so zero Prices give the zone savings alone.
func (p Prices) Actions(c *insight.Cluster, zone pricing.Savings, team string) []Action {
	var actions []Action
	for _, s := range zone.Items {
		actions = append(actions, Action{Saving: s, Kind: Zone})
	}
	for i := range c.Topics {
		t := &c.Topics[i]
		if t.Internal || len(t.Batching.Problems) == 0 {
			continue
		}
		a := batchingAction(t, c.TeamOfTopic(t.Name), p.Waste(t.Name, &t.Batching).Value.Total)
		if a.Monthly+a.Possible > 0 && (team == "" || a.Owner == team) {
			actions = append(actions, a)
		}
	}
	for i := range actions {
		if actions[i].Monthly > 0 {
			actions[i].Evidence = cluster.Inferred // a month is always extrapolated
		}
	}
	slices.SortStableFunc(actions, func(a, b Action) int {
		return cmp.Or(cmp.Compare(b.Monthly, a.Monthly), cmp.Compare(b.Possible, a.Possible))
	})
	return actions
}

func batchingAction(t *insight.Topic, owner string, worth pricing.Worth) Action {
	a := Action{Saving: pricing.Saving{Topic: t.Name, Owner: owner}, Kind: Batching, AtLeast: worth.AtLeast}
	a.Monthly = pricing.Round(worth.Expected)
	// As in a zone saving, what depends on an unknown zone is only possible.
	if worth.Evidence == cluster.Unknown || worth.AtLeast {
		a.Monthly, a.Possible = pricing.Round(worth.Low), a.Monthly-pricing.Round(worth.Low)
	}

	verb := "Batch"
	var summaries []string
	for _, problem := range t.Batching.Problems {
		summaries = append(summaries, problem.Summary)
		a.Steps = append(a.Steps, problem.Advice...)
		if problem.Cause == insight.NoCompression {
			verb = "Compress"
		}
	}
	if verb == "Compress" && len(summaries) > 1 {
		verb = "Batch and compress"
	}
	a.Title, a.Problem = verb+" the writes to "+t.Name, strings.Join(summaries, " ")
	a.Latency = "Larger batches make records wait longer in the producer, and compression uses its CPU."
	return a
}
