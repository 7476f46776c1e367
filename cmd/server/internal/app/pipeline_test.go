package app

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/store"
	"github.com/rackpulse/rackpulse/web"
)

// pipeline is the real collector, analysis, store and pages around a fake Kafka, on
// a clock that the test sets. No cycle runs unless the test calls tick.
type pipeline struct {
	t       *testing.T
	kafka   *kgo.Client
	admin   *kadm.Client
	source  *collector.Collector
	monitor *monitor
	db      *store.Store
	path    string
	site    *httptest.Server

	now       atomic.Int64  // Rackpulse's clock, in Unix nanoseconds
	clockSkew time.Duration // how far that is ahead of the producers'
	interval  time.Duration
}

func newPipeline(t *testing.T, interval time.Duration, keep store.Retention) *pipeline {
	p := &pipeline{t: t, interval: interval, path: filepath.Join(t.TempDir(), "r.db")}
	p.now.Store(time.Date(2026, 3, 2, 0, 0, 1, 0, time.UTC).UnixNano())
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMaxSessionTimeout(time.Hour))
	p.ok(err)
	t.Cleanup(fake.Close)
	p.kafka, err = kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.ManualFlushing(), kgo.DisableIdempotentWrite(),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond))
	p.ok(err)
	t.Cleanup(p.kafka.Close)
	p.admin = kadm.NewClient(p.kafka)

	// The real interval sets only the deadlines, which a busy machine must not miss.
	p.source, err = collector.New(collector.Config{Brokers: fake.ListenAddrs(), Interval: time.Hour, SampleBytes: 1 << 20})
	p.ok(err)
	t.Cleanup(func() { p.ok(p.source.Close()) })
	p.db, err = store.Open(t.Context(), p.path, keep)
	p.ok(err)
	t.Cleanup(func() { p.ok(p.db.Close()) })

	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	p.monitor = newMonitor(p, analysis.New(), p.db, analysis.Settings{Cluster: "main", Interval: interval}, log)
	p.site = httptest.NewServer(web.New(web.Options{Present: monitorList{p.monitor}, Past: p.db, Price: config.Default().Price, Now: p.clock, Logger: log}))
	t.Cleanup(p.site.Close)
	return p
}

func (p *pipeline) ok(err error) {
	p.t.Helper()
	testkit.Must(p.t, err)
}

func (p *pipeline) clock() time.Time { return time.Unix(0, p.now.Load()) }

// Collect takes a real snapshot and gives it the test clock's time.
func (p *pipeline) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	snap, err := p.source.Collect(ctx)
	if err != nil {
		return nil, err
	}
	snap.At = p.clock()
	return snap, nil
}

// tick advances the clock by one interval, then collects, stores and maintains.
func (p *pipeline) tick() {
	p.t.Helper()
	p.now.Add(int64(p.interval))
	if !p.monitor.cycle(p.t.Context()) || p.monitor.latest.Load().StoreFailure != "" {
		p.t.Fatal("the cycle failed")
	}
	p.ok(p.db.Maintain(p.t.Context(), p.clock()))
}

// visit may be called from any goroutine.
func (p *pipeline) visit(path string) {
	response, err := p.site.Client().Get(p.site.URL + path)
	if err != nil {
		p.t.Error(err)
		return
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		p.t.Errorf("%s gave %s, %v", path, response.Status, err)
	}
}

// service is a topic of one partition, and a group of one member that reads it.
type service struct {
	*pipeline
	topic, group, member string
	generation           int32
	end                  int64
}

func (p *pipeline) startService(topic, group string) *service {
	_, err := p.admin.CreateTopic(p.t.Context(), 1, 1, nil, topic)
	p.ok(err)
	s := &service{pipeline: p, topic: topic, group: group}
	s.join()
	s.commit()
	return s
}

// join sends the raw requests, since a real client would take seconds to join.
func (s *service) join() {
	const hour = 3_600_000
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{s.topic}}
	join := kmsg.JoinGroupRequest{
		Group: s.group, ProtocolType: "consumer", SessionTimeoutMillis: hour, RebalanceTimeoutMillis: hour,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}},
	}
	for range 2 { // the first answer only gives the member its id
		joined, err := join.RequestWith(s.t.Context(), s.kafka)
		s.ok(err)
		join.MemberID, s.member, s.generation = joined.MemberID, joined.MemberID, joined.Generation
	}
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: s.topic, Partitions: []int32{0}}}}
	synced, err := (&kmsg.SyncGroupRequest{
		Group: s.group, MemberID: s.member, Generation: s.generation, ProtocolType: &join.ProtocolType, Protocol: new("range"),
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: s.member, MemberAssignment: assignment.AppendTo(nil)}},
	}).RequestWith(s.t.Context(), s.kafka)
	s.ok(err)
	s.ok(kerr.ErrorForCode(synced.ErrorCode))
}

func (s *service) leave() {
	_, err := (&kmsg.LeaveGroupRequest{Group: s.group, Members: []kmsg.LeaveGroupRequestMember{{MemberID: s.member}}}).RequestWith(s.t.Context(), s.kafka)
	s.ok(err)
}

// recordBytes is the size of a batch of one record with a value of 100 bytes.
const recordBytes = 61 + 9 + 100

func (s *service) produce() {
	record := &kgo.Record{Topic: s.topic, Value: make([]byte, 100), Timestamp: s.clock().Add(-s.clockSkew)}
	var failure error
	s.kafka.Produce(s.t.Context(), record, func(_ *kgo.Record, err error) { failure = err })
	s.ok(s.kafka.Flush(s.t.Context()))
	s.ok(failure)
	s.end++
}

func (s *service) commit() {
	topics, err := s.admin.ListTopics(s.t.Context(), s.topic)
	s.ok(err)
	committed, err := (&kmsg.OffsetCommitRequest{
		Group: s.group, MemberID: s.member, Generation: s.generation,
		Topics: []kmsg.OffsetCommitRequestTopic{{
			Topic: s.topic, TopicID: topics[s.topic].ID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: s.end, LeaderEpoch: -1}},
		}},
	}).RequestWith(s.t.Context(), s.kafka)
	s.ok(err)
	s.ok(kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode))
}

func (s *service) remove() {
	s.leave()
	_, groupErr := s.admin.DeleteGroup(s.t.Context(), s.group)
	_, topicErr := s.admin.DeleteTopic(s.t.Context(), s.topic)
	s.ok(cmp.Or(groupErr, topicErr))
	s.kafka.PurgeTopicsFromClient(s.topic)
}
