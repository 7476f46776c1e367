// Package synthetic is a fake Kafka cluster that stores no data: every offset is a
// function of the time. It can therefore be far larger than the lab's real cluster,
// and can be queried for past times. It implements only the requests that Rackpulse
// sends, and is no evidence of how Kafka behaves.
package synthetic

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Every cluster has these.
const (
	Zones = 3
	Teams = 10
)

const (
	// offsetsPerStep is how much a busy partition grows in a step, on average.
	offsetsPerStep = 1000
	batchRecords   = 10
	recordBytes    = 100
	// One group in every stalledEvery never commits a new offset.
	stalledEvery = 100
)

// Cluster describes a cluster. Serve runs it.
type Cluster struct {
	Groups int // that have members
	Shape
	// Offsets move once a Step, from Origin on.
	Origin time.Time
	Step   time.Duration
}

// GroupName returns the name of a group. Its last digit is its team's number.
func GroupName(group int) string { return fmt.Sprintf("service-%05d", group) }

// TopicName returns the name of a topic. Its last digit is its team's number.
func TopicName(topic int) string { return fmt.Sprintf("company.orders.%05d", topic) }

// Number returns the number in the name of a group or topic.
func Number(name string) (n int, ok bool) {
	n, err := strconv.Atoi(name[strings.LastIndexAny(name, "-.")+1:])
	return n, err == nil
}

// Zone returns the rack of the broker with that id.
func Zone(id int) string { return fmt.Sprintf("az-%d", id%Zones) }

// Subnet returns the addresses of a zone's clients.
func Subnet(zone int) string { return fmt.Sprintf("10.%d.0.0/16", zone) }

func stalled(group int) bool { return group%stalledEvery == 0 }

func (c Cluster) stepAt(t time.Time) int64 { return int64(t.Sub(c.Origin) / c.Step) }

func (c Cluster) timeOf(step int64) time.Time { return c.Origin.Add(time.Duration(step) * c.Step) }

// End returns a partition's end offset.
func (c Cluster) End(topic int, partition int32, at time.Time) int64 {
	if !c.Busy(topic) {
		return offsetsPerStep
	}
	step := c.stepAt(at)
	return step*offsetsPerStep + offsetsPerStep/2 + noise(offsetsPerStep/2, int64(topic), int64(partition), step)
}

// Commit returns a group's commit. A busy group's lag is random, and below 1,000.
func (c Cluster) Commit(group, topic int, partition int32, at time.Time) int64 {
	if !c.Moves(group) {
		return c.End(topic, partition, c.Origin)
	}
	step := c.stepAt(at)
	return step*offsetsPerStep + noise(offsetsPerStep/2, int64(group), int64(topic), int64(partition), step)
}

// Batch is a batch of a topic's log.
type Batch struct {
	BaseOffset     int64
	Records, Bytes int32
	Written        time.Time
}

// BatchAt returns the batch that holds an offset.
func (c Cluster) BatchAt(topic int, offset int64) Batch {
	base := offset - offset%batchRecords
	const usual = batchRecords * recordBytes
	return Batch{base, batchRecords, int32(usual/2 + noise(usual, int64(topic), base)), c.timeOf(base / offsetsPerStep)}
}

// topicID is never zero, which would mean none.
func topicID(topic int) (id [16]byte) {
	id[0] = 1
	binary.BigEndian.PutUint64(id[8:], uint64(topic))
	return id
}

func topicWithID(id [16]byte) int { return int(binary.BigEndian.Uint64(id[8:])) }

type member struct {
	id, clientID, host string
	zone               int
	rack               *string // every second busy group has none
}

func memberOf(group, nth int) member {
	m := member{clientID: fmt.Sprint("consumer-", GroupName(group), "-", nth+1), zone: (group + nth) % Zones}
	m.id = m.clientID + "-7f3c2a9e-51b4-4d08-9a6e-0c2d8b1f4e75"
	m.host = fmt.Sprintf("/10.%d.%d.%d", m.zone, (group/250+nth)%250, 1+group%250)
	if group%4 != 0 {
		m.rack = new(Zone(m.zone))
	}
	return m
}

// noise returns a number below limit that depends only on the seeds.
func noise(limit int64, seeds ...int64) int64 {
	var h uint64
	for _, seed := range seeds {
		h = (h + uint64(seed) + 1) * 0x9e3779b97f4a7c15
		h ^= h >> 29
	}
	return int64(h % uint64(limit))
}
