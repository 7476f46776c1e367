package collector_test

import (
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

const brokers = 3

// fakeCluster is a three-broker kfake cluster whose brokers can be made to hang or
// die.
type fakeCluster struct {
	*kfake.Cluster
	t         *testing.T
	listeners []*listener // by broker id
	client    *kgo.Client

	mu   sync.Mutex
	seen []kmsg.Request
}

func newFake(t *testing.T, opts ...kfake.Opt) *fakeCluster {
	t.Helper()
	f := &fakeCluster{t: t}
	listen := func(network, address string) (net.Listener, error) {
		l, err := net.Listen(network, address)
		f.listeners = append(f.listeners, &listener{Listener: l})
		return f.listeners[len(f.listeners)-1], err
	}
	var err error
	f.Cluster, err = kfake.NewCluster(append(opts, kfake.NumBrokers(brokers), kfake.ListenFn(listen))...)
	must(t, err)
	t.Cleanup(f.Close)
	f.client = f.newClient()
	return f
}

// withVersions caps the versions of some APIs. A cap of -1 removes the API.
func withVersions(caps map[kmsg.Key]int16) kfake.Opt {
	versions := kversion.Tip()
	for key, version := range caps {
		versions.SetMaxKeyVersion(int16(key), version)
	}
	return kfake.MaxVersions(versions)
}

func (f *fakeCluster) newClient(opts ...kgo.Opt) *kgo.Client {
	f.t.Helper()
	client, err := kgo.NewClient(append(opts,
		kgo.SeedBrokers(f.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableClientMetrics())...)
	must(f.t, err)
	f.t.Cleanup(client.Close)
	return client
}

// adminOnly returns a collector with every optional source off.
func (f *fakeCluster) adminOnly() *collector.Collector {
	return newCollector(f.t, collector.Config{Brokers: f.ListenAddrs(), SkipOffsetsTopic: true})
}

// topic creates a topic whose partition p is led by broker p % brokers.
func (f *fakeCluster) topic(name string, partitions int32, configs map[string]string) {
	f.t.Helper()
	must(f.t, f.CreateTopic(name, partitions, configs))
	for p := range partitions {
		must(f.t, f.MoveTopicPartition(name, p, p%brokers))
	}
}

func (f *fakeCluster) produce(topic string, partition int32, records int) {
	f.t.Helper()
	batch := make([]*kgo.Record, records)
	for i := range batch {
		batch[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte("value")}
	}
	must(f.t, f.client.ProduceSync(f.t.Context(), batch...).FirstErr())
}

func (f *fakeCluster) commit(group, topic string, partition int32, offset int64) {
	f.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, partition, offset, -1)
	must(f.t, kadm.NewClient(f.client).CommitAllOffsets(f.t.Context(), group, offsets))
}

// groupOn returns a group name with that prefix which broker coordinates.
func (f *fakeCluster) groupOn(broker int32, prefix string) string {
	name := prefix
	for f.CoordinatorFor(name) != broker {
		name += "x"
	}
	return name
}

// join runs one consumer until the test ends, and waits until it has partitions.
func (f *fakeCluster) join(group string, kind cluster.GroupType, opts ...kgo.Opt) {
	f.t.Helper()
	assigned := make(chan struct{})
	done := sync.OnceFunc(func() { close(assigned) })
	opts = append(opts, kgo.ConsumerGroup(group), kgo.DisableAutoCommit(),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, topics map[string][]int32) {
			if len(topics) > 0 {
				done()
			}
		}))
	if kind == cluster.ConsumerGroup {
		opts = append(opts, kgo.ServerSideBalancer())
	}
	f.newClient(opts...)
	select {
	case <-assigned:
	case <-time.After(waitTimeout):
		f.t.Fatalf("group %q was assigned nothing", group)
	}
}

// intercept replaces the cluster's response to requests of that key whenever reply
// returns non-nil, until stop is called.
func (f *fakeCluster) intercept(key kmsg.Key, reply func(broker int32, request kmsg.Request) kmsg.Response) (stop func()) {
	var stopped atomic.Bool
	f.ControlKey(int16(key), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if stopped.Load() {
			return nil, nil, false
		}
		f.KeepControl()
		response := reply(f.CurrentNode(), request)
		if response != nil {
			f.record(request) // recordRequests does not see intercepted requests
		}
		return response, nil, response != nil
	})
	return func() { stopped.Store(true) }
}

// recordRequests returns a function that returns the requests received since its last
// call.
func (f *fakeCluster) recordRequests() (take func() []kmsg.Request) {
	f.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.record(request)
		return nil, nil, false
	})
	return func() (taken []kmsg.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		taken, f.seen = f.seen, nil
		return taken
	}
}

func (f *fakeCluster) record(request kmsg.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen = append(f.seen, request)
}

// listener lets a test make a broker hang or die.
type listener struct {
	net.Listener
	hung, dead atomic.Bool
	written    atomic.Int64

	mu    sync.Mutex
	conns []net.Conn
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.dead.Load() {
			conn.Close()
			continue
		}
		l.mu.Lock()
		l.conns = append(l.conns, conn)
		l.mu.Unlock()
		return brokerConn{conn, l}, nil
	}
}

func (l *listener) dropConnections() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.conns {
		conn.Close()
	}
	l.conns = nil
}

func (l *listener) kill() {
	l.dead.Store(true)
	l.dropConnections()
}

func (l *listener) revive() {
	l.dead.Store(false)
	l.hung.Store(false)
}

type brokerConn struct {
	net.Conn
	listener *listener
}

func (c brokerConn) Write(p []byte) (int, error) {
	if c.listener.hung.Load() {
		return len(p), nil
	}
	c.listener.written.Add(int64(len(p)))
	return c.Conn.Write(p)
}

const waitTimeout = 30 * time.Second

func newCollector(t *testing.T, config collector.Config) *collector.Collector {
	t.Helper()
	c, err := collector.New(config)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func collect(t *testing.T, c *collector.Collector) *cluster.Snapshot {
	t.Helper()
	snap, err := c.Collect(t.Context())
	must(t, err)
	return snap
}

// collectUntil runs cycles until wanted accepts a snapshot.
func collectUntil(t *testing.T, c *collector.Collector, wanted func(*cluster.Snapshot) bool) *cluster.Snapshot {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(10 * time.Millisecond) {
		snap := collect(t, c)
		if wanted(snap) {
			return snap
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting; the last snapshot was %+v", snap)
		}
	}
}

func sourceOf(snap *cluster.Snapshot, source cluster.Source) cluster.SourceStatus {
	for _, status := range snap.Sources {
		if status.Source == source {
			return status
		}
	}
	return cluster.SourceStatus{}
}

// wantSource checks a source's state, and that its detail or remedy contains each
// phrase.
func wantSource(t *testing.T, snap *cluster.Snapshot, source cluster.Source, state cluster.SourceState, phrases ...string) {
	t.Helper()
	status := sourceOf(snap, source)
	if status.State != state {
		t.Errorf("%s is not %s: %+v", source, state, status)
	}
	wantPhrases(t, status.Detail+" "+status.Remedy, phrases...)
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q lacks %q", text, phrase)
		}
	}
}

func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var must = testkit.Must

func tp(topic string, partition int32) cluster.TopicPartition {
	return cluster.TopicPartition{Topic: topic, Partition: partition}
}
