package pricing

import (
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// RunningTotals keeps running totals of a cluster's traffic. Unlike a Bill it prices each
// cycle as it comes, so that a new price never makes a total fall or jump. Its
// zero value is ready to use.
type RunningTotals struct {
	totals map[insight.Account]insight.Spend
}

// Add adds c's latest cycle, and returns the totals in no order. Those of a group
// that is gone are dropped, which bounds them.
func (tab *RunningTotals) Add(c *insight.Cluster, p Price) []insight.Spend {
	if tab.totals == nil {
		tab.totals = map[insight.Account]insight.Spend{}
	}
	maps.DeleteFunc(tab.totals, func(a insight.Account, _ insight.Spend) bool {
		return a.Currency != p.Currency || a.Group != "" && c.Group(a.Group) == nil
	})
	for _, t := range attribute(c, c.Traffic) {
		if t.Bytes == 0 {
			continue // its size is unknown
		}
		account := insight.Account{Kind: t.Kind, Group: t.Group, Team: t.Team, Evidence: t.Evidence, Currency: p.Currency}
		total := tab.totals[account]
		total.Account = account
		total.Bytes += t.Bytes
		total.CrossZone += t.CrossZone
		total.Cost += float64(t.CrossZone) * p.rate(t.Kind)
		tab.totals[account] = total
	}
	return slices.Collect(maps.Values(tab.totals))
}
