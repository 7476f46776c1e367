package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/analysis/placement"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// Placement is the data of the placement page.
type Placement struct {
	*placement.Report
	// Fault and LostZone filter the table. Either may be empty.
	Fault    placement.Fault
	LostZone string
}

const atRiskID = "partitions"

type statusLabel struct {
	status     format.Status
	label, fix string
}

var faultLabels = map[placement.Fault]statusLabel{
	placement.Offline:                {format.Critical, "Offline", "Bring back a broker that held an in-sync replica."},
	placement.UnderMinInSync:         {format.Critical, "Under min.insync.replicas", "Writes with acks=all fail until a replica catches up, or min.insync.replicas is lowered."},
	placement.UnderReplicated:        {format.Warning, "Under-replicated", "Look at the brokers whose replicas are out of sync."},
	placement.InSyncMissZone:         {format.Warning, "ISR misses a zone", "Consumers in that zone read from another zone until its replica catches up."},
	placement.ReplicasShareZone:      {format.Warning, "Replicas share a zone", "Spread them with kafka-reassign-partitions.sh."},
	placement.FewerReplicasThanZones: {format.Notice, "Fewer replicas than zones", "Add replicas with kafka-reassign-partitions.sh, unless this is intended."},
	placement.NotPreferredLeader:     {format.Notice, "Leader not preferred", "Run kafka-leader-election.sh --election-type preferred."},
}

var outcomeLabels = map[placement.Outcome]statusLabel{
	placement.GoesOffline:  {status: format.Critical, label: "Offline"},
	placement.GoesUnderMin: {status: format.Warning, label: "Under min.insync.replicas"},
	placement.Unknown:      {status: format.Unknown, label: "Unknown"},
	placement.Survives:     {status: format.Good, label: "No worse off"},
}

var quorumLabels = map[placement.Outcome]string{placement.Unknown: format.UnknownText, placement.Survives: "survives"}

func zoneBrokers(z *placement.Zone) string {
	if z.BrokersDown > 0 {
		return fmt.Sprintf("%s (%d down)", human.Count(z.Brokers, "broker"), z.BrokersDown)
	}
	return human.Count(z.Brokers, "broker")
}

var worstOutcomeFirst = []placement.Outcome{placement.GoesOffline, placement.GoesUnderMin, placement.Unknown, placement.Survives}

// placementLink links to the table, filtered by a fault or a lost zone.
func placementLink(s *ui.Scope, fault placement.Fault, zone string) string {
	return query.With(s.URL, "fault", string(fault), "zone", zone, "page", "") + "#" + atRiskID
}

func (p *Placement) choices(s *ui.Scope) []ui.Choice {
	choices := []ui.Choice{{Label: "All", Link: placementLink(s, "", ""), Count: len(p.Partitions), Chosen: p.Fault == "" && p.LostZone == ""}}
	for _, z := range p.Zones {
		if n := z.Stopped() + z.Outcomes[placement.Unknown]; n > 0 {
			choices = append(choices, ui.Choice{Label: "At risk in " + zoneLabel(z.Name), Link: placementLink(s, "", z.Name), Count: n, Chosen: p.LostZone == z.Name})
		}
	}
	for _, f := range placement.Faults {
		if p.Faults[f] > 0 {
			choices = append(choices, ui.Choice{Label: faultLabels[f].label, Link: placementLink(s, f, ""), Count: p.Faults[f], Chosen: p.Fault == f})
		}
	}
	return choices
}

func (p *Placement) faultStatus(f placement.Fault) format.Status {
	switch {
	case p.Faults[f] > 0:
		return faultLabels[f].status
	case p.Checked(f):
		return format.Good
	}
	return format.Unknown
}

func (p *Placement) skew() (format.Status, string) {
	switch skew, known := p.Skew.Get(); {
	case !known:
		return format.Unknown, "No partition has a leader"
	case slices.ContainsFunc(p.Leaders, func(l placement.Leader) bool { return l.Overloaded }):
		return format.Notice, "The busiest broker leads " + human.Percent(skew) + " more than its share"
	}
	return format.Good, "Leadership is evenly spread"
}

func (p *Placement) mostLed() (most int) {
	for _, l := range p.Leaders {
		most = max(most, l.Partitions)
	}
	return most
}

// atRiskTable lists partitions, with their replicas and what each zone's loss
// would do to them.
func atRiskTable(s *ui.Scope, r *Placement) *table.Table {
	type row = placement.Partition
	now := badgeColumn("Now", worstFault)
	now.Number = nil // the rows come worst first
	inSync := numberColumn("In sync", func(p *row) string { return fmt.Sprintf("%d of %d", len(p.InSync), len(p.Replicas)) },
		func(p *row) (float64, bool) { return float64(len(p.InSync)), true })
	minimum := func(p *row) string {
		return "minimum " + format.Of(format.Observed(p.MinInSync, "", ""), format.Int).Text
	}
	columns := []table.Column[row]{
		withDetail(linkColumn("Partition", (*row).Label, func(p *row) string { return s.TopicLink(p.Topic) }), "Team", func(p *row) string { return p.Team }),
		now,
		withFields(withNote(inSync, minimum),
			countField("Replicas", func(p *row) int { return len(p.Replicas) }),
			table.NumberField("Minimum in sync", func(p *row) (float64, bool) { return float64(p.MinInSync.Value), p.MinInSync.Known })),
	}
	for _, zone := range zones(s.Cluster) {
		lost := r.Zone(zone)
		ifLost := func(p *row) (format.Status, string) {
			if lost < 0 || p.IfLost == nil || p.IfLost[lost] == placement.Survives {
				return format.Good, ""
			}
			outcome := outcomeLabels[p.IfLost[lost]]
			return outcome.status, "If lost: " + strings.ToLower(outcome.label)
		}
		columns = append(columns, table.Column[row]{
			Title: zoneLabel(zone),
			Value: func(p *row) string {
				_, note := ifLost(p)
				return joinWords(replicaText(replicasIn(s.Cluster, zone, p.Partition)), note)
			},
			Cell: func(p *row) templ.Component {
				status, note := ifLost(p)
				return zoneCell(replicasIn(s.Cluster, zone, p.Partition), status, note)
			},
		})
	}
	return table.Spec[row]{Noun: "partition", Columns: columns}.Apply(s.URL, r.Select(r.Fault, r.LostZone))
}

func worstFault(p *placement.Partition) (format.Status, string) {
	if len(p.Faults) == 0 {
		return format.Plain, "In sync"
	}
	return faultLabels[p.Faults[0]].status, faultLabels[p.Faults[0]].label
}
