package view

import (
	"cmp"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
)

// MaxPastMembers is how many past members a group's page reads.
const MaxPastMembers = 1000

// Group is the data of a group's page.
type Group struct {
	*insight.Group
	PastMembers []history.Membership // the latest of the PastTotal that the range has
	PastTotal   int
	History     History
	Events      *table.List[insight.Event]
	Findings    []insight.Finding // the latest that have ended
}

// lagNotes describes the hotspot, the room for more consumers, and transaction markers.
func (g *Group) lagNotes() []string {
	var notes []string
	if h, ok := g.Hotspot.Get(); ok {
		note := fmt.Sprintf("%s holds %s of the backlog", human.Text(h.Partition.Label()), human.Percent(h.PartitionShare))
		if h.Member != "" {
			note += fmt.Sprintf(", and member %s holds %s", human.Text(currentPods(g.Group).of(h.Member)), human.Percent(h.MemberShare))
		}
		notes = append(notes, note+".")
	}
	switch spare, known := g.SpareConsumers.Get(); {
	case g.Kind.Has(cluster.SharedPartitions):
		notes = append(notes, "Its members share partitions, so more consumers than partitions can read.")
	case known && spare == 0:
		notes = append(notes, "Another consumer would get no partition.")
	case known:
		notes = append(notes, fmt.Sprintf("Up to %s would get a partition.", human.Count(spare, "more consumer")))
	}
	if g.Markers > 0 {
		notes = append(notes, fmt.Sprintf("kafka-consumer-groups.sh also counts %s of transaction markers or aborted records.", human.Count(g.Markers, "offset")))
	}
	return notes
}

// pastMembersNote describes the table of past members, and says if some are left out.
func (g *Group) pastMembersNote() string {
	if g.PastTotal > MaxPastMembers {
		return tooManyPastMembers(g.PastTotal)
	}
	return "Members that were in the group during this range, and have left."
}

func tooManyPastMembers(total int) string {
	return fmt.Sprintf("The latest %s of the %s in this range. Choose a shorter range to see the others.", format.Int(MaxPastMembers), format.Int(total))
}

func (g *Group) state() cluster.Figure[cluster.GroupState] {
	return format.Observed(cluster.Maybe[cluster.GroupState]{Value: g.State, Known: g.State != ""},
		"as the coordinator describes it", "the coordinator cannot be reached")
}

func (g *Group) protocol() string {
	name := cmp.Or(string(g.Type), format.UnknownText)
	if g.Type == cluster.ConsumerGroup {
		name += " (KIP-848)"
	}
	if g.Assignor != "" {
		name += ", " + g.Assignor
	}
	return human.Text(name)
}

func (g *Group) commitTiming() string {
	if g.Kind.Has(cluster.Acknowledgements) {
		return "None: members acknowledge records, so the start offset is used as the committed offset"
	}
	if g.Resolution == 0 {
		return "Exact, from the offsets topic"
	}
	return "Accurate to " + human.Duration(g.Resolution) + ", the time between collections"
}
