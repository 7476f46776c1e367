package verdict

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// late reports whether even a client that heartbeats only twice a session has
// missed one. Ages come in whole seconds, so a short session gets more room.
func late(age, session cluster.Figure[time.Duration]) bool {
	return age.Evidence == cluster.Measured && age.Value > session.Value/2+min(session.Value/5, 2*time.Second)
}

// missingHeartbeat finds a member that is about to be evicted for silence.
func missingHeartbeat(c *Case) *insight.Diagnosis {
	for i := range c.Membership.Members {
		m := &c.Membership.Members[i]
		age, session := m.Heartbeat.Current, m.Heartbeat.Limit
		// A client that has passed its poll limit stops heartbeating on purpose.
		overran := m.Poll.Current.Bound == cluster.Exact && m.Poll.Limit.Known() && m.Poll.Current.Value >= m.Poll.Limit.Value

		var d *insight.Diagnosis
		switch {
		case late(age, session) && !overran:
			d = diagnose(insight.HeartbeatLost, insight.Warning, c.Now.Add(-age.Value),
				"%s has sent no heartbeat for %s of its %s session timeout.", m.Name, human.Duration(age.Value), membership.Limit(session))
			d.Facts = append(d.Facts, fact(cluster.Measured, "The process still serves its metrics, so it is running but cut off from its coordinator, or starved."))
		case m.Gone:
			d = diagnose(insight.HeartbeatLost, c.byAge(), c.Now.Add(-m.Quiet),
				"Static member %s is gone but still holds %s.", m.Name, human.Count(m.Partitions, "partition"))
		case m.Vanished != "":
			d = diagnose(insight.HeartbeatLost, insight.Warning, c.Now.Add(-m.Quiet),
				"%s seems to have crashed or frozen while holding %s.", m.Name, human.Count(m.Partitions, "partition"))
		default:
			continue
		}
		if m.Vanished != "" {
			d.Facts = append(d.Facts, fact(cluster.Inferred, "Nobody reads them until it is back or its %s session timeout ends: %s.", membership.Limit(session), m.Vanished))
		}
		blame(d, m)
		d.Advice = crashAdvice(m)
		return d
	}
	return nil
}

// evicted reports the latest member that was put out of the group.
func evicted(c *Case) *insight.Diagnosis {
	for i := len(c.Membership.Exits) - 1; i >= 0; i-- {
		exit := &c.Membership.Exits[i]
		m, age := &exit.Last, c.Now.Sub(exit.At)

		var d *insight.Diagnosis
		switch {
		// These never tell their group that they are leaving, even on a clean stop.
		case exit.Cause == insight.Crash && age <= afterglow && (m.InstanceID != "" || c.streams()):
			d = diagnose(insight.HeartbeatLost, c.byAge(), exit.Onset, "%s stopped or crashed, and its session has run out.", m.Name)
			d.Advice = advice("If " + m.Name + " was not stopped on purpose, check the process on " + m.Host + ".")
		case exit.Cause == insight.Crash && age <= afterglow:
			d = diagnose(insight.HeartbeatLost, insight.Warning, exit.Onset,
				"%s stopped heartbeating and was evicted: it crashed, froze or lost the network.", m.Name)
			d.Advice = crashAdvice(m)
		// A member that overruns each poll is evicted again within this time.
		case exit.Cause == insight.PollTimeout && age <= afterglow+min(m.Poll.Limit.Value, exit.At.Sub(exit.Onset)):
			d = diagnose(insight.SlowPoll, insight.Warning, exit.Onset,
				"%s did not poll within its limit and left the group.", m.Name)
			d.Advice = pollAdvice(m, max(m.Poll.Worst.Value, exit.At.Sub(exit.Onset)))
		default:
			continue
		}
		blame(d, m)
		d.Facts = append(d.Facts, fact(cluster.Inferred, "Kafka does not say why a member left, but %s.", exit.Basis))
		d.Advice = append(d.Advice, duplicatesAdvice(m)...)
		if exit.Flapping {
			d.Severity = insight.Critical
			d.Facts = append(d.Facts, fact(cluster.Measured, "It keeps leaving and coming back, and the group rebalances each time."))
		}
		if len(c.Membership.Members) == 0 && c.Backlog.Records.Value > 0 {
			d.Severity = insight.Critical
			d.Facts = append(d.Facts, fact(cluster.Measured, "No member is left, so nothing is being read."))
		}
		return d
	}
	return nil
}

func share(value, limit cluster.Figure[time.Duration]) float64 {
	if limit.Value <= 0 {
		return 0
	}
	return float64(value.Value) / float64(limit.Value)
}
