package query

import (
	"context"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// FilterDepth is how many of a range's newest items a filter looks through.
const FilterDepth = 10_000

// Past reads stored events and findings. The int is the total before paging.
type Past interface {
	Events(context.Context, history.EventQuery) ([]insight.Event, int, error)
	Findings(context.Context, history.FindingQuery) ([]insight.Finding, int, error)
	Finding(ctx context.Context, cluster, id string) (insight.Finding, error)
	Teams(ctx context.Context, cluster string) ([]string, error)
}

// Filtered is one page of the items that a filter kept.
type Filtered[T any] struct {
	Items []T
	Total int
	// Truncated means that the range holds more than FilterDepth items, so Total may miss
	// older matches.
	Truncated bool
}

// The kinds that a filter may name.
var (
	EventKinds = []string{
		string(insight.RebalanceEvent), string(insight.OffsetReset), string(insight.CoordinatorMove), string(insight.LeaderMove),
		string(insight.PartitionChange), string(insight.TrafficJump), string(insight.BrokerChange),
		string(insight.RolloutEvent), string(insight.ScalingEvent), string(insight.PodRestart), string(insight.OOMKill),
		string(insight.CrashLoop), string(insight.PodEviction), string(insight.NodeLoss),
	}
	FindingKinds = findingKinds()
)

func findingKinds() (kinds []string) {
	for _, v := range slices.Backward(insight.Verdicts) {
		if v.Traits().OpensFinding {
			kinds = append(kinds, string(v))
		}
	}
	return append(kinds, string(insight.BrokerDown), string(insight.SharedCoordinator), string(insight.OpenTransaction), string(insight.NodeFailure))
}

// Filter keeps what concerns a team and is of one kind. Either may be empty.
type Filter struct {
	View
	Kind string
}

func (by Filter) keepsAll() bool { return by.Team == "" && by.Kind == "" }

// KeepsFinding reports whether f passes. Its kind is its verdict or shared cause.
func (by Filter) KeepsFinding(f *insight.Finding) bool {
	return (by.Kind == "" || by.Kind == string(f.Verdict) || by.Kind == string(f.Cause)) && by.HasFinding(f)
}

// SearchText returns what a search of open findings looks at. The store looks at the same of
// ended ones.
func (v View) SearchText(f insight.Finding) string {
	texts := []string{f.Title, f.Summary, f.Update(), format.FindingKind(&f), string(f.Verdict), f.Severity.String(), f.Member, f.Host, f.Pod, f.Node}
	if v.HasTeams() {
		texts = append(texts, v.Whole.TeamsOfFinding(&f)...)
	}
	return strings.Join(append(texts, f.Groups...), "\n")
}

func (by Filter) keepsEvent(e *insight.Event) bool {
	return (by.Kind == "" || by.Kind == string(e.Kind)) && by.HasEvent(e)
}

// Events returns q's page of the events that pass.
func (by Filter) Events(ctx context.Context, past Past, q history.EventQuery) (Filtered[insight.Event], error) {
	return filter(by.keepsAll(), q.Page, by.keepsEvent, func(page history.Page) ([]insight.Event, int, error) {
		q.Page = page
		return past.Events(ctx, q)
	})
}

// Findings returns q's page of the findings that pass.
func (by Filter) Findings(ctx context.Context, past Past, q history.FindingQuery) (Filtered[insight.Finding], error) {
	read := func(page history.Page) ([]insight.Finding, int, error) {
		q.Page = page
		return past.Findings(ctx, q)
	}
	page, keeps, teams := q.Page, by.KeepsFinding, by.teamsFoundBy(q.Search)
	q.Brief = !by.keepsAll() || len(teams) > 0 // scan brief findings, then read only this page's in full
	if len(teams) > 0 {                        // the store does not know teams, so their findings are added to what it finds
		matches, _, err := read(history.Page{Limit: FilterDepth})
		if err != nil {
			return Filtered[insight.Finding]{}, err
		}
		matched := map[string]bool{}
		for i := range matches {
			matched[matches[i].ID] = true
		}
		ofTeams := func(group string) bool { return slices.Contains(teams, by.Whole.TeamOfGroup(group)) }
		q.Search = ""
		keeps = func(f *insight.Finding) bool {
			return by.KeepsFinding(f) && (matched[f.ID] || slices.ContainsFunc(f.Groups, ofTeams))
		}
	}
	found, err := filter(!q.Brief, page, keeps, read)
	for i := 0; q.Brief && err == nil && i < len(found.Items); i++ {
		found.Items[i], err = past.Finding(ctx, q.Cluster, found.Items[i].ID)
	}
	if err != nil {
		return Filtered[insight.Finding]{}, err
	}
	return found, nil
}

// teamsFoundBy lists the teams whose names contain a search.
func (by Filter) teamsFoundBy(search string) []string {
	if search == "" {
		return nil
	}
	return slices.DeleteFunc(by.Whole.TeamNames(), func(name string) bool {
		return !strings.Contains(strings.ToLower(name), strings.ToLower(search))
	})
}

func filter[T any](keepsAll bool, page history.Page, keeps func(*T) bool, read func(history.Page) ([]T, int, error)) (Filtered[T], error) {
	if keepsAll {
		items, total, err := read(page)
		return Filtered[T]{Items: items, Total: total}, err
	}
	newest, stored, err := read(history.Page{Limit: FilterDepth})
	kept := keep(newest, keeps)
	return Filtered[T]{Items: OnPage(page, kept), Total: len(kept), Truncated: stored > len(newest)}, err
}

// OnPage returns the items on a page.
func OnPage[T any](page history.Page, items []T) []T {
	items = items[min(page.Offset, len(items)):]
	return items[:min(page.Limit, len(items))]
}
