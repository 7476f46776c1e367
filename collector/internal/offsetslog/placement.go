package offsetslog

import (
	"maps"
	"math"
	"unicode/utf16"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// placement knows which partition holds each group's records. It follows Kafka's rule
// until a record contradicts it, as Redpanda's do, and then goes by the records alone.
type placement struct {
	partitions int
	seen       map[string]int32 // nil while Kafka's rule holds
}

// of takes a group with its [partitionOf]. It returns false if its partition is not known yet.
func (p *placement) of(group string, byRule int32) (partition int32, known bool) {
	if p.seen == nil {
		return byRule, true
	}
	partition, known = p.seen[group]
	return partition, known
}

// observe notes that a record of the group was found in that partition.
func (p *placement) observe(group string, partition int32) {
	if expected, known := p.of(group, int32(partitionOf(group, p.partitions))); known && expected == partition {
		return
	}
	if p.seen == nil {
		p.seen = map[string]int32{}
	}
	p.seen[group] = partition
}

// forgetDeleted drops the groups that no longer exist.
func (p *placement) forgetDeleted(snap *cluster.Snapshot) {
	maps.DeleteFunc(p.seen, func(group string, _ int32) bool { return snap.GroupsComplete && snap.Group(group) == nil })
}

// partitionOf returns the partition that holds a group's records. Kafka takes
// Java's hash of the name, which runs over UTF-16.
func partitionOf(group string, partitions int) int {
	var hash int32
	for _, letter := range group {
		if utf16.RuneLen(letter) == 2 {
			high, low := utf16.EncodeRune(letter)
			hash, letter = 31*hash+high, low
		}
		hash = 31*hash + letter
	}
	if hash == math.MinInt32 {
		return 0
	}
	return int(max(hash, -hash)) % partitions
}
