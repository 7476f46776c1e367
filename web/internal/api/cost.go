package api

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

type costResponse struct {
	period
	ObservedSeconds   float64  `json:"observed_seconds"`
	UnobservedSeconds float64  `json:"unobserved_seconds"`
	Gaps              []period `json:"gaps"`
	Team              *string  `json:"team"`
	Price             price    `json:"price"`

	Sum          costLine `json:"sum" doc:"All traffic"`
	Shares       shares   `json:"evidence_shares" doc:"The shares of the total cost that are measured, inferred and unknown"`
	Avoidable    costLine `json:"avoidable" doc:"The part of the sum that the plan is sure to save"`
	Unavoidable  costLine `json:"unavoidable"`
	Undetermined costLine `json:"undetermined" doc:"The part that it may also save"`

	costPlan
	Change   *costChange   `json:"change" doc:"The change in cost since the previous range"`
	Trend    []trendPeriod `json:"trend" doc:"A period that was not observed is absent"`
	Teams    []namedCost   `json:"teams"`
	Services []serviceCost `json:"services"`
	Kinds    []namedCost   `json:"kinds"`
	Flows    []flow        `json:"flows"`

	paging
	Groups      []ownedCost `json:"groups" doc:"Each group's fetch and replay, most expensive first"`
	NoGroup     costLine    `json:"no_group" doc:"All traffic that is not in groups"`
	TopicsTotal int         `json:"topics_total"`
	Topics      []ownedCost `json:"topics" doc:"A topic's team is its owner, whoever reads it"`
	NoTopic     costLine    `json:"no_topic"`
}

type period struct {
	From *time.Time `json:"from"`
	To   *time.Time `json:"to"`
}

func newPeriod(r *history.Range) period { return period{nullTime(r.From), nullTime(r.To)} }

type price struct {
	PerGiB          float64 `json:"per_gib"`
	Currency        string  `json:"currency"`
	FreeReplication bool    `json:"free_replication"`
	Preset          *string `json:"preset"`
	Direction       *string `json:"direction"`
	AsOf            *string `json:"as_of"`
	Source          *string `json:"source"`
	Assumed         *string `json:"assumed" doc:"Set when no price is configured, so one is assumed"`
}

type shares struct {
	Measured *float64 `json:"measured"`
	Inferred *float64 `json:"inferred"`
	Unknown  *float64 `json:"unknown"`
}

type costLine struct {
	FetchedBytes       *int64         `json:"fetched_bytes" doc:"All bytes; null if nothing was observed, or no record had a known size"`
	CrossZoneBytes     *int64         `json:"cross_zone_bytes"`
	CrossZoneLowBytes  *int64         `json:"cross_zone_low_bytes"`
	CrossZoneHighBytes *int64         `json:"cross_zone_high_bytes"`
	UnsizedRecords     int64          `json:"unsized_records" doc:"Records of unknown size, which are in no byte count"`
	Cost               *float64       `json:"cost" doc:"The expected value, between cost_low and cost_high"`
	CostLow            *float64       `json:"cost_low"`
	CostHigh           *float64       `json:"cost_high"`
	CostPerMonth       *float64       `json:"cost_per_month" doc:"At the observed rate for 730 hours"`
	CostCents          *pricing.Cents `json:"cost_cents" doc:"Rounded so that each breakdown adds up to the sum"`
	CostPerMonthCents  *pricing.Cents `json:"cost_per_month_cents"`
	Evidence           string         `json:"evidence" doc:"The weakest evidence for any part of this traffic"`
}

type namedCost struct {
	Name string `json:"name"`
	costLine
}

type serviceCost struct {
	Name      string  `json:"name" doc:"unattributed for all that has no service"`
	Namespace *string `json:"namespace" doc:"Null outside Kubernetes"`
	costLine
}

type ownedCost struct {
	namedCost
	Team string `json:"team"`
	URL  string `json:"url"`
}

type flow struct {
	FromZone *string `json:"from_zone"`
	ToZone   *string `json:"to_zone"`
	costLine
}

type trendPeriod struct {
	period
	ObservedSeconds float64  `json:"observed_seconds"`
	Cost            *float64 `json:"cost"`
}

