package view

import (
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/fleet"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/tone"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// ClusterTable lists the clusters that fleet.Standings has put in order.
func ClusterTable(now time.Time) table.Spec[fleet.Standing] {
	type standing = fleet.Standing
	return table.Spec[standing]{
		Noun: "cluster",
		Columns: []table.Column[standing]{
			nameColumn("Cluster", func(s *standing) string { return s.Cluster.Name }, link.Cluster),
			{
				Title:  "State",
				Text:   func(s *standing) string { return s.Text },
				Number: func(s *standing) (float64, bool) { return float64(s.Tone), true },
				Cell:   clusterState,
			},
			partColumn("Groups in trouble", func(c fleet.Counts) (int, int) { return c.TroubledGroups, c.Groups }),
			partColumn("Brokers down", func(c fleet.Counts) (int, int) { return c.DownBrokers, c.Brokers }),
			agoColumn("Collected", now, func(s *standing) time.Time { return s.Cluster.At }),
		},
		Calm:   func(s *standing) bool { return s.Tone == tone.Good },
		CalmAs: "with nothing wrong",
	}
}

// partColumn shows "2 of 40", and sorts by the 2.
func partColumn(title string, of func(fleet.Counts) (part, whole int)) table.Column[fleet.Standing] {
	return table.Column[fleet.Standing]{
		Title: title,
		Right: true,
		Number: func(s *fleet.Standing) (float64, bool) {
			part, _ := of(s.Counts.Value)
			return float64(part), s.Counts.Known
		},
		Cell: func(s *fleet.Standing) templ.Component {
			counts := spell.Observed(s.Counts, "the latest collection", "the cluster has no recent collection")
			return ui.Figure(spell.Of(counts, func(c fleet.Counts) string {
				part, whole := of(c)
				return spell.Int(part) + " of " + spell.Int(whole)
			}))
		},
	}
}

// FleetFindingTable lists the open findings of several clusters.
func FleetFindingTable(now time.Time) table.Spec[fleet.Finding] {
	type finding = fleet.Finding
	return table.Spec[finding]{
		ID:   "findings",
		Noun: "open finding",
		Columns: []table.Column[finding]{
			{
				Title: "Finding",
				Text:  func(f *finding) string { return f.Title },
				Cell:  func(f *finding) templ.Component { return ui.Name(f.Title, link.Finding(f.Cluster, f.ID)) },
			},
			nameColumn("Cluster", func(f *finding) string { return f.Cluster }, link.Cluster),
			{
				Title:  "State",
				Text:   func(f *finding) string { return spell.Kind(f.Finding) },
				Number: func(f *finding) (float64, bool) { return float64(f.Severity), true },
				Cell: func(f *finding) templ.Component {
					return stateWithReason(tone.OfSeverity(f.Severity), spell.Kind(f.Finding), f.Summary)
				},
			},
			durationColumn("Behind", func(f *finding) cluster.Figure[time.Duration] { return f.Behind }),
			agoColumn("Began", now, func(f *finding) time.Time { return f.Since }),
		},
	}
}

func clusterState(s *fleet.Standing) templ.Component {
	if s.Tone == tone.Good {
		return ui.Badge(s.Tone, s.Text)
	}
	return stateWithReason(s.Tone, s.Text, s.Detail)
}
