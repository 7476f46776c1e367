package analysis_test

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// simExporter holds a client's metrics for each partition. As in Java, only a poll updates them.
type simExporter struct {
	reportsPositions, unreachable bool
	positions                     map[cluster.TopicPartition]cluster.Position
}

func (c *simClient) configureExporter(flags []string) {
	if slices.Contains(flags, "positions") {
		c.metrics, c.reportsPositions = true, true
	}
	c.unreachable = slices.Contains(flags, "unreachable") || c.unreachable && !slices.Contains(flags, "reachable")
}

func (c *simClient) recordPositions(s *sim) {
	if !c.reportsPositions {
		return
	}
	before := c.positions
	c.positions = map[cluster.TopicPartition]cluster.Position{}
	for _, tp := range c.assigned {
		log := s.partition(tp)
		offset := max(c.done[tp], c.processing[tp], log.start)
		c.positions[tp] = cluster.Position{
			TopicPartition: cluster.TopicPartition{Topic: strings.ReplaceAll(tp.Topic, ".", "_"), Partition: tp.Partition},
			Lead:           cluster.Some(offset - log.start), Lag: cluster.Some(log.readable() - offset),
		}
		if c.paused[tp] {
			c.positions[tp] = before[tp]
		}
	}
}

func (c *simClient) withPositions(client cluster.Client) cluster.Client {
	for _, tp := range slices.SortedFunc(maps.Keys(c.positions), cluster.TopicPartition.Compare) {
		client.Positions = append(client.Positions, c.positions[tp])
	}
	if c.selfAssigned {
		client.LastHeartbeat = cluster.Maybe[time.Duration]{}
	}
	return client
}

// listed is false for a group that Kafka has never heard of, as its clients neither join nor commit.
func (g *simGroup) listed() bool {
	for _, c := range g.clients {
		if !c.selfAssigned || !c.neverCommits {
			return true
		}
	}
	return len(g.clients) == 0 || len(g.commits) > 0
}
