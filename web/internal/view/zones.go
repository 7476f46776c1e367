package view

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// zones lists the brokers' racks, with an empty one last if a broker has none.
func zones(c *insight.Cluster) []string {
	var names []string
	for i := range c.Brokers {
		names = append(names, c.Brokers[i].Rack)
	}
	slices.SortFunc(names, compareZones)
	return slices.Compact(names)
}

// compareZones sorts by name, with the unknown zone last.
func compareZones(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

func zoneLabel(zone string) string { return cmp.Or(human.Text(zone), "Unknown zone") }

func zoneOf(c *insight.Cluster, broker int32) string {
	if b := c.Broker(broker); b != nil {
		return b.Rack
	}
	return ""
}

type zoneCount struct {
	Zone  string
	Count int
}

func leadersByZone(c *insight.Cluster, t *insight.Topic) []zoneCount {
	led := map[string]int{}
	for i := range t.Partitions {
		if leader, ok := t.Partitions[i].Leader.Get(); ok {
			led[zoneOf(c, leader)]++
		}
	}
	var counts []zoneCount
	for _, zone := range zones(c) {
		if led[zone] > 0 {
			counts = append(counts, zoneCount{zone, led[zone]})
		}
	}
	return counts
}

// replica is the state of one replica of a partition.
type replica struct {
	status format.Status
	label  string
	leader bool
}

func replicasIn(c *insight.Cluster, zone string, p *cluster.Partition) (replicas []replica) {
	for _, id := range p.Replicas {
		switch name := format.Broker(id); {
		case zoneOf(c, id) != zone:
		case p.Leader == cluster.Some(id):
			replicas = append(replicas, replica{format.Good, name + " leads", true})
		case slices.Contains(p.InSync, id):
			replicas = append(replicas, replica{format.Good, name, false})
		case c.Broker(id) != nil && c.Broker(id).Down():
			replicas = append(replicas, replica{format.Critical, name + " is down", false})
		default:
			replicas = append(replicas, replica{format.Warning, name + " out of sync", false})
		}
	}
	return replicas
}

func replicaText(replicas []replica) (text string) {
	for _, r := range replicas {
		text = joinWords(text, r.label)
	}
	return text
}

// placementTable lists a topic's partitions, with a column of replicas for each zone.
func placementTable(s *ui.Scope, t *insight.Topic) *table.Table {
	type partition = cluster.Partition
	faults := func(p *partition) int {
		if !p.Leader.Known {
			return len(p.Replicas) + 1
		}
		return len(p.Replicas) - len(p.InSync)
	}
	columns := []table.Column[partition]{{
		Title:  "Partition",
		Text:   func(p *partition) string { return format.Int(p.ID) },
		Fields: []table.Field[partition]{countField("Partition", func(p *partition) int { return int(p.ID) })},
		Number: func(p *partition) (float64, bool) { return float64(p.ID), true },
		Cell:   placedPartition,
		Appended: []table.Field[partition]{table.TextField("Flags", func(p *partition) string {
			if p.Leader.Known {
				return ""
			}
			return "Offline"
		})},
	}}
	for _, zone := range zones(s.Cluster) {
		columns = append(columns, table.Column[partition]{
			Title: zoneLabel(zone),
			Value: func(p *partition) string { return replicaText(replicasIn(s.Cluster, zone, p)) },
			Cell:  func(p *partition) templ.Component { return replicaChips(replicasIn(s.Cluster, zone, p)) },
		})
	}
	columns = append(columns, offsetColumn("Start", format.UnknownText, func(p *partition) cluster.Maybe[int64] { return p.Start }))
	if t.Config.Value.Tiered {
		columns = append(columns, offsetColumn("Local start", format.UnknownText, func(p *partition) cluster.Maybe[int64] { return p.LocalStart }))
	}
	return table.Spec[partition]{
		ID:   "partitions",
		Noun: "partition",
		Columns: append(columns,
			offsetColumn("End", format.UnknownText, func(p *partition) cluster.Maybe[int64] { return p.End }),
			figureColumn("Size", logSize, format.Bytes)),
		Order:    func(a, b *partition) int { return cmp.Compare(faults(b), faults(a)) },
		Foldable: func(p *partition) bool { return faults(p) == 0 },
		FoldedAs: "in sync",
	}.Apply(s.URL, t.Partitions)
}

func logSize(p *cluster.Partition) cluster.Figure[int64] {
	bytes := cluster.Maybe[int64]{Value: p.Size.Value.Bytes, Known: p.Size.Known}
	return format.Observed(bytes, "the leader's log on disk", "log sizes need Describe on the cluster")
}
