package summary

import (
	"fmt"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/platform"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Coordinators says whether the groups in trouble share a coordinator.
func Coordinators(c *insight.Cluster) Answer {
	var troubled, withTrouble, coordinators int
	var coordinator *insight.Broker
	for i := range c.Brokers {
		b := &c.Brokers[i]
		if b.Groups > 0 {
			coordinators++
		}
		if b.GroupsInTrouble > 0 {
			troubled, withTrouble, coordinator = troubled+b.GroupsInTrouble, withTrouble+1, b
		}
	}
	var groups, noCoordinator int
	for i := range c.Groups {
		if c.Groups[i].Type == cluster.NoGroup {
			continue
		}
		groups++
		if !c.Groups[i].Coordinator.Known {
			noCoordinator++
		}
	}
	load := fmt.Sprintf("%s over %s.", human.Count(groups-noCoordinator, "group"), human.Count(coordinators, "coordinator"))
	switch {
	case withTrouble > 1:
		return Answer{format.Plain, "The groups in trouble do not share a coordinator", fmt.Sprintf("%s are spread over %d brokers, so no one coordinator explains them all.", human.Count(troubled, "group"), withTrouble)}
	case troubled > 1 && coordinators > 1:
		return Answer{format.Warning, fmt.Sprintf("All %s groups in trouble share broker %d", format.Int(troubled), coordinator.ID), fmt.Sprintf("That broker coordinates %s in all. The more of them are in trouble, the more likely it is the cause.", human.Count(coordinator.Groups, "group"))}
	case troubled > 0:
		return Answer{format.Plain, "No coordinator appears to be at fault", fmt.Sprintf("%s in trouble, on broker %d. %s", human.Count(troubled, "group"), coordinator.ID, load)}
	case noCoordinator > 0:
		return Answer{format.Unknown, format.Part(noCoordinator, groups, "group", "has", "have") + " no known coordinator", load}
	}
	return Answer{format.Good, "No coordinator has a group in trouble", load}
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
		detail = format.Part(rackless, total, "broker", "has", "have") + " no zone, so Rackpulse cannot tell which traffic crosses zones. " +
			platform.Of(c.Platform.Value).RackStep()
	}
	switch {
	case down > 0:
		return Answer{format.Critical, format.Part(down, total, "broker", "is", "are") + " down", detail}
	case lagging > 0:
		return Answer{format.Warning, format.Part(lagging, total, "broker", "has", "have") + " replicas out of sync", detail}
	}
	text := human.Count(total, "broker") + format.Verb(total, " is", " are") + " up"
	if len(c.Zones) > 0 {
		text += " in " + human.Count(len(c.Zones), "zone")
	}
	return Answer{format.Good, text, detail}
}

// Topics says whether every partition has a leader and all its replicas in sync.
func Topics(c *insight.Cluster) Answer {
	var partitions, offline, refusing int
	count := map[format.Status]int{}
	for i := range c.Topics {
		t := &c.Topics[i]
		partitions += len(t.Partitions)
		count[format.TopicStatus(t)]++
		offline, refusing = offline+min(t.Offline, 1), refusing+min(t.UnderMinInSync(), 1)
	}
	total, underReplicated, unknown := len(c.Topics), count[format.Warning], count[format.Unknown]
	detail := fmt.Sprintf("%s in %s.", human.Count(partitions, "partition"), human.Count(total, "topic"))
	if refusing > 0 {
		detail += " Partitions of " + human.Count(refusing, "topic") + " have fewer replicas in sync than min.insync.replicas. The Placement page lists them."
	}
	switch {
	case total == 0:
		return Answer{format.Unknown, "No topics found", "The cluster has no topics, or Rackpulse is not allowed to describe them."}
	case offline > 0:
		return Answer{format.Critical, format.Part(offline, total, "topic", "has", "have") + " partitions offline", detail}
	case refusing > 0:
		return Answer{format.Critical, format.Part(refusing, total, "topic", "refuses", "refuse") + " writes with acks=all", detail}
	case underReplicated > 0:
		return Answer{format.Warning, format.Part(underReplicated, total, "topic", "is", "are") + " under-replicated", detail}
	case unknown > 0:
		return Answer{format.Unknown, format.Part(unknown, total, "topic", "has", "have") + " no known partitions", detail}
	}
	return Answer{format.Good, "Every partition has a leader, and all replicas are in sync", detail}
}

// Topic says whether a topic's partitions have leaders and all their replicas in sync.
func Topic(t *insight.Topic) Answer {
	a := Answer{Status: format.TopicStatus(t), Text: format.Name(t.Name)}
	switch total := len(t.Partitions); {
	case total == 0:
		a.Detail = "Its partitions are not known."
	case t.Offline > 0:
		a.Detail = format.Part(t.Offline, total, "partition", "has", "have") + " no leader, and cannot be read or written."
		if refusing := t.UnderMinInSync(); refusing > 0 {
			a.Detail += " " + format.Int(refusing) + " more" + format.Verb(refusing, " refuses", " refuse") + " writes with acks=all."
		}
	case t.UnderMinInSync() > 0:
		a.Detail = format.Part(t.UnderMinInSync(), total, "partition", "refuses", "refuse") + " writes with acks=all, with fewer replicas in sync than min.insync.replicas."
	case t.UnderReplicated > 0:
		a.Detail = format.Part(t.UnderReplicated, total, "partition", "has", "have") + " a replica out of sync."
	default:
		a.Detail = fmt.Sprintf("%s with every replica in sync, read by %s.", human.Count(total, "partition"), human.Count(len(t.Groups), "group"))
	}
	return a
}
