package sample

import (
	"math"
	"strconv"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/series"
)

// Sampler turns figures into samples, and leaves out the unknown ones. What it
// returns is valid until its next call. The zero value is ready to use.
type Sampler struct {
	samples series.Samples
	key     []byte
}

// Cluster samples the cluster as a whole. Each sum covers the parts that are
// known, and is absent when none is.
func (s *Sampler) Cluster(c *insight.Cluster) *series.Samples {
	var lag, troubled cluster.Maybe[int64]
	for i := range c.Groups {
		g := &c.Groups[i]
		if g.Records.Known() {
			lag = cluster.Some(lag.Value + g.Records.Value)
		}
		troubled.Known = troubled.Known || hasVerdict(g)
		if g.Severity.NeedsAttention() {
			troubled = cluster.Some(troubled.Value + 1)
		}
	}
	var rate cluster.Maybe[float64]
	for i := range c.Topics {
		if t := &c.Topics[i]; !t.Internal && t.RecordsPerSecond.Known() {
			rate = cluster.Some(rate.Value + t.RecordsPerSecond.Value)
		}
	}

	s.reset()
	s.integer(history.ClusterLag, lag.Value, lag.Known)
	s.integer(history.ClusterGroupsInTrouble, troubled.Value, troubled.Known)
	s.scaled(history.ClusterProduceRate, rate.Value, rate.Known)
	return &s.samples
}

// group samples a group with its members.
func (s *Sampler) group(g *insight.Group) *series.Samples {
	s.reset()
	s.integer(history.GroupLag, g.Records.Value, g.Records.Known())
	s.seconds(history.GroupBehind, g.Behind)
	s.float(history.GroupProduceRate, g.ProduceRate)
	s.float(history.GroupConsumeRate, g.ConsumeRate)
	s.reached(history.GroupPollGap, g.Poll.Cycle)
	s.reached(history.GroupHeartbeatAge, g.Heartbeat.Current)
	s.integer(history.GroupMembers, int64(g.MemberCount.Value), g.MemberCount.Known)
	s.integer(history.GroupSeverity, int64(g.Severity), hasVerdict(g))
	s.integer(history.GroupVerdict, history.EncodeVerdict(g.Verdict, g.Severity), hasVerdict(g))
	s.integer(history.GroupLagAtLeast, 1, g.Records.Known() && g.Records.Bound == cluster.AtLeast)
	s.integer(history.GroupBehindAtLeast, 1, g.Behind.Known() && g.Behind.Bound == cluster.AtLeast)

	for i := range g.Members {
		m := &g.Members[i]
		s.key = append(s.key[:0], m.Name...)
		s.reached(history.MemberPollGap, m.Poll.Cycle)
		s.reached(history.MemberHeartbeatAge, m.Heartbeat.Current)
		s.bound(history.MemberPollBound, &m.Poll)
		s.bound(history.MemberHeartbeatBound, &m.Heartbeat)
	}
	return &s.samples
}

func (s *Sampler) partitions(partitions []insight.Partition) *series.Samples {
	s.reset()
	for i := range partitions {
		p := &partitions[i]
		// The partition's Label, built without allocating a string.
		s.key = strconv.AppendInt(append(append(s.key[:0], p.Topic...), '-'), int64(p.Partition), 10)
		s.integer(history.PartitionLag, p.Lag.Value, p.Lag.Known())
		s.integer(history.PartitionCommit, p.Commit.Value, p.Commit.Known)
	}
	return &s.samples
}

// Topic samples a topic.
func (s *Sampler) Topic(t *insight.Topic) *series.Samples {
	s.reset()
	s.float(history.TopicProduceRate, t.RecordsPerSecond)
	s.float(history.TopicByteRate, t.BytesPerSecond)
	s.float(history.TopicRecordsPerBatch, t.Batching.RecordsPerBatch)
	s.float(history.TopicBytesPerBatch, t.Batching.BytesPerBatch)
	s.float(history.TopicBatchRate, t.Batching.BatchesPerSecond)
	s.float(history.TopicSingleRecordShare, t.Batching.SingleRecordShare)
	return &s.samples
}

func hasVerdict(g *insight.Group) bool { return g.Verdict != insight.Unknown && g.Verdict != "" }

func (s *Sampler) reset() {
	s.samples.Reset()
	s.key = s.key[:0]
}

func (s *Sampler) integer(m history.Metric, value int64, known bool) {
	if known {
		s.samples.Add(m, s.key, value)
	}
}

// scaled treats NaN, and any value too large for an int64, as unknown.
func (s *Sampler) scaled(m history.Metric, value float64, known bool) {
	value = math.Round(value * Scale(m))
	s.integer(m, int64(value), known && math.Abs(value) < math.MaxInt64)
}

func (s *Sampler) float(m history.Metric, f cluster.Figure[float64]) {
	s.scaled(m, f.Value, f.Known())
}

func (s *Sampler) seconds(m history.Metric, f cluster.Figure[time.Duration]) {
	s.scaled(m, f.Value.Seconds(), f.Known())
}
