// Package sift filters stored lists by what the store cannot: a team, which
// follows the present config, and a kind.
package sift

import (
	"context"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/owner"
)

// Depth is how many of a range's newest items a filter looks through.
const Depth = 10_000

// Past is the stored lists. The int is the total before paging.
type Past interface {
	Events(context.Context, history.EventQuery) ([]insight.Event, int, error)
	Findings(context.Context, history.FindingQuery) ([]insight.Finding, int, error)
}

// Result is one page of the items that passed.
type Result[T any] struct {
	Items []T
	Total int
	// Truncated means that the range holds more than Depth items, so older ones
	// that would pass are missing from Total.
	Truncated bool
}

// The kinds that a filter may name.
var (
	EventKinds = []string{
		string(insight.RebalanceEvent), string(insight.OffsetReset), string(insight.CoordinatorMove), string(insight.LeaderMove),
		string(insight.PartitionChange), string(insight.TrafficJump), string(insight.BrokerChange),
	}
	FindingKinds = []string{
		string(insight.LosingData), string(insight.Stalled), string(insight.FallingBehind), string(insight.SlowPoll),
		string(insight.HeartbeatLost), string(insight.Rebalancing), string(insight.NoMembers), string(insight.Rewound),
		string(insight.BrokerDown), string(insight.SharedCoordinator), string(insight.OpenTransaction),
	}
)

// Filter keeps what concerns a team and is of one kind. Either may be empty.
type Filter struct {
	owner.View
	Kind string
}

// KeepsFinding reports whether f passes. Its kind is its verdict or shared cause.
func (by Filter) KeepsFinding(f *insight.Finding) bool {
	return (by.Kind == "" || by.Kind == string(f.Verdict) || by.Kind == string(f.Cause)) && by.HasFinding(f)
}

func (by Filter) keepsEvent(e *insight.Event) bool {
	return (by.Kind == "" || by.Kind == string(e.Kind)) && by.HasEvent(e)
}

// Events returns q's page of the events that pass.
func (by Filter) Events(ctx context.Context, past Past, q history.EventQuery) (Result[insight.Event], error) {
	return sift(by, q.Page, by.keepsEvent, func(page history.Page) ([]insight.Event, int, error) {
		q.Page = page
		return past.Events(ctx, q)
	})
}

// Findings returns q's page of the findings that pass.
func (by Filter) Findings(ctx context.Context, past Past, q history.FindingQuery) (Result[insight.Finding], error) {
	return sift(by, q.Page, by.KeepsFinding, func(page history.Page) ([]insight.Finding, int, error) {
		q.Page = page
		return past.Findings(ctx, q)
	})
}

func sift[T any](by Filter, page history.Page, keeps func(*T) bool, read func(history.Page) ([]T, int, error)) (Result[T], error) {
	if by.Team == "" && by.Kind == "" {
		items, total, err := read(page)
		return Result[T]{Items: items, Total: total}, err
	}
	newest, stored, err := read(history.Page{Limit: Depth})
	kept := slices.DeleteFunc(slices.Clone(newest), func(item T) bool { return !keeps(&item) })
	rest := kept[min(page.Offset, len(kept)):]
	return Result[T]{Items: rest[:min(page.Limit, len(rest))], Total: len(kept), Truncated: stored > len(newest)}, err
}
