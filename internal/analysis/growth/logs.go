package growth

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Logs holds the history of each topic by name.
type Logs map[string]*Log

// Observe takes in a snapshot and returns what changed. Afterwards l has a log
// for exactly the snapshot's topics.
func (l Logs) Observe(snap *cluster.Snapshot, tick timeseries.Tick) []insight.Event {
	var layout, leaders, jumps []insight.Event
	tell := func(to *[]insight.Event, kind insight.EventKind, topic, what string) {
		*to = append(*to, timeseries.Instant(tick.Now, insight.Event{Kind: kind, Topic: topic, Summary: what}))
	}

	firstLook := len(l) == 0
	for i := range snap.Topics {
		topic := &snap.Topics[i]
		if change := l.adopt(topic, tick); change != "" && !firstLook {
			tell(&layout, insight.PartitionChange, topic.Name, "Topic "+topic.Name+" "+change+".")
		}
		log := l[topic.Name]
		if moved := log.observe(topic, tick); moved > 0 {
			tell(&leaders, insight.LeaderMove, topic.Name,
				fmt.Sprintf("The leader of %s of %s moved.", human.Count(moved, "partition"), topic.Name))
		}
		if from, to, jumped := log.Traffic.observe(log.TotalRate(), tick); jumped && !topic.Internal {
			tell(&jumps, insight.TrafficJump, topic.Name, fmt.Sprintf(
				"Traffic on %s went from %s to %s records a second.", topic.Name, human.Number(from), human.Number(to)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if snap.Topic(name) == nil {
			delete(l, name)
			tell(&layout, insight.PartitionChange, name, "Topic "+name+" was deleted, or is no longer visible.")
		}
	}

	if n := len(leaders); n > timeseries.MaxEventsPerKind {
		leaders = nil
		tell(&leaders, insight.LeaderMove, "", "Partition leaders moved in "+human.Count(n, "topic")+".")
	}
	return slices.Concat(layout, leaders, jumps)
}

// adopt makes sure that the topic has a log of its own, and says how its layout
// has changed.
func (l Logs) adopt(topic *cluster.Topic, tick timeseries.Tick) (change string) {
	log, partitions := l[topic.Name], human.Count(len(topic.Partitions), "partition")
	switch {
	case log == nil:
		l[topic.Name] = newLog(topic, tick.Now)
		return "was created with " + partitions
	case log.replacedBy(topic):
		l[topic.Name] = newLog(topic, tick.Now)
		return "was deleted and created again with " + partitions
	case len(topic.Partitions) > len(log.Partitions):
		return fmt.Sprintf("grew from %d to %s", len(log.Partitions), partitions)
	}
	return ""
}
