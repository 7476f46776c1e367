// Package plan ranks the changes that would lower a bill. Pages, the API and reports all use it,
// so their figures agree. docs/savings.md states the method.
package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// Operators owns the actions that change the brokers.
const Operators = "cluster operators"

// Plan lists what is still to do. Each action's saving assumes that those before it are done,
// so the plan's Saving is their sum.
type Plan struct {
	Actions []Action
	Saving
	Notes []string // what the figures assume and leave out, in sentences
	Price pricing.Price
}

// Saving is what is no longer billed in a month, net of any traffic that the change adds.
type Saving struct {
	// Bytes is a range where a zone is unknown. Monthly is the price of its low end.
	Bytes   insight.Range
	Monthly pricing.Cents
	// Possible is how much more than Monthly is expected, and AtMost the price of the high end.
	Possible, AtMost pricing.Cents
	Added            pricing.Cents // the cost of the added traffic
}

// Evidence is that of Monthly, which is never measured because a month is extrapolated.
func (s Saving) Evidence() cluster.Evidence {
	if s.Monthly == 0 && s.Possible > 0 {
		return cluster.Unknown
	}
	return cluster.Inferred
}

// Kind says what an action changes. The API and reports hold its values.
type Kind string

// The kinds.
const (
	BrokerRack       Kind = "broker-rack"
	ReplicaSelector  Kind = "replica-selector"
	FollowerFetching Kind = "follower-fetching"
	RackAssignment   Kind = "rack-aware-assignment"
	LocalReplica     Kind = "local-replica"
	RackProducing    Kind = "rack-aware-producing"
	Compression      Kind = "compression" // with larger batches, if the topic needs both
	Batching         Kind = "batching"
)

// Action is one change, for one owner to make. Its texts quote untrusted names.
type Action struct {
	Rank  int   // its place in the whole cluster's plan, from 1
	Needs []int // the ranks of the actions without which it saves less, or nothing
	Kind  Kind
	Link  insight.CrossZoneCause // what it fixes, if it is about reading
	// Group is set for a change to consumers, and Topic for one to producers or replicas.
	Group, Topic string
	Groups       []string // whose reading it keeps in its zone, sorted
	Owner        string   // a team, attribution.Unattributed or Operators
	Service      attribution.Service

	Title, Problem string
	Steps          []Step
	Catch          Catch

	Saving
	// Unlocks sums the expected savings of the actions that need this one.
	Unlocks pricing.Cents

	parts []part
}

// Catch is the side effects of an action. Either may be empty.
type Catch struct{ Latency, Load string }

// String joins the two.
func (c Catch) String() string { return strings.TrimSpace(c.Latency + " " + c.Load) }

// Step is one thing to do.
type Step struct {
	Text string
	// Snippets is empty where the library is not known. Text then gives Java's settings as an example.
	Snippets []Snippet
}

// Snippet is the lines to give one library, or the brokers, in one zone or in all.
type Snippet struct {
	Label    string          // "franz-go in az-1"
	Library  cluster.Library // empty for brokers
	Rack     string          // empty if the lines are the same in every zone
	Lines    []string
	Settings []insight.Setting // the same by name and value; may be empty for batching and compression
}

// part is the monthly bytes that an action saves for one group or topic.
type part struct {
	owner attribution.Owner
	group string
	bytes insight.Range
	added float64
}

// New returns the plan for the whole cluster, even if the bill is one team's. The bill gives the
// bytes, and c what has been fixed since. Without brokers in c, nothing counts as fixed.
func New(c *insight.Cluster, bill *pricing.Bill) *Plan { return newPlan(c, bill) }

// OfReading is New for a cluster whose producers stay as they are.
func OfReading(c *insight.Cluster, bill *pricing.Bill) *Plan {
	return newPlan(c, bill, RackProducing, Compression, Batching)
}

func newPlan(c *insight.Cluster, bill *pricing.Bill, leftOut ...Kind) *Plan {
	p := &Plan{Price: bill.Price}
	if !bill.Known() {
		return p
	}
	planner := newPlanner(c, bill)
	candidates := slices.DeleteFunc(planner.candidates(), func(c *candidate) bool { return slices.Contains(leftOut, c.Kind) })
	p.Actions, p.Notes = rank(candidates, bill.Price), planner.notes()
	p.sum()
	return p
}

