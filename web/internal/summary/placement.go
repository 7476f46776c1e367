package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/analysis/placement"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/platform"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Placement says what is failing now, or else whether the partitions would
// survive the loss of a zone.
func Placement(r *placement.Report) Answer {
	if r.Total == 0 {
		return Answer{Status: format.Plain, Text: "There are no partitions"}
	}
	risk := zoneRisk(r)
	now, failing := failingNow(r)
	if !failing {
		return risk
	}
	now.Detail = risk.Text + ". " + risk.Detail
	return now
}

func failingNow(r *placement.Report) (a Answer, failing bool) {
	var facts []string
	for i := range r.Zones {
		if z := &r.Zones[i]; z.Down() {
			a.Status, facts = format.Critical, append(facts, "zone "+format.Name(z.Name)+" is down")
		}
	}
	for _, now := range []struct {
		fault  placement.Fault
		status format.Status
		state  string
	}{
		{placement.Offline, format.Critical, " offline"},
		{placement.UnderMinInSync, format.Critical, " under min.insync.replicas"},
		{placement.UnderReplicated, format.Warning, " under-replicated"},
	} {
		if n := r.Faults[now.fault]; n > 0 {
			a.Status, facts = max(a.Status, now.status), append(facts, format.Part(n, r.Total, "partition", "is", "are")+now.state)
			break
		}
	}
	a.Text = format.Capitalize(strings.Join(facts, ", and "))
	return a, len(facts) > 0
}

// zoneRisk describes the one zone whose loss would do the most harm, since zones are lost one at a
// time.
func zoneRisk(r *placement.Report) Answer {
	if len(r.Zones) == 0 {
		return Answer{format.Unknown, "The effect of losing a zone is unknown", "No broker has a rack. " + platform.Of(r.Platform).RackStep()}
	}
	worst := slices.MaxFunc(r.Zones, func(a, b placement.Zone) int {
		return cmp.Or(cmp.Compare(lostQuorum(&a), lostQuorum(&b)), cmp.Compare(a.Stopped(), b.Stopped()),
			cmp.Compare(a.Outcomes[placement.GoesOffline], b.Outcomes[placement.GoesOffline]))
	})
	var unknown int
	for i := range r.Partitions {
		if r.Partitions[i].Worst() == placement.Unknown {
			unknown++
		}
	}

	losing := "Losing zone " + format.Name(worst.Name) + " would stop "
	switch q := &r.Quorum; {
	case worst.Quorum == placement.GoesOffline:
		return Answer{format.Warning, losing + "the controller quorum", fmt.Sprintf("%s Without it, the %s led there would get no new leader.%s",
			Quorum(q), human.Count(worst.Leaders, "partition"), otherZones(r))}
	case worst.Stopped() > 0:
		return Answer{format.Warning, fmt.Sprintf("%s%s of %s", losing, format.Int(worst.Stopped()), human.Count(r.Total, "partition")), stopped(&worst) + otherZones(r)}
	case q.Known() && q.Up <= q.Majority():
		return Answer{format.Warning, "The controller quorum would not survive the loss of one more controller", Quorum(q)}
	case unknown > 0:
		return Answer{format.Unknown, "The effect of losing a zone is unknown for " + human.Count(unknown, "partition"), PlacementMissingData(r)}
	case r.Faults[placement.Offline] > 0:
		return Answer{format.Plain, "The other partitions have enough replicas to survive the loss of any one zone", ""}
	case slices.ContainsFunc(r.Zones, func(z placement.Zone) bool { return z.Quorum == placement.Unknown }):
		return Answer{unknownQuorumStatus(q), "Every partition has enough replicas to survive the loss of any one zone", Quorum(q)}
	}
	return Answer{format.Good, "Every partition would survive the loss of any one zone",
		fmt.Sprintf("%s in %s. The controller quorum would survive too.", human.Count(r.Total, "partition"), human.Count(len(r.Zones), "zone"))}
}

