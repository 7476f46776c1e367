package headers

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// topic is the sampler's state for one topic. It is replaced if the topic is recreated
// or truncated.
type topic struct {
	name, id   string
	partitions []newOffsets // by id
	probes     map[position]*probe
	batchSizes batchSizes
	tiered     bool // some of it may be in remote storage

	latest []cluster.Partition // from the latest snapshot
	// The latest cycles in which it was listed, any partition changed, and a start offset did.
	createdIn, seenIn, changedIn, trimmedIn int

	denied  bool
	retryAt int // the cycle in which a denied topic is tried again
	// followerRetryAt is the cycle in which followers are asked again, after one refused.
	followerRetryAt int
	nextTrial       int // the earliest cycle for the next compression trial

	lastSample int          // the cycle in which it was last chosen for sampling
	nextSample int          // the earliest cycle for the next sample
	sampled    bool         // a sample read has succeeded
	batches    int          // seen so far
	retries    []sampleRead // reads to repeat before any new one
	// backlog is where a lagging group reads data from before sampling began.
	backlog        cluster.Maybe[position]
	backlogSampled bool
}

type position struct {
	partition int32
	offset    int64
}

// newOffsets is a partition's most recent growth that has not been sampled. Both ends
// were high watermarks, and so are batch boundaries.
type newOffsets struct {
	known    bool
	from, to int64
	first    int64 // the first high watermark seen
	// local is the first offset that is known to be on the leader's disk. Nothing before it is
	// read, because the broker would download an index and a segment from remote storage.
	local    int64
	perBatch int64 // offsets per batch in the latest sample; zero before the first
}

func (s newOffsets) growth() int64 { return s.to - s.from }

// batches estimates the number of new batches. Until the partition has been sampled,
// it assumes one batch per offset.
func (s newOffsets) batches() float64 { return float64(s.growth()) / float64(max(s.perBatch, 1)) }

// observeTopics records each partition's growth, and drops deleted topics.
func (s *Sampler) observeTopics(snap *cluster.Snapshot) {
	for i := range snap.Topics {
		now := &snap.Topics[i]
		t := s.topics[now.Name]
		switch {
		case now.Internal, t == nil && attribution.MatchesAny(s.config.Exclude, now.Name):
			continue
		case t != nil && t.id == now.ID && cluster.Same(t.latest, now.Partitions) && !now.Config.Value.Tiered:
			t.seenIn = s.cycle
			t.dropRemoteReads()
			continue
		case t == nil || !t.isSameLog(now):
			if t != nil {
				s.topicTrimmedIn = s.cycle
			}
			t = &topic{name: now.Name, id: now.ID, probes: map[position]*probe{}, createdIn: s.cycle}
			s.topics[now.Name] = t
		}
		if len(now.Partitions) > len(t.latest) {
			s.topicAddedIn = s.cycle
		}
		t.observe(now, s.cycle)
		s.topicTrimmedIn = max(s.topicTrimmedIn, t.trimmedIn)
	}
	for name, t := range s.topics {
		if t.seenIn != s.cycle {
			delete(s.topics, name)
			s.topicTrimmedIn = s.cycle
		}
	}
}

// isSameLog reports false if the topic has been recreated or truncated.
func (t *topic) isSameLog(now *cluster.Topic) bool {
	if t.id != now.ID || len(t.partitions) > len(now.Partitions) {
		return false
	}
	for i, s := range t.partitions {
		if end, ok := now.Partitions[i].End.Get(); ok && end < s.to {
			return false
		}
	}
	return true
}

func (t *topic) observe(now *cluster.Topic, cycle int) {
	for i := range t.latest {
		if t.latest[i].Start != now.Partitions[i].Start {
			t.trimmedIn = cycle
		}
	}
	t.latest, t.seenIn, t.changedIn = now.Partitions, cycle, cycle
	t.partitions = append(t.partitions, make([]newOffsets, len(now.Partitions)-len(t.partitions))...)
	for i := range now.Partitions {
		p, s := &now.Partitions[i], &t.partitions[i]
		end, ok := p.End.Get()
		if !ok {
			continue
		}
		if !s.known {
			*s = newOffsets{known: true, from: end, to: end, first: end}
		}
		s.local = now.LocalStart(p).Value
		if now.Config.Value.Tiered && !p.LocalStart.Known {
			s.local = s.to // only what is new since the previous cycle
		}
		if end > s.to {
			s.from, s.to = s.to, end
		}
		s.from = min(max(s.from, s.local), s.to)
		t.tiered = t.tiered || s.local > p.Start.Value
	}
	t.dropRemoteReads()
}

func (t *topic) dropRemoteReads() {
	t.retries = slices.DeleteFunc(t.retries, func(s sampleRead) bool { return !t.isLocal(position{s.Partition, s.Offset}) })
	t.backlog.Known = t.backlog.Known && t.isLocal(t.backlog.Value)
}

// noteBacklog takes a commit that has moved. It records where that reads records from before sampling began.
func (t *topic) noteBacklog(c *cluster.Commit) {
	at := position{c.Partition, c.Offset}
	if !t.backlogSampled && c.Offset < t.partitions[c.Partition].first-tailOffsets && c.Offset >= t.latest[c.Partition].Start.Value && t.isLocal(at) {
		t.backlog = cluster.Some(at)
	}
}

func (t *topic) isLocal(at position) bool { return at.offset >= t.partitions[at.partition].local }

func (t *topic) growth() (offsets int64) {
	for _, s := range t.partitions {
		offsets += s.growth()
	}
	return offsets
}

func (t *topic) partition(id int32) cluster.TopicPartition {
	return cluster.TopicPartition{Topic: t.name, Partition: id}
}

// batchSizes estimates the size of a topic's batches. It is used only to size reads,
// and is zero until a batch has been seen.
type batchSizes struct {
	largest, perBatch, perOffset int64 // bytes
}

func (s *batchSizes) update(batches []cluster.Batch) {
	var largest, bytes, count, offsets int64
	for _, b := range batches {
		if !b.Control {
			largest = max(largest, int64(b.Bytes))
			bytes, count, offsets = bytes+int64(b.Bytes), count+1, offsets+int64(b.Offsets)
		}
	}
	if count > 0 {
		*s = batchSizes{largest: max(largest, s.largest*3/4), perBatch: bytes / count, perOffset: bytes/offsets + 1}
	}
}