func (r request) cost() (costResponse, error) {
	span, err := r.timeRange()
	if err != nil {
		return costResponse{}, err
	}
	var s *pricing.Statement
	billed, err := r.Bills.Read(r.http.Context(), r.Past, r.Price, r.Whole, span)
	if err == nil {
		s, err = billed.Statement(r.http.Context(), r.Team)
	}
	if err != nil {
		return costResponse{}, fmt.Errorf("the stored traffic cannot be read: %w", err)
	}

	p, toDo := s.Price, billed.Plan(&s.Bill).ForTeam(r.Team)
	cut := s.Avoidability(toDo.Monthly, toDo.Possible)
	owned := func(lines []pricing.Line, url func(cluster, name string) string) []ownedCost {
		return mapPage(r, lines, func(l *pricing.Line) ownedCost {
			return ownedCost{newNamedCost(l), l.Team, r.prefix + url(r.cluster.Name, l.Name)}
		})
	}
	share := func(e cluster.Evidence) *float64 { return nullable(s.Total.Share(e)) }
	return costResponse{
		period:            newPeriod(&s.Range),
		ObservedSeconds:   s.Observed.Seconds(),
		UnobservedSeconds: s.Unobserved.Seconds(),
		Gaps:              mapSlice(s.Gaps, newPeriod),
		Team:              nullString(r.Team),
		Price:             price{p.PerGiB, p.Currency, p.FreeReplication, nullString(p.Preset), nullString(p.Direction), nullString(p.AsOf), nullString(p.Source), nullString(p.Assumed)},

		Sum:          newCostLine(&s.Total),
		Shares:       shares{share(cluster.Measured), share(cluster.Inferred), share(cluster.Unknown)},
		Avoidable:    newCostLine(&cut.Avoidable),
		Unavoidable:  newCostLine(&cut.Unavoidable),
		Undetermined: newCostLine(&cut.Undetermined),

		costPlan: newCostPlan(r, s, toDo, billed.PlanOfReading(&s.Bill).ForTeam(r.Team)),
		Change:   newCostChange(s),
		Trend: mapSlice(s.Trend, func(t *pricing.Period) trendPeriod {
			return trendPeriod{period{nullTime(t.Start), nullTime(t.Start.Add(t.Length))}, t.Observed.Seconds(), nullable(t.Cost.Get())}
		}),
		Teams:    mapSlice(s.Teams, newNamedCost),
		Services: mapSlice(s.Services, newServiceCost),
		Kinds:    mapSlice(s.Kinds, newNamedCost),
		Flows:    mapSlice(s.Flows, func(f *pricing.Flow) flow { return flow{nullString(f.From), nullString(f.To), newCostLine(&f.Line)} }),

		paging:      r.paging(len(s.Groups)),
		Groups:      owned(s.Groups, link.Group),
		NoGroup:     newCostLine(&s.NoGroup),
		TopicsTotal: len(s.Topics),
		Topics:      owned(s.Topics, link.Topic),
		NoTopic:     newCostLine(&s.NoTopic),
	}, nil
}

func newNamedCost(l *pricing.Line) namedCost { return namedCost{l.Name, newCostLine(l)} }

func newServiceCost(l *pricing.Line) serviceCost {
	service := attribution.ParseService(l.Name)
	return serviceCost{service.Name, nullString(service.Namespace), newCostLine(l)}
}

func newCostLine(l *pricing.Line) costLine {
	sized := l.Sized()
	return costLine{
		FetchedBytes:       nullable(l.Bytes, sized),
		CrossZoneBytes:     nullable(l.CrossZone, sized),
		CrossZoneLowBytes:  nullable(l.CrossZoneLow, sized),
		CrossZoneHighBytes: nullable(l.CrossZoneHigh, sized),
		UnsizedRecords:     l.Unsized,
		Cost:               nullable(l.Cost, sized),
		CostLow:            nullable(l.CostLow, sized),
		CostHigh:           nullable(l.CostHigh, sized),
		CostPerMonth:       nullable(l.Monthly, sized),
		CostCents:          nullable(l.Cents, sized),
		CostPerMonthCents:  nullable(l.MonthlyCents, sized),
		Evidence:           l.Evidence.String(),
	}
}

type costChange struct {
	Since          period        `json:"since"`
	TotalCents     pricing.Cents `json:"total_cents" doc:"The sum of the four parts"`
	CoverageCents  pricing.Cents `json:"coverage_cents" doc:"From a change in the time observed"`
	VolumeCents    pricing.Cents `json:"volume_cents"`
	PlacementCents pricing.Cents `json:"placement_cents"`
	PriceCents     pricing.Cents `json:"price_cents"`
}

func newCostChange(s *pricing.Statement) *costChange {
	change, compared := s.Change.Get()
	return nullable(costChange{newPeriod(&s.Earlier), change.Total, change.Coverage, change.Volume, change.Placement, change.Price}, compared)
}