// unknownQuorumStatus is Plain where no setting or permission would show the controllers' zones,
// as with ZooKeeper or dedicated controllers. Such a cluster would otherwise be in doubt for ever.
func unknownQuorumStatus(q *placement.Quorum) format.Status {
	if q.Known() || q.WhyUnknown == cluster.QuorumNotServed {
		return format.Plain
	}
	return format.Unknown
}

// lostQuorum is 1 if the loss of z would stop the quorum, and else 0.
func lostQuorum(z *placement.Zone) int {
	if z.Quorum == placement.GoesOffline {
		return 1
	}
	return 0
}

func stopped(z *placement.Zone) string {
	var effects []string
	if n := z.Outcomes[placement.GoesOffline]; n > 0 {
		effects = append(effects, format.Int(n)+" would go offline")
	}
	if n := z.Outcomes[placement.GoesUnderMin]; n > 0 {
		effects = append(effects, format.Int(n)+" would refuse writes with acks=all")
	}
	return strings.Join(effects, " and ") + "."
}

// otherZones counts the zones whose loss would do harm, besides the worst.
func otherZones(r *placement.Report) string {
	others := -1
	for i := range r.Zones {
		if z := &r.Zones[i]; z.Stopped() > 0 || z.Quorum == placement.GoesOffline {
			others++
		}
	}
	if others <= 0 {
		return ""
	}
	return " " + human.Count(others, "other zone") + " cannot be lost safely either."
}

// Quorum describes the controllers, or says why it cannot.
func Quorum(q *placement.Quorum) string {
	if !q.Known() {
		return "The controller quorum is unknown. " + cmp.Or(q.WhyUnknown, "Rackpulse reads it within the first few collections.")
	}
	text := fmt.Sprintf("%s up, and the quorum needs %d.", format.Part(q.Up, q.Voters, "controller", "is", "are"), q.Majority())
	if q.Unplaced > 0 {
		text += fmt.Sprintf(" The zone of %d is unknown, as Kafka gives racks only for brokers: check that the loss of one zone would leave enough.", q.Unplaced)
	}
	return text
}

// PlacementMissingData says which missing setting or permission leaves part of the
// report unknown. It is empty if there is none.
func PlacementMissingData(r *placement.Report) string {
	switch {
	case len(r.Rackless) > 0:
		return "No rack is set on " + human.Count(len(r.Rackless), "broker") + ". " + platform.Of(r.Platform).RackStep()
	case r.Unconfigured > 0:
		return "min.insync.replicas cannot be read for " + human.Count(r.Unconfigured, "partition") + ". Allow DescribeConfigs on their topics."
	case r.Unversioned > 0:
		return "min.insync.replicas is above the number of replicas for " + human.Count(r.Unversioned, "partition") +
			". Kafka caps it at that number from 3.7, but the brokers' versions differ or have not been read yet."
	}
	return ""
}

// ZoneLoss says what the loss of one zone would do.
func ZoneLoss(z *placement.Zone) Answer {
	switch offline, underMin := z.Outcomes[placement.GoesOffline], z.Outcomes[placement.GoesUnderMin]; {
	case z.Down():
		return Answer{Status: format.Critical, Text: "It is already down"}
	case z.Quorum == placement.GoesOffline:
		return Answer{Status: format.Critical, Text: "The controller quorum would stop"}
	case offline > 0:
		return Answer{Status: format.Critical, Text: human.Count(offline, "partition") + " would go offline"}
	case underMin > 0:
		return Answer{Status: format.Warning, Text: human.Count(underMin, "partition") + " would refuse writes"}
	case z.Outcomes[placement.Unknown] > 0:
		return Answer{Status: format.Unknown, Text: "The effect is unknown"}
	case z.Quorum == placement.Unknown:
		return Answer{Status: format.Plain, Text: "Enough replicas would remain"}
	}
	return Answer{Status: format.Good, Text: "Nothing would stop"}
}
