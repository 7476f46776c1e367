package membership

import (
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// calm is how long a group must go without a rebalance for the next to count as
// a new incident. It outlasts a default session timeout.
const calm = time.Minute

// Churn is a group's current spell of rebalancing. It is zero in calm times.
type Churn struct {
	insight.Rebalance
	Began time.Time
	// Underway is when the rebalance that is running now was first seen.
	Underway time.Time
}

// Storm reports whether the spell is more than scaling out or in.
func (c *Churn) Storm() bool {
	restarts := c.Leaves >= 3 && c.Joins >= 2 && c.Rounds >= 2
	return restarts || c.Rounds-c.Joins-c.Leaves >= 5 // members that rejoin under the same id
}

// churn folds rebalances that follow closely into one incident.
type churn struct {
	Spell  Churn
	Latest time.Time
}

func (c *churn) underway() bool { return !c.Spell.Underway.IsZero() }

// observe returns the spell's event if this look added to it.
func (c *churn) observe(l *observation, joined []*member, exits []Exit, members []Member) *insight.Event {
	if !l.Continuous() { // what changed out of sight did not happen just now
		joined, exits, l.rounds = nil, nil, 0
	}
	wasUnderway, underway := c.underway(), l.State.Rebalancing()
	if !wasUnderway && !underway && l.rounds == 0 && len(joined)+len(exits) == 0 {
		return nil
	}
	if !wasUnderway && l.Now.Sub(c.Latest) > max(calm, 2*l.Interval) {
		c.Spell = Churn{Began: l.firstRound}
	}
	c.Latest = l.Now

	s := &c.Spell
	switch {
	case l.Epoch.Known:
		s.Rounds += l.rounds
	case !wasUnderway:
		s.Rounds++
	}
	if wasUnderway && underway {
		s.TimeLost += l.Observed()
	} else if wasUnderway && l.Log != nil && l.lastRound.After(l.Previous) {
		s.TimeLost += min(l.lastRound.Sub(l.Previous), l.Observed())
	}
	s.record(joined, exits)

	switch {
	case !underway:
		s.Underway = time.Time{}
	case !wasUnderway:
		s.Underway = l.Now
	default:
		s.HeldUpBy = holder(members, s.Underway)
	}
	return c.event(l)
}

// record never changes the lists in place, as earlier events share them.
func (c *Churn) record(joined []*member, exits []Exit) {
	c.Joins, c.Leaves = c.Joins+len(joined), c.Leaves+len(exits)
	c.Joined, c.Left = slices.Clone(c.Joined), slices.Clone(c.Left)
	for _, m := range joined {
		c.Joined = append(c.Joined, m.Name)
	}
	for i := range exits {
		c.Left = append(c.Left, exits[i].Departure)
	}
	c.Joined, c.Left = c.Joined[max(len(c.Joined)-MostExits, 0):], c.Left[max(len(c.Left)-MostExits, 0):]
}

// holder names the member that a rebalance is waiting for. Kafka shows that only
// under KIP-848. In a classic group it is the one that has gone longest without
// a sign of polling, if it stands out.
func holder(members []Member, since time.Time) string {
	var name string
	var longest, runnerUp time.Duration
	var candidates int
	for i := range members {
		m := &members[i]
		if m.NextGen && !m.Revoking || !m.NextGen && (m.Polling || !m.Since.Before(since)) {
			continue
		}
		candidates++
		silence := max(m.Quiet, m.Poll.Current.Value, m.LastCommit.Value)
		if runnerUp = max(runnerUp, min(silence, longest)); silence >= longest {
			name, longest = m.Name, silence
		}
	}
	if candidates > 1 && longest < runnerUp+time.Second {
		return ""
	}
	return name
}

func (c *churn) event(l *observation) *insight.Event {
	rebalance := c.Spell.Rebalance
	rebalance.Rounds = max(rebalance.Rounds, 1)
	summary := fmt.Sprintf("%s: %d joined and %d left", human.Count(rebalance.Rounds, "rebalance"), rebalance.Joins, rebalance.Leaves)
	if rebalance.TimeLost > 0 {
		summary += ", taking at least " + human.Duration(rebalance.TimeLost)
	}
	if rebalance.HeldUpBy != "" {
		summary += ", held up by " + rebalance.HeldUpBy
	}
	return &insight.Event{
		ID: timeseries.ID(c.Spell.Began, string(insight.RebalanceEvent), l.Name), Kind: insight.RebalanceEvent,
		At: c.Spell.Began, End: latest(c.Spell.Began, l.lastRound), Group: l.Name, Summary: summary + ".", Rebalance: &rebalance,
	}
}

func (c *churn) report(l *observation) Churn {
	if l.Now.Sub(c.Latest) > calm {
		return Churn{}
	}
	return c.Spell
}
