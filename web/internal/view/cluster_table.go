package view

import (
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// clusterTable lists the clusters that summary.AllClusters has put in order.
func clusterTable(scope *ui.Scope, clusters []summary.Cluster) *table.Table {
	type row = summary.Cluster
	return table.Spec[row]{
		Noun: "cluster",
		Columns: []table.Column[row]{
			nameColumn("Cluster", func(s *row) string { return s.Cluster.Name }, scope.ClusterLink),
			{
				Title:    "State",
				Text:     func(s *row) string { return s.Text },
				Number:   func(s *row) (float64, bool) { return float64(s.Status), true },
				Cell:     clusterState,
				Appended: []table.Field[row]{table.TextField("Detail", func(s *row) string { return s.Detail })},
			},
			partColumn("Groups in trouble", "Groups", func(c summary.Counts) (int, int) { return c.TroubledGroups, c.Groups }),
			partColumn("Brokers down", "Brokers", func(c summary.Counts) (int, int) { return c.DownBrokers, c.Brokers }),
			agoColumn("Collected", scope.Now, func(s *row) time.Time { return s.Cluster.At }),
		},
		Foldable: func(s *row) bool { return s.Status == format.Good },
		FoldedAs: "with nothing wrong",
	}.Apply(scope.URL, clusters)
}

// partColumn shows "2 of 40", and sorts by the 2. The CSV file has the 40 under wholeTitle.
func partColumn(title, wholeTitle string, of func(summary.Counts) (part, whole int)) table.Column[summary.Cluster] {
	figure := func(s *summary.Cluster) format.Figure {
		counts := format.Observed(s.Counts, "the latest collection", "the cluster has no recent collection")
		return format.Of(counts, func(c summary.Counts) string {
			part, whole := of(c)
			return format.Int(part) + " of " + format.Int(whole)
		})
	}
	part := func(s *summary.Cluster) (float64, bool) {
		n, _ := of(s.Counts.Value)
		return float64(n), s.Counts.Known
	}
	whole := func(s *summary.Cluster) (float64, bool) {
		_, n := of(s.Counts.Value)
		return float64(n), s.Counts.Known
	}
	return table.Column[summary.Cluster]{
		Title:    title,
		Right:    true,
		Number:   part,
		Fields:   []table.Field[summary.Cluster]{table.NumberField(title, part)},
		Appended: []table.Field[summary.Cluster]{table.NumberField(wholeTitle, whole)},
		Cell:     func(s *summary.Cluster) templ.Component { return ui.Figure(figure(s)) },
	}
}

// openFindingTable lists the open findings of several clusters.
func openFindingTable(scope *ui.Scope, clusters []summary.Cluster) *table.Table {
	type finding = summary.ClusterFinding
	why := func(f *finding) string { return human.InZone(f.Summary, scope.Now) }
	mark := func(f *finding) *alert.Mark {
		i := slices.IndexFunc(clusters, func(c summary.Cluster) bool { return c.Cluster.Name == f.Cluster })
		return scope.Marks(f.Cluster).OfFinding(clusters[i].Cluster, f.Finding)
	}
	return table.Spec[finding]{
		ID:   "findings",
		Noun: "open finding",
		Columns: []table.Column[finding]{
			withMark(scope, linkColumn("Finding", func(f *finding) string { return f.Title }, func(f *finding) string { return scope.ZonedLink(link.Finding(f.Cluster, f.ID)) }), mark),
			nameColumn("Cluster", func(f *finding) string { return f.Cluster }, scope.ClusterLink),
			{
				Title:  "State",
				Text:   func(f *finding) string { return format.FindingKind(f.Finding) },
				Number: func(f *finding) (float64, bool) { return float64(f.Severity), true },
				Cell: func(f *finding) templ.Component {
					return stateWithReason(format.SeverityStatus(f.Severity), format.FindingKind(f.Finding), why(f))
				},
				Appended: []table.Field[finding]{
					table.TextField("Severity", func(f *finding) string { return f.Severity.String() }), table.TextField("Summary", why),
				},
			},
			durationColumn("Behind", func(f *finding) cluster.Figure[time.Duration] { return f.Behind }),
			agoColumn("Began", scope.Now, func(f *finding) time.Time { return f.Since }),
		},
	}.Apply(scope.URL, summary.ClusterFindings(clusters))
}

func clusterState(s *summary.Cluster) templ.Component {
	if s.Status == format.Good {
		return ui.Badge(s.Status, s.Text)
	}
	return stateWithReason(s.Status, s.Text, s.Detail)
}
