package verdict

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// nearLimit is the share of the poll limit at which a gap is a warning even
	// if it is the member's habit.
	nearLimit = 2.0 / 3
	// shortestHang is the least gap that is called "stopped polling".
	shortestHang = 30 * time.Second
)

// slowPoll warns of the member that is nearest to eviction for not polling.
func slowPoll(c *Case) *insight.Diagnosis {
	var worst *insight.Diagnosis
	var worstUsed float64
	for i := range c.Membership.Members {
		m := &c.Membership.Members[i]
		used, _ := m.Poll.Used()
		if worst != nil && used <= worstUsed {
			continue
		}
		if d := judgePolls(c, m); d != nil {
			worst, worstUsed = d, used
		}
	}
	return worst
}

// stillHung keeps an evicted member in view when the others cope without it.
func stillHung(c *Case) *insight.Diagnosis {
	for i := range c.Membership.Exits {
		if exit := &c.Membership.Exits[i]; exit.Hung > 0 {
			d := diagnose(insight.SlowPoll, insight.Warning, exit.Onset, "%s was evicted for not polling, and is still hung.", exit.Last.Name)
			d.Facts = append(d.Facts, fact(cluster.Measured, "Its own metrics show no poll for %s.", human.Duration(exit.Hung)))
			d.Advice = advice("Take a thread dump on " + exit.Last.Host + " to see where it is stuck, then restart it.")
			blame(d, &exit.Last)
			return d
		}
	}
	return nil
}

func judgePolls(c *Case, m *membership.Member) *insight.Diagnosis {
	gap, worst, limit := m.Poll.Current, m.Poll.Worst, m.Poll.Limit
	open := gap.Known() && gap.Bound == cluster.Exact && heartbeating(m)

	var d *insight.Diagnosis
	switch {
	case open && (nearsLimit(gap, limit) || gap.Value > max(shortestHang, 3*m.UsualGap)):
		d = diagnose(insight.SlowPoll, insight.Notice, c.Now.Add(-gap.Value),
			"%s has not polled for %s of its %s limit.", m.Name, human.Duration(gap.Value), membership.Limit(limit))
		if !limit.Known() {
			d.Summary = m.Name + " has been in its handler for " + human.Duration(gap.Value) + ", and its library will wait for ever."
		}
		if share(gap, limit) >= 0.5 || gap.Value >= urgentAge || !limit.Known() && gap.Value >= worryingAge {
			d.Severity = insight.Warning
		}
		d.Facts = append(d.Facts, fact(gap.Evidence, "The gap comes from %s.", gap.Basis))
		if m.Heartbeat.Current.Evidence == cluster.Measured {
			d.Facts = append(d.Facts, fact(cluster.Measured,
				"Its last heartbeat was %s ago. Those come from a background thread, and say nothing of the handler.", human.Duration(m.Heartbeat.Current.Value)))
		}
	case worst != gap && worst.Bound == cluster.Exact && nearsLimit(worst, limit):
		d = diagnose(insight.SlowPoll, insight.Warning, m.WorstAt.Add(-worst.Value),
			"%s took %s between polls, against its %s limit.", m.Name, human.Duration(worst.Value), membership.Limit(limit))
		d.Facts = append(d.Facts, fact(worst.Evidence, "The gap comes from %s.", worst.Basis))
	default:
		return nil
	}
	blame(d, m)
	d.Advice = pollAdvice(m, worst.Value)
	return d
}

// heartbeating reports whether a member's open gap can be put down to its
// handler. Silent commits look the same from a dead process, until it has
// outlived its session; only where the poll limit comes first is that not
// waited for.
func heartbeating(m *membership.Member) bool {
	outlived := m.Heartbeat.Limit.Value + membership.AutoCommitInterval
	return m.Poll.Current.Evidence == cluster.Measured || m.Poll.Current.Value > outlived || m.Poll.Limit.Value <= outlived
}

func nearsLimit(gap, limit cluster.Figure[time.Duration]) bool {
	// A gap between commits includes the wait for the auto-commit timer.
	if gap.Evidence != cluster.Measured && gap.Value-membership.AutoCommitInterval < limit.Value/3 {
		return false
	}
	return share(gap, limit) >= nearLimit
}
