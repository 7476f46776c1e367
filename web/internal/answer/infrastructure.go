package answer

import (
	"fmt"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/unlock"
	"github.com/rackpulse/rackpulse/web/internal/spell"
	"github.com/rackpulse/rackpulse/web/internal/tone"
)

// Coordinators says whether the groups in trouble share a coordinator.
func Coordinators(c *insight.Cluster) Answer {
	var troubled, hosts, coordinating int
	var host *insight.Broker
	for i := range c.Brokers {
		b := &c.Brokers[i]
		if b.Groups > 0 {
			coordinating++
		}
		if b.GroupsInTrouble > 0 {
			troubled, hosts, host = troubled+b.GroupsInTrouble, hosts+1, b
		}
	}
	var unplaced int
	for i := range c.Groups {
		if !c.Groups[i].Coordinator.Known {
			unplaced++
		}
	}
	load := fmt.Sprintf("%s over %s.", human.Count(len(c.Groups)-unplaced, "group"), human.Count(coordinating, "coordinator"))
	switch {
	case hosts > 1:
		return Answer{tone.Plain, "The groups in trouble do not share a coordinator", fmt.Sprintf("%s are spread over %d brokers, so no one coordinator explains them all.", human.Count(troubled, "group"), hosts)}
	case troubled > 1 && coordinating > 1:
		return Answer{tone.Warning, fmt.Sprintf("All %s groups in trouble share broker %d", spell.Int(troubled), host.ID), fmt.Sprintf("It coordinates %s in all. The larger the share of them in trouble, the likelier it is the cause.", human.Count(host.Groups, "group"))}
	case troubled > 0:
		return Answer{tone.Plain, "Nothing points at a coordinator", fmt.Sprintf("%s in trouble, on broker %d. %s", human.Count(troubled, "group"), host.ID, load)}
	case unplaced > 0:
		return Answer{tone.Unknown, spell.Part(unplaced, len(c.Groups), "group", "has", "have") + " no known coordinator", load}
	}
	return Answer{tone.Good, "No coordinator has a group in trouble", load}
}

// Brokers says whether the brokers are up, and in which zones.
func Brokers(c *insight.Cluster) Answer {
	var down, lagging, rackless int
	for i := range c.Brokers {
		b := &c.Brokers[i]
		if b.Down() {
			down++
		}
		if b.OutOfSync > 0 {
			lagging++
		}
		if b.Rack == "" {
			rackless++
		}
	}
	total := len(c.Brokers)
	var detail string
	if rackless > 0 {
		detail = spell.Part(rackless, total, "broker", "has", "have") + " no zone. Set broker.rack, or cross-zone traffic cannot be told from local."
	}
	switch {
	case down > 0:
		return Answer{tone.Critical, spell.Part(down, total, "broker", "is", "are") + " down", detail}
	case lagging > 0:
		return Answer{tone.Warning, spell.Part(lagging, total, "broker", "has", "have") + " replicas out of sync", detail}
	}
	text := human.Count(total, "broker") + spell.Verb(total, " is", " are") + " up"
	if len(c.Zones) > 0 {
		text += " in " + human.Count(len(c.Zones), "zone")
	}
	return Answer{tone.Good, text, detail}
}

// Topics says whether every partition is led and replicated.
func Topics(c *insight.Cluster) Answer {
	var partitions int
	count := map[tone.Tone]int{}
	for i := range c.Topics {
		t := &c.Topics[i]
		partitions += len(t.Partitions)
		count[tone.OfTopic(t)]++
	}
	total, offline, thin, unknown := len(c.Topics), count[tone.Critical], count[tone.Warning], count[tone.Unknown]
	detail := fmt.Sprintf("%s in %s.", human.Count(partitions, "partition"), human.Count(total, "topic"))
	switch {
	case total == 0:
		return Answer{tone.Unknown, "No topics to be seen", "The cluster has none, or these credentials may not describe them."}
	case offline > 0:
		return Answer{tone.Critical, spell.Part(offline, total, "topic", "has", "have") + " partitions offline", detail}
	case thin > 0:
		return Answer{tone.Warning, spell.Part(thin, total, "topic", "is", "are") + " under-replicated", detail}
	case unknown > 0:
		return Answer{tone.Unknown, spell.Part(unknown, total, "topic", "has", "have") + " no known partitions", detail}
	}
	return Answer{tone.Good, "Every partition has a leader, and its replicas in sync", detail}
}

// Sources says how many sources of facts are working.
func Sources(c *insight.Cluster, members unlock.Share) Answer {
	count := map[cluster.SourceState]int{}
	for _, s := range c.Sources {
		count[s.State]++
	}
	a := Answer{
		Tone:   tone.Good,
		Text:   "Every source is read in full",
		Detail: members.Sentence() + ". Each source fails alone: only the figures that need it turn unknown.",
	}
	if short := len(c.Sources) - count[cluster.SourceOK]; short > 0 {
		a.Text = spell.Part(short, len(c.Sources), "source", "has", "have") + " more to give"
	}
	switch {
	case count[cluster.SourceFailed] > 0:
		a.Tone, a.Text = tone.Warning, spell.Part(count[cluster.SourceFailed], len(c.Sources), "source", "is", "are")+" failing"
	case count[cluster.SourceOK] < len(c.Sources):
		a.Tone = tone.Notice
	case len(c.Sources) == 0:
		a.Tone, a.Text = tone.Unknown, "No source has reported"
	case members.Missing() > 0:
		a.Tone, a.Text = tone.Notice, "Every source works, but not every member is measured"
	}
	return a
}
