package summary

import (
	"fmt"

	"github.com/rackpulse/rackpulse/internal/analysis/placement"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Placement says what is failing now, or else whether the partitions would
// survive the loss of a zone.
func Placement(r *placement.Report) Answer {
	if r.Total == 0 {
		return Answer{Status: format.Plain, Text: "There are no partitions to place"}
	}
	risk := zoneRisk(r)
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
			return Answer{now.status, format.Part(n, r.Total, "partition", "is", "are") + now.state, risk.Text + ". " + risk.Detail}
		}
	}
	return risk
}

func zoneRisk(r *placement.Report) Answer {
	if len(r.Zones) == 0 {
		return Answer{format.Unknown, "What the loss of a zone would stop is unknown", "No broker has a rack. Set broker.rack to each broker's zone."}
	}
	exposed := map[placement.Outcome]int{}
	for i := range r.Partitions {
		exposed[r.Partitions[i].Worst()]++
	}
	offline, underMin, unknown := exposed[placement.GoesOffline], exposed[placement.GoesUnderMin], exposed[placement.Unknown]

	switch {
	case offline+underMin > 0:
		a := Answer{format.Warning, format.Part(offline+underMin, r.Total, "partition", "depends", "depend") + " on a single zone", "If that zone were lost, "}
		goes, refuses := format.Int(offline)+" would go offline", format.Int(underMin)+" would refuse writes with acks=all"
		switch {
		case underMin == 0:
			a.Detail += goes + "."
		case offline == 0:
			a.Detail += refuses + "."
		default:
			a.Detail += goes + " and " + refuses + "."
		}
		return a
	case unknown > 0:
		return Answer{format.Unknown, "The effect of losing a zone is unknown for " + human.Count(unknown, "partition"), PlacementMissingData(r)}
	case r.Faults[placement.Offline] > 0:
		return Answer{format.Plain, "The rest would survive the loss of any one zone", ""}
	}
	return Answer{format.Good, "Every partition would survive the loss of any one zone",
		fmt.Sprintf("%s over %s.", human.Count(r.Total, "partition"), human.Count(len(r.Zones), "zone"))}
}

// PlacementMissingData says which missing setting or permission leaves part of the
// report unknown. It is empty if there is none.
func PlacementMissingData(r *placement.Report) string {
	switch {
	case len(r.Rackless) > 0:
		return "broker.rack is not set on " + human.Count(len(r.Rackless), "broker") + ". Set it to each broker's zone."
	case r.Unconfigured > 0:
		return "min.insync.replicas cannot be read for " + human.Count(r.Unconfigured, "partition") + ". Allow DescribeConfigs on their topics."
	}
	return ""
}

// ZoneLoss says what the loss of one zone would do.
func ZoneLoss(z *placement.Zone) Answer {
	switch offline, underMin := z.Outcomes[placement.GoesOffline], z.Outcomes[placement.GoesUnderMin]; {
	case offline > 0:
		return Answer{Status: format.Critical, Text: human.Count(offline, "partition") + " would go offline"}
	case underMin > 0:
		return Answer{Status: format.Warning, Text: human.Count(underMin, "partition") + " would refuse writes"}
	case z.Outcomes[placement.Unknown] > 0:
		return Answer{Status: format.Unknown, Text: "The effect is unknown"}
	}
	return Answer{Status: format.Good, Text: "Nothing would stop"}
}
