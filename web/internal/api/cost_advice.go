package api

import (
	"github.com/rackpulse/rackpulse/internal/pricing"
)

// costAdvice is what could be saved, and what has changed.
type costAdvice struct {
	SavingPerMonthCents   *pricing.Cents `json:"saving_per_month_cents"`
	PossiblePerMonthCents *pricing.Cents `json:"possible_per_month_cents"`
	SavingsTotal          int            `json:"savings_total"`
	Savings               []saving       `json:"savings"`
	AchievedTotal         int            `json:"achieved_total"`
	Achieved              []achievement  `json:"achieved"`
	Change                *costChange    `json:"change"`
}

type saving struct {
	Link                  string        `json:"link"`
	Group                 *string       `json:"group"`
	Topic                 *string       `json:"topic"`
	Owner                 string        `json:"owner"`
	Groups                []string      `json:"groups"`
	SavingPerMonthCents   pricing.Cents `json:"saving_per_month_cents"`
	PossiblePerMonthCents pricing.Cents `json:"possible_per_month_cents"`
	AddedPerMonthCents    pricing.Cents `json:"added_per_month_cents"`
	Evidence              string        `json:"evidence"`
	Title                 string        `json:"title"`
	Problem               string        `json:"problem"`
	Advice                []advice      `json:"advice"`
	Latency               string        `json:"latency"`
	BrokerLoad            string        `json:"broker_load"`
}

type achievement struct {
	Group         string  `json:"group"`
	Team          string  `json:"team"`
	ShareBefore   float64 `json:"cross_zone_share_before"`
	ShareAfter    float64 `json:"cross_zone_share_after"`
	Saved         float64 `json:"saved"`
	SavedPerMonth float64 `json:"saved_per_month"`
}

type costChange struct {
	Since          period        `json:"since"`
	TotalCents     pricing.Cents `json:"total_cents"`
	CoverageCents  pricing.Cents `json:"coverage_cents"`
	VolumeCents    pricing.Cents `json:"volume_cents"`
	PlacementCents pricing.Cents `json:"placement_cents"`
	PriceCents     pricing.Cents `json:"price_cents"`
}

func newCostAdvice(r request, s *pricing.Statement) costAdvice {
	change, compared := s.Change.Get()
	return costAdvice{
		SavingPerMonthCents:   nullable(s.ToSave.Monthly, s.Total.Sized()),
		PossiblePerMonthCents: nullable(s.ToSave.Possible, s.Total.Sized()),
		SavingsTotal:          len(s.ToSave.Items),
		Savings:               mapPage(r, s.ToSave.Items, newSaving),
		AchievedTotal:         len(s.Achieved),
		Achieved: mapPage(r, s.Achieved, func(a *pricing.Achievement) achievement {
			return achievement{a.Group, a.Team, a.Before, a.After, a.Saved, a.Monthly}
		}),
		Change: nullable(costChange{newPeriod(&s.Earlier), change.Total, change.Coverage, change.Volume, change.Placement, change.Price}, compared),
	}
}

func newSaving(s *pricing.Saving) saving {
	return saving{
		Link: string(s.Link), Group: nullString(s.Group), Topic: nullString(s.Topic), Owner: s.Owner, Groups: s.Groups,
		SavingPerMonthCents: s.Monthly, PossiblePerMonthCents: s.Possible, AddedPerMonthCents: s.Added,
		Evidence: s.Known.Evidence.String(),
		Title:    s.Title, Problem: s.Problem, Advice: mapSlice(s.Steps, newAdvice), Latency: s.Latency, BrokerLoad: s.Load,
	}
}
