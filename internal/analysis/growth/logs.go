package growth

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Logs holds the history of each topic by name.
type Logs map[string]*Log

// Observe records a snapshot and returns what changed. Afterwards l has a log
// for exactly the snapshot's topics.
func (l Logs) Observe(snap *cluster.Snapshot, tick timeseries.Tick) []insight.Event {
	var changes, leaders, jumps []insight.Event
	addEvent := func(to *[]insight.Event, kind insight.EventKind, topic, summary string) {
		*to = append(*to, timeseries.Instant(tick.Now, insight.Event{Kind: kind, Topic: topic, Summary: summary}))
	}

	firstSnapshot := len(l) == 0
	for i := range snap.Topics {
		topic := &snap.Topics[i]
		log, change := l.ensureLog(topic, tick)
		if change != "" && !firstSnapshot {
			addEvent(&changes, insight.PartitionChange, topic.Name, "Topic "+topic.Name+" "+change+".")
		}
		moved := log.observe(topic, tick)
		if moved > 0 {
			addEvent(&leaders, insight.LeaderMove, topic.Name,
				fmt.Sprintf("The leader of %s of %s moved.", human.Count(moved, "partition"), topic.Name))
		}
		from, to, jumped := log.Traffic.observe(log.TotalRate(), tick)
		if jumped && !topic.Internal {
			addEvent(&jumps, insight.TrafficJump, topic.Name, fmt.Sprintf(
				"Traffic on %s went from %s to %s records a second.", topic.Name, human.Number(from), human.Number(to)))
		}
	}
	if len(l) > len(snap.Topics) {
		for _, name := range slices.Sorted(maps.Keys(l)) {
			if snap.Topic(name) == nil {
				delete(l, name)
				addEvent(&changes, insight.PartitionChange, name, "Topic "+name+" was deleted, or is no longer visible.")
			}
		}
	}

	if n := len(leaders); n > timeseries.MaxEventsPerKind {
		leaders = nil
		addEvent(&leaders, insight.LeaderMove, "", "Partition leaders moved in "+human.Count(n, "topic")+".")
	}
	return slices.Concat(changes, leaders, jumps)
}

// ensureLog returns the topic's log, which it starts for a new or recreated topic. change is a
// phrase that says how the topic changed, or the empty string.
func (l Logs) ensureLog(topic *cluster.Topic, tick timeseries.Tick) (log *Log, change string) {
	partitions := func() string { return human.Count(len(topic.Partitions), "partition") }
	switch log = l[topic.Name]; {
	case log == nil:
		change = "was created with " + partitions()
	case log.replacedBy(topic):
		change = "was deleted and created again with " + partitions()
	case len(topic.Partitions) > len(log.Partitions):
		return log, fmt.Sprintf("grew from %d to %s", len(log.Partitions), partitions())
	default:
		return log, ""
	}
	log = &Log{ID: topic.ID, Born: tick.Now}
	l[topic.Name] = log
	return log, change
}

const (
	jumpFactor = 3
	minJump    = 10 // records a second
	// jumpCooldown is the least time between reports, as a bursty topic jumps all the time.
	jumpCooldown = 30 * time.Minute
)

// jumpDetector notices when a topic's record rate leaves its usual level.
type jumpDetector struct {
	Usual    float64       // a moving average of the rate
	Watched  time.Duration // how long the rate has been observed
	JumpedAt time.Time
}

func (d *jumpDetector) observe(rate cluster.Figure[float64], tick timeseries.Tick) (from, to float64, jumped bool) {
	if rate.Evidence != cluster.Measured {
		return 0, 0, false
	}
	from, to = d.Usual, rate.Value
	d.Watched += tick.Observed()
	if d.Watched <= tick.RateWindow() { // so far the rate is itself the mean of the whole history
		d.Usual = to
		return 0, 0, false
	}
	d.Usual = to + (from-to)*timeseries.Decay(tick.Observed(), 10*tick.RateWindow())

	low, high := min(from, to), max(from, to)
	if high < jumpFactor*low || high-low < minJump || tick.Now.Sub(d.JumpedAt) < jumpCooldown {
		return 0, 0, false
	}
	d.JumpedAt = tick.Now
	return from, to, true
}