// Action returns the action of that rank, or nil if this part of the plan lacks it.
func (p *Plan) Action(rank int) *Action {
	return cluster.Find(p.Actions, rank, func(a *Action) int { return a.Rank })
}

// ForTeam returns a team's part of the plan, or all of it if team is empty.
func (p *Plan) ForTeam(team string) *Plan {
	if team == "" {
		return p
	}
	return p.narrow(func(o attribution.Owner) bool { return o.Team == team })
}

// ForService returns a service's part of the plan.
func (p *Plan) ForService(service attribution.Service) *Plan {
	return p.narrow(func(o attribution.Owner) bool { return o.Service == service })
}

// narrow keeps an owner's actions, and the operators' actions that they need. One of the
// operators' then saves only what it saves that owner.
func (p *Plan) narrow(keep func(attribution.Owner) bool) *Plan {
	narrowed := &Plan{Price: p.Price, Notes: p.Notes}
	needed := map[int]bool{}
	for _, a := range slices.Backward(p.Actions) {
		a.parts = slices.DeleteFunc(slices.Clone(a.parts), func(part part) bool { return !keep(part.owner) })
		if len(a.parts) > 0 || needed[a.Rank] && a.Owner == Operators {
			narrowed.Actions = append(narrowed.Actions, a)
			for _, rank := range a.Needs {
				needed[rank] = true
			}
		}
	}
	slices.Reverse(narrowed.Actions)
	narrowed.sum()
	return narrowed
}

// sum prices each action's parts, and adds up the actions.
func (p *Plan) sum() {
	unlocks := map[int]pricing.Cents{}
	for i := range slices.Backward(p.Actions) {
		a := &p.Actions[i]
		var bytes insight.Range
		var added float64
		a.Groups = nil
		for _, part := range a.parts {
			bytes, added = plus(bytes, part.bytes), added+part.added
			if part.group != "" {
				a.Groups = append(a.Groups, part.group)
			}
		}
		slices.Sort(a.Groups)
		a.Groups = slices.Compact(a.Groups)

		low := cents(p.Price, bytes.Low)
		a.Saving = Saving{bytes, low, cents(p.Price, bytes.Expected) - low, cents(p.Price, bytes.High), cents(p.Price, added)}
		a.Unlocks = unlocks[a.Rank]
		for _, rank := range a.Needs {
			unlocks[rank] += a.Monthly + a.Possible
		}
		p.Saving = Saving{plus(p.Bytes, bytes), p.Monthly + a.Monthly, p.Possible + a.Possible, p.AtMost + a.AtMost, p.Added + a.Added}
	}
}

// Formula shows how a saving's amount is calculated: "1,234.50 GiB × 0.02 USD = $24.69". It uses the
// expected bytes if none are certain.
func (p *Plan) Formula(s Saving) string {
	bytes, amount := s.Bytes.Low, s.Monthly
	if amount == 0 {
		bytes, amount = s.Bytes.Expected, s.Possible
	}
	decimals := int(max(math.Ceil(math.Log10(p.Price.PerGiB*1000)), 0)) // enough to give a tenth of a cent
	return fmt.Sprintf("%s GiB × %.6g %s = %s", human.Decimal(bytes/pricing.GiB, decimals), p.Price.PerGiB, p.Price.Currency, amount.In(p.Price.Currency))
}

// SavingInWords shows how an action's saving is calculated, and what is uncertain about it.
func (p *Plan) SavingInWords(a *Action) string {
	currency := p.Price.Currency
	var text string
	switch {
	case a.Monthly+a.Possible == 0:
		text = "This step saves nothing by itself."
	case a.Monthly == 0:
		text = "Possibly " + p.Formula(a.Saving) + " a month. This saving is not certain, so it is left out of the total."
	case a.Possible > 0:
		text = fmt.Sprintf("At least %s a month. About %s is expected, and at most %s.", p.Formula(a.Saving), (a.Monthly + a.Possible).In(currency), a.AtMost.In(currency))
	default:
		text = p.Formula(a.Saving) + " a month."
	}
	if a.Added > 0 {
		text += " That is net of " + a.Added.In(currency) + " for the traffic that it adds."
	}
	if a.Unlocks > 0 {
		text += " The steps that need it are expected to save " + a.Unlocks.In(currency) + " a month."
	}
	return text
}

func cents(p pricing.Price, bytes float64) pricing.Cents {
	return pricing.Round(bytes / pricing.GiB * p.PerGiB)
}
