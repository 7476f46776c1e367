package store

import (
	"testing"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestSearchFindsWhatARowShows(t *testing.T) {
	f := newFixture(t, Retention{})
	slow := insight.Finding{ID: "slow", Cause: insight.GroupCause, Title: "a", Groups: []string{"a"}, Diagnosis: insight.Diagnosis{
		Verdict: insight.SlowPoll, Severity: insight.Warning, Since: midnight, Host: "10.1.2.3", Pod: "shop/Till-7",
		Advice: []insight.Advice{{Text: "Restart it."}},
	}}
	down := insight.Finding{ID: "down", Cause: insight.BrokerDown, Title: "b", Groups: []string{"ledger"}, Diagnosis: insight.Diagnosis{Severity: insight.Critical, Since: midnight}}
	left := insight.Departure{Member: "worker", Host: "10.9.8.7", At: midnight, Cause: insight.PollTimeout}
	f.save(&insight.Cluster{Name: "main", At: midnight, Findings: []insight.Finding{slow, down}, Events: []insight.Event{
		{ID: "left", Kind: insight.RebalanceEvent, At: midnight, Rebalance: &insight.Rebalance{Left: []insight.Departure{left}}},
		{ID: "killed", Kind: insight.OOMKill, At: midnight},
	}})

	for search, want := range map[string][]string{
		"Slow poll": {"slow"}, "slow-poll": {"slow"}, "10.1.2": {"slow"}, "till-7": {"slow"}, "Broker down": {"down"}, "critical": {"down"},
		"ledger": {"down"}, "10.9.8.7": {"left"}, "Poll timeout": {"left"}, "OOM kill": {"killed"},
		"host": nil, "group": nil, "restart": nil, "2026": nil, // no row shows the names of fields, advice or a body's times
	} {
		findings, _, err := f.Findings(t.Context(), history.FindingQuery{Cluster: "main", Search: search})
		f.ok(err)
		events, _, err := f.Events(t.Context(), history.EventQuery{Cluster: "main", Search: search})
		f.ok(err)
		found := idsOf(findings, func(one insight.Finding) string { return one.ID })
		equal(t, search, append(found, idsOf(events, func(e insight.Event) string { return e.ID })...), want)
	}
}
