package api

import (
	"context"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

type costResponse struct {
	From            *time.Time `json:"from"`
	To              *time.Time `json:"to"`
	ObservedSeconds float64    `json:"observed_seconds"`
	Price           price      `json:"price"`
	Sum             costLine   `json:"sum"`
	Flows           []flow     `json:"flows"`
	paging
	Groups []groupCost `json:"groups"`
}

type price struct {
	PerGiB   float64 `json:"per_gib"`
	Currency string  `json:"currency"`
	Assumed  *string `json:"assumed"`
}

type costLine struct {
	FetchedBytes       *int64   `json:"fetched_bytes"`
	CrossZoneBytes     *int64   `json:"cross_zone_bytes"`
	CrossZoneLowBytes  *int64   `json:"cross_zone_low_bytes"`
	CrossZoneHighBytes *int64   `json:"cross_zone_high_bytes"`
	UnsizedRecords     int64    `json:"unsized_records"`
	Cost               *float64 `json:"cost"`
	CostLow            *float64 `json:"cost_low"`
	CostHigh           *float64 `json:"cost_high"`
	CostPerMonth       *float64 `json:"cost_per_month"`
	Evidence           string   `json:"evidence"`
}

type groupCost struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	costLine
}

type flow struct {
	FromZone *string `json:"from_zone"`
	ToZone   *string `json:"to_zone"`
	costLine
}

func (a api) cost(ctx context.Context, r request) (costResponse, error) {
	span, err := r.timeRange()
	if err != nil {
		return costResponse{}, err
	}
	traffic, err := a.Past.Traffic(ctx, r.cluster.Name, span)
	if err != nil {
		return costResponse{}, fmt.Errorf("the stored traffic cannot be read: %w", err)
	}
	bill := a.Price.Bill(traffic)
	return costResponse{
		From:            instant(traffic.Range.From),
		To:              instant(traffic.Range.To),
		ObservedSeconds: traffic.Observed.Seconds(),
		Price:           price{PerGiB: a.Price.PerGiB, Currency: a.Price.Currency, Assumed: text(a.Price.Assumed)},
		Sum:             newCostLine(&bill.Total),
		Flows: each(bill.Flows, func(f *pricing.Flow) flow {
			return flow{text(f.From), text(f.To), newCostLine(&f.Line)}
		}),
		paging: r.paging(len(bill.Groups)),
		Groups: each(window(r, bill.Groups), func(l *pricing.Line) groupCost {
			return groupCost{l.Name, link.Group(r.cluster.Name, l.Name), newCostLine(l)}
		}),
	}, nil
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
		Evidence:           l.Evidence.String(),
	}
}
