package headers

import (
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// topic is what is remembered of one incarnation of a topic.
type topic struct {
	name, id string
	spans    []span // by partition
	probes   map[position]*probe
	shape    shape

	denied  bool
	retryAt int // the cycle in which a denied topic is tried again
	// followersAt is the cycle in which followers are asked again, after one refused.
	followersAt int
	nextTrial   int // the earliest cycle for another

	lastTurn int       // a cycle
	nextTurn int       // the earliest cycle for another
	sampled  bool      // a turn has been answered
	batches  int       // seen so far
	owed     []stretch // reads to repeat before any new one
	// backlog is where a lagging group reads data from before sampling began.
	backlog        cluster.Maybe[position]
	backlogSampled bool
}

type position struct {
	partition int32
	offset    int64
}

// A span is a partition's latest growth that has not had a turn. Both ends were
// high watermarks, and so are batch boundaries.
type span struct {
	known    bool
	from, to int64
	first    int64 // the first high watermark seen
	perBatch int64 // offsets, in its latest run; zero before one
}

func (s span) growth() int64 { return s.to - s.from }

// batches estimates those in the growth, generously until the partition is sampled.
func (s span) batches() float64 { return float64(s.growth()) / float64(max(s.perBatch, 1)) }

// observeTopics notes each partition's growth, and forgets what is gone.
func (s *Sampler) observeTopics(snap *cluster.Snapshot) {
	topics := make(map[string]*topic, len(snap.Topics))
	for i := range snap.Topics {
		now := &snap.Topics[i]
		if now.Internal || attribution.MatchesAny(s.config.Exclude, now.Name) {
			continue
		}
		t := s.topics[now.Name]
		if t == nil || !t.continuedBy(now) {
			t = &topic{name: now.Name, id: now.ID, probes: map[position]*probe{}}
		}
		t.observe(now)
		topics[now.Name] = t
	}
	s.topics = topics
}

// continuedBy is false once the topic has been recreated or truncated.
func (t *topic) continuedBy(now *cluster.Topic) bool {
	if t.id != now.ID || len(t.spans) > len(now.Partitions) {
		return false
	}
	for i, s := range t.spans {
		if end, ok := now.Partitions[i].End.Get(); ok && end < s.to {
			return false
		}
	}
	return true
}

func (t *topic) observe(now *cluster.Topic) {
	t.spans = append(t.spans, make([]span, len(now.Partitions)-len(t.spans))...)
	for i := range now.Partitions {
		p, s := &now.Partitions[i], &t.spans[i]
		end, ok := p.End.Get()
		switch {
		case !ok:
			continue
		case !s.known:
			*s = span{known: true, from: end, to: end, first: end}
		case end > s.to:
			s.from, s.to = s.to, end
		}
		s.from = min(max(s.from, p.Start.Value), s.to)
	}
}

func (t *topic) growth() (offsets int64) {
	for _, s := range t.spans {
		offsets += s.growth()
	}
	return offsets
}

func (t *topic) partition(id int32) cluster.TopicPartition {
	return cluster.TopicPartition{Topic: t.name, Partition: id}
}

// shape is roughly how big a topic's batches are. It sizes reads and is never
// reported. It is all zero until a batch has been seen.
type shape struct {
	largest, perBatch, perOffset int64 // bytes
}

func (s *shape) learn(batches []cluster.Batch) {
	var largest, bytes, count, offsets int64
	for _, b := range batches {
		if !b.Control {
			largest = max(largest, int64(b.Bytes))
			bytes, count, offsets = bytes+int64(b.Bytes), count+1, offsets+int64(b.Offsets)
		}
	}
	if count > 0 {
		*s = shape{largest: max(largest, s.largest*3/4), perBatch: bytes / count, perOffset: bytes/offsets + 1}
	}
}
