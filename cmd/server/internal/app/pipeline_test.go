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

// world is the real collector, analysis, store and pages around a fake Kafka, on
// a clock that the test sets. Nothing in it moves unless the test moves it.
type world struct {
	t       *testing.T
	kafka   *kgo.Client
	admin   *kadm.Client
	source  *collector.Collector
	monitor *monitor
	db      *store.Store
	path    string
	site    *httptest.Server

	now      atomic.Int64  // Rackpulse's clock, in Unix nanoseconds
	wrongBy  time.Duration // how far that is ahead of the producers'
	interval time.Duration
}

func newWorld(t *testing.T, interval time.Duration, keep store.Retention) *world {
	w := &world{t: t, interval: interval, path: filepath.Join(t.TempDir(), "r.db")}
	w.now.Store(time.Date(2026, 3, 2, 0, 0, 1, 0, time.UTC).UnixNano())
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.GroupMaxSessionTimeout(time.Hour))
	w.ok(err)
	t.Cleanup(fake.Close)
	w.kafka, err = kgo.NewClient(kgo.SeedBrokers(fake.ListenAddrs()...), kgo.ManualFlushing(), kgo.DisableIdempotentWrite(),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(10*time.Millisecond))
	w.ok(err)
	t.Cleanup(w.kafka.Close)
	w.admin = kadm.NewClient(w.kafka)

	// The real interval sets only the deadlines, which a busy machine must not miss.
	w.source, err = collector.New(collector.Config{Brokers: fake.ListenAddrs(), Interval: time.Hour, SampleBytes: 1 << 20})
	w.ok(err)
	t.Cleanup(func() { w.ok(w.source.Close()) })
	w.db, err = store.Open(t.Context(), w.path, keep)
	w.ok(err)
	t.Cleanup(func() { w.ok(w.db.Close()) })

	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	w.monitor = newMonitor(w, analysis.New(), w.db, analysis.Settings{Cluster: "main", Interval: interval}, log)
	w.site = httptest.NewServer(web.New(web.Options{Present: fleet{w.monitor}, Past: w.db, Price: config.Default().Price, Now: w.clock, Logger: log}))
	t.Cleanup(w.site.Close)
	return w
}

func (w *world) ok(err error) {
	w.t.Helper()
	testkit.Must(w.t, err)
}

func (w *world) clock() time.Time { return time.Unix(0, w.now.Load()) }

// Collect moves a real snapshot to the world's time.
func (w *world) Collect(ctx context.Context) (*cluster.Snapshot, error) {
	snap, err := w.source.Collect(ctx)
	if err != nil {
		return nil, err
	}
	snap.At = w.clock()
	return snap, nil
}

// tick lets an interval pass, and does what a server does in it.
func (w *world) tick() {
	w.t.Helper()
	w.now.Add(int64(w.interval))
	if !w.monitor.cycle(w.t.Context()) || w.monitor.latest.Load().StoreFailure != "" {
		w.t.Fatal("the cycle failed")
	}
	w.ok(w.db.Maintain(w.t.Context(), w.clock()))
}

// visit may be called from any goroutine.
func (w *world) visit(path string) {
	response, err := w.site.Client().Get(w.site.URL + path)
	if err != nil {
		w.t.Error(err)
		return
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		w.t.Errorf("%s gave %s, %v", path, response.Status, err)
	}
}

// service is a topic of one partition, and a group of one member that reads it.
type service struct {
	*world
	topic, group, member string
	generation           int32
	end                  int64
}

func (w *world) startService(topic, group string) *service {
	_, err := w.admin.CreateTopic(w.t.Context(), 1, 1, nil, topic)
	w.ok(err)
	s := &service{world: w, topic: topic, group: group}
	s.join()
	s.commit()
	return s
}

// join speaks the protocol itself, since a client would take seconds over it.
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
	record := &kgo.Record{Topic: s.topic, Value: make([]byte, 100), Timestamp: s.clock().Add(-s.wrongBy)}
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
