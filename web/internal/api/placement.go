package api

import (
	"github.com/rackpulse/rackpulse/internal/analysis/placement"
)

type placementResponse struct {
	dataAge
	PartitionCount  *int                     `json:"partition_count"`
	Faults          map[placement.Fault]*int `json:"faults" doc:"How many partitions have each fault; null if none is seen but a rack or config is unknown"`
	RacklessBrokers []int32                  `json:"rackless_brokers"`
	Zones           []zoneLoss               `json:"zones"`
	Quorum          *quorum                  `json:"quorum" doc:"The controllers; null where the cluster does not describe them"`
	LeaderSkew      *float64                 `json:"leader_skew" doc:"How far the busiest broker is past an even share of leaders: 0.5 is 50% more"`
	Brokers         []leadingBroker          `json:"brokers"`
	paging
	Partitions []placedPartition `json:"partitions" doc:"Those with a fault or at risk, worst first"`
}

type quorum struct {
	Voters   int `json:"voter_count"`
	Up       int `json:"up_count"`
	Unplaced int `json:"unknown_zone_count"`
}

type zoneLoss struct {
	Name         string       `json:"name"`
	Brokers      int          `json:"broker_count"`
	Leaders      int          `json:"leader_count"`
	IfLost       outcomeCount `json:"if_lost" doc:"How many partitions would have each outcome"`
	Down         bool         `json:"down" doc:"All its brokers are down"`
	QuorumIfLost string       `json:"quorum_if_lost" doc:"survives, offline or unknown"`
}

type outcomeCount struct {
	Offline     int `json:"offline"`
	UnderMinISR int `json:"under_min_isr"`
	Unknown     int `json:"unknown"`
	Survives    int `json:"survives"`
}

type leadingBroker struct {
	ID         int32   `json:"id"`
	Rack       *string `json:"rack"`
	Leaders    int     `json:"leader_count"`
	Overloaded bool    `json:"overloaded" doc:"It leads over 20% more than an even share, and could lead fewer"`
}

type placedPartition struct {
	Topic     string            `json:"topic"`
	Partition int32             `json:"partition"`
	Team      *string           `json:"team"`
	Leader    *int32            `json:"leader"`
	Replicas  []int32           `json:"replicas"`
	InSync    []int32           `json:"in_sync"`
	MinInSync *int              `json:"min_in_sync"`
	Faults    []placement.Fault `json:"faults"`
	IfLost    map[string]string `json:"if_lost"` // by zone
}

func (r request) placement() (placementResponse, error) {
	report := placement.Of(r.Whole, r.Team)
	fault, zone := placement.Fault(r.query.Get("fault")), r.query.Get("zone")
	if zone != "" && report.Zone(zone) < 0 {
		return placementResponse{}, badRequest("zone must be one of the brokers' racks %q, not %q", r.cluster.Zones, zone)
	}

	collected := !r.cluster.At.IsZero()
	faults := map[placement.Fault]*int{}
	for _, f := range placement.Faults {
		faults[f] = nullable(report.Faults[f], collected && report.Checked(f))
	}
	selected := report.Select(fault, zone)
	return placementResponse{
		dataAge:         r.age(),
		PartitionCount:  nullable(report.Total, collected),
		Faults:          faults,
		RacklessBrokers: nonNil(report.Rackless),
		Zones: mapSlice(report.Zones, func(z *placement.Zone) zoneLoss {
			n := z.Outcomes
			return zoneLoss{z.Name, z.Brokers, z.Leaders,
				outcomeCount{n[placement.GoesOffline], n[placement.GoesUnderMin], n[placement.Unknown], n[placement.Survives]},
				z.Down(), z.Quorum.String()}
		}),
		Quorum:     nullable(quorum{report.Quorum.Voters, report.Quorum.Up, report.Quorum.Unplaced}, report.Quorum.Known()),
		LeaderSkew: nullable(report.Skew.Get()),
		Brokers: mapSlice(report.Leaders, func(l *placement.Leader) leadingBroker {
			return leadingBroker{l.ID, nullString(l.Rack), l.Partitions, l.Overloaded}
		}),
		paging:     r.paging(len(selected)),
		Partitions: mapPage(r, selected, func(p *placement.Partition) placedPartition { return newPlacedPartition(p, report.Zones) }),
	}, nil
}

func newPlacedPartition(p *placement.Partition, zones []placement.Zone) placedPartition {
	ifLost := map[string]string{}
	for i, outcome := range p.IfLost {
		ifLost[zones[i].Name] = outcome.String()
	}
	return placedPartition{
		Topic: p.Topic, Partition: p.ID, Team: nullString(p.Team), Leader: nullable(p.Leader.Get()),
		Replicas: nonNil(p.Replicas), InSync: nonNil(p.InSync), MinInSync: nullable(p.MinInSync.Get()),
		Faults: nonNil(p.Faults), IfLost: ifLost,
	}
}
