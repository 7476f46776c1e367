package synthetic

import "cmp"

// Shape varies a cluster. The zero value is the usual one: three brokers, and for each
// group one member and one topic of 20 partitions. Every second topic grows.
type Shape struct {
	Brokers    int
	Topics     int
	Partitions int // of each topic
	Reads      int // how many topics each group reads; two by default
	Members    int // of each group
	BusyEvery  int // one topic in this many grows
	AtRest     bool
	// Abandoned is how many more groups there are, with no member and old commits on one topic.
	Abandoned int
}

// PartitionsPerTopic is the usual number.
const PartitionsPerTopic = 20

func (c Cluster) brokers() int32    { return int32(cmp.Or(c.Brokers, Zones)) }
func (c Cluster) partitions() int32 { return int32(cmp.Or(c.Partitions, PartitionsPerTopic)) }
func (c Cluster) topics() int       { return cmp.Or(c.Topics, c.Groups) }
func (c Cluster) reads() int        { return cmp.Or(c.Reads, 2) }
func (c Cluster) members() int      { return cmp.Or(c.Members, 1) }
func (c Cluster) busyEvery() int    { return cmp.Or(c.BusyEvery, 2) }

// Busy reports whether a topic grows.
func (c Cluster) Busy(topic int) bool { return !c.AtRest && topic%c.busyEvery() == 0 }

// Moves reports whether a group commits new offsets.
func (c Cluster) Moves(group int) bool {
	return c.Busy(group) && !stalled(group) && !c.abandoned(group)
}

// AllGroups counts the abandoned groups too, whose numbers follow the others'.
func (c Cluster) AllGroups() int { return c.Groups + c.Abandoned }

func (c Cluster) commitsPerGroup() int { return c.reads() * int(c.partitions()) }

func (c Cluster) abandoned(group int) bool { return group >= c.Groups }

// topicsOf returns topics that are all busy, or all at rest.
func (c Cluster) topicsOf(group int) []int {
	if c.abandoned(group) {
		return []int{group % c.topics()}
	}
	topics := make([]int, c.reads())
	for i := range topics {
		topics[i] = (group + i*c.busyEvery()) % c.topics()
	}
	return topics
}

func (c Cluster) leaderOf(topic int, partition int32) int32 {
	return (int32(topic) + partition) % c.brokers()
}

// replicasOf returns three brokers in a row, one of which is the leader.
func (c Cluster) replicasOf(topic int, partition int32) []int32 {
	leader := c.leaderOf(topic, partition)
	first := min(leader-leader%Zones, c.brokers()-Zones)
	return []int32{first, first + 1, first + 2}
}
