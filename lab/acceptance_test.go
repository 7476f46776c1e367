//go:build lab

package lab_test

import (
	"context"
	"errors"
	"math"
	"net/netip"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

const acceptanceZones = "zones: {az-1: {subnets: [127.201.0.0/16]}, az-2: {subnets: [127.202.0.0/16]}}"

// acceptance holds a Rackpulse and the Java clients that were started before it.
type acceptance struct {
	watcher
	host   *clients.Host
	poller *clients.Consumer // reads steady traffic, on a host that is scraped
}

// This test is not parallel, because the proxy cannot tell one Rackpulse from another.
func TestRackpulseAgreesWithKafka(t *testing.T) {
	ctx := testContext(t)
	steady := newTopic(ctx, t, 3)
	scraped := startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM, Metrics: true})
	a := acceptance{host: startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM})}
	startProducer(ctx, t, a.host, clients.ProducerSpec{
		ClientID: uniqueName(t), Topic: steady, Partitions: []int32{0, 1, 2}, Rate: 30, Burst: 15,
	})
	a.poller = startConsumer(ctx, t, scraped, javaMember(t, clients.JavaClassic, steady, steady))
	must(t, a.poller.Await(ctx, clients.Consumed(1)))

	before, began := shared.Proxy.Traffic(), time.Now()
	a.watcher = startWatcher(ctx, t, watchInterval, acceptanceZones, "scrape: {targets: ["+scraped.MetricsURL+"]}")
	a.awaitFirstFigures(ctx, t, steady)
	t.Logf("heartbeat, poll, cost and batching all had figures %.1f s after a cold start", time.Since(began).Seconds())

	runConcurrently(t, map[string]func(*testing.T){
		"brokers":     a.testBrokers,
		"groups":      a.testGroups,
		"slow-poller": a.testSlowPoller,
		"cost":        a.testCost,
		"batching":    a.testBatching,
	})
	t.Run("sources", a.testSources)
	t.Run("restart", a.testRestart)

	must(t, a.Stop(ctx))
	sent := shared.Proxy.Traffic().Since(before).Client(rackpulseClientID)
	t.Run("only-reads", func(t *testing.T) { checkOnlyReads(t, sent) })
	t.Run("requests", func(t *testing.T) {
		const starts = 2 // each start adds an immediate collection
		checkRequestRate(t, sent, int64(time.Since(began)/watchInterval)+starts)
	})
}

// awaitFirstFigures waits for a heartbeat age, a poll gap, a cost and a batch size.
// The group and its topic share the name.
func (a acceptance) awaitFirstFigures(ctx context.Context, t *testing.T, name string) {
	a.awaitGroup(ctx, t, name, func(g product.Group) error {
		return errors.Join(
			expect(g.Heartbeat.CurrentSeconds.Known, "no heartbeat age"),
			expect(g.Poll.CurrentSeconds.Known, "no poll gap"),
			// The group's metadata record predates Rackpulse, so these come from searching the
			// offsets topic's history.
			expectEqual("the session timeout", g.Heartbeat.LimitSeconds, product.Known(javaSession.Seconds())),
			expectEqual("the poll limit", g.Poll.LimitSeconds, product.Known(javaPollLimit.Seconds())),
			expect(a.groupCost(ctx, t, name).Cost.Value > 0, "no cost"),
			expect(a.batchingOf(ctx, t, name).RecordsPerBatch.Known, "no records per batch"))
	})
}

func (a acceptance) testBrokers(t *testing.T) {
	ctx := testContext(t)
	eventually(ctx, t, func() error {
		brokers, err := a.Brokers(ctx)
		must(t, err)
		errs := expectEqual("the number of brokers", len(brokers), len(shared.Brokers))
		for _, want := range shared.Brokers {
			got := find(brokers, func(b product.Broker) bool { return b.ID == want.ID })
			errs = errors.Join(errs, expectEqual("rack", got.Rack, want.Rack), expectEqual("address", got.Address, want.Addr),
				expectEqual("rack_aware", got.RackAware, product.Known(true)))
		}
		return errs
	})
}

func (a acceptance) testGroups(t *testing.T) {
	ctx := testContext(t)
	racks := map[string]string{}
	types := map[string]string{}
	var groups []string
	for kind, groupType := range javaProtocols() {
		group, members := a.startLaggingGroup(ctx, t, kind)
		groups, types[group] = append(groups, group), groupType
		for _, member := range members {
			racks[member.ID()] = member.Spec.Rack
		}
	}
	lags, err := shared.GroupLags(ctx, groups...)
	must(t, err)
	states, err := shared.GroupStates(ctx, groups...)
	must(t, err)
	must(t, expectEqual("the number of groups that the tool describes", len(states), len(groups)))

	for _, state := range states {
		a.awaitGroup(ctx, t, state.Group, matchesTool(lags), hasLag(66), hasMembers(state.Members), func(g product.Group) error {
			errs := errors.Join(
				expectEqual("type", g.Type, types[g.Name]),
				expectEqual("state", g.State, state.State),
				expectEqual("assignor", g.Assignor, state.Assignor),
				expectEqual("coordinator", g.Coordinator, product.Known(state.Coordinator)))
			for _, row := range lags {
				if row.Group != g.Name {
					continue
				}
				owner, partition := memberOf(g, row.ClientID), partitionOf(g, row.Topic, row.Partition)
				errs = errors.Join(errs,
					expectEqual("lag", partition.Lag, product.Known(*row.Lag)),
					expectEqual("owner", partition.Owner, owner.Name),
					expectEqual("the owner's id", owner.ID, row.MemberID),
					expectEqual("the owner's host", "/"+owner.Host, row.Host),
					expectEqual("the owner's rack", owner.Rack, racks[row.ClientID]))
			}
			return errs
		})
	}
}

// startLaggingGroup starts two members and pauses them with lags of 11, 22 and 33.
func (a acceptance) startLaggingGroup(ctx context.Context, t *testing.T, kind clients.Kind) (string, []*clients.Consumer) {
	name := newTopic(ctx, t, 3)
	var members []*clients.Consumer
	for _, rack := range []string{"az-1", "az-3"} {
		spec := javaMember(t, kind, name, name)
		spec.Rack = rack
		members = append(members, startConsumer(ctx, t, a.host, spec))
	}
	awaitBalanced(ctx, t, 3, members...)
	producer := startProducer(ctx, t, a.host, clients.ProducerSpec{
		ClientID: uniqueName(t), Topic: name, Partitions: []int32{0, 1, 1, 2, 2, 2},
	})
	must(t, producer.Send(ctx, 60))
	awaitCommits(ctx, t, name, map[int32]int64{0: 10, 1: 20, 2: 30})
	for _, member := range members {
		held := member.State().Assigned
		for _, partition := range held {
			must(t, member.Pause(ctx, partition))
		}
		must(t, member.Await(ctx, clients.Paused(len(held))))
	}
	must(t, producer.Send(ctx, 66))
	return name, members
}

func (a acceptance) testSlowPoller(t *testing.T) {
	const sleep = 9 * time.Second
	ctx := testContext(t)
	began := time.Now()
	must(t, a.poller.SleepOnce(ctx, sleep))
	must(t, a.poller.Await(ctx, clients.Blocked))
	must(t, a.poller.Await(ctx, func(s clients.State) bool { return !s.Blocked }))
	must(t, a.poller.Await(ctx, clients.Consumed(a.poller.State().Consumed+1)))
	// The client measures the gap from the start of the previous poll, which lasts up to a second.
	longest := time.Since(began) + time.Second

	group := a.awaitGroup(ctx, t, a.poller.Spec.Group, func(g product.Group) error {
		member := memberOf(g, a.poller.ID())
		worst := member.Poll.WorstSeconds
		return errors.Join(
			expect(worst.Value >= sleep.Seconds() && worst.Value <= longest.Seconds(), "the worst gap is %v s, want %v to %v", worst, sleep, longest),
			expectEqual("the gap's evidence", member.Poll.WorstEvidence.Kind, "measured"),
			expectEqual("the heartbeat's evidence", member.Heartbeat.CurrentEvidence.Kind, "measured"),
			expectEqual("the group's worst gap", g.Poll.WorstSeconds, worst))
	})
	t.Logf("a sleep of %v shows as a gap of %v s", sleep, group.Poll.WorstSeconds)
}

func (a acceptance) testCost(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("every client has the same address here")
	}
	const (
		perPartition = 2000
		tolerance    = 0.03 // the proxy also counts framing and empty fetches
	)
	ctx := testContext(t)
	topic := uniqueName(t)
	must(t, shared.CreateTopic(ctx, kafka.Topic{Name: topic, Assignment: [][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}}))
	readers := []struct {
		what, host, rack string
		localBroker      int32
		group            string
	}{
		{what: "rack-less", host: "127.201.0.1", localBroker: 1},
		{what: "rack-aware", host: "127.202.0.1", rack: "az-2", localBroker: 2},
	}
	for i := range readers {
		reader := &readers[i]
		reader.group = uniqueName(t)
		spec := javaMember(t, clients.JavaClassic, reader.group, topic)
		spec.ClientID, spec.Rack = reader.group, reader.rack
		shared.Proxy.SetHost(spec.ClientID, netip.MustParseAddr(reader.host))
		startConsumer(ctx, t, a.host, spec)
	}
	for _, reader := range readers {
		a.awaitGroup(ctx, t, reader.group, hasMembers(1), hasCommits(topic, 0, 0, 0))
	}

	// The partitions get unequal shares, so that assuming two thirds cross zones fails.
	producer := startProducer(ctx, t, a.host, clients.ProducerSpec{
		ClientID: uniqueName(t), Topic: topic, Partitions: []int32{0, 0, 1, 2}, RecordBytes: 1000, Codec: "zstd",
		Rate: 1000, Burst: 200, Count: 4 * perPartition,
	})
	must(t, producer.Await(ctx, clients.Produced(4*perPartition)))

	for _, reader := range readers {
		group := a.awaitGroup(ctx, t, reader.group, hasCommits(topic, 2*perPartition, perPartition, perPartition))
		a.awaitCollection(ctx, t, group.CollectedAt) // by then the previous collection is stored
		fetches := shared.Proxy.Traffic().Client(reader.group).API(kmsg.Fetch)
		fetched := fetches.Total().ResponseBytes
		crossed := fetched - fetches.Broker(reader.localBroker).Total().ResponseBytes

		got := a.groupCost(ctx, t, reader.group)
		fetchedError := float64(got.FetchedBytes.Value-fetched) / float64(fetched)
		crossedError := float64(got.CrossZoneBytes.Value-crossed) / float64(fetched)
		t.Logf("%s: fetched %v B against the proxy's %d (%+.2f%%), across zones %v B against %d (%+.2f%% of those fetched)",
			reader.what, got.FetchedBytes, fetched, 100*fetchedError, got.CrossZoneBytes, crossed, 100*crossedError)
		errs := expect(math.Abs(fetchedError) <= tolerance && math.Abs(crossedError) <= tolerance, "the bytes differ from the proxy's count")
		if reader.rack == "" {
			const assumedPricePerGiB = 0.02
			want := float64(crossed) / (1 << 30) * assumedPricePerGiB
			errs = errors.Join(errs, expect(math.Abs(got.Cost.Value/want-1) <= 2*tolerance, "the cost is %v, want %v", got.Cost, want))
		} else {
			errs = errors.Join(errs, expectEqual("cross_zone_bytes", got.CrossZoneBytes, product.Known[int64](0)), expectEqual("cost", got.Cost, product.Known(0.0)))
		}
		if errs != nil {
			t.Errorf("%s: %v\nin %+v", reader.what, errs, got)
		}
	}
}

func (a acceptance) testBatching(t *testing.T) {
	const batchCount = 12
	ctx := testContext(t)
	for codec, records := range map[string]int64{"none": 1, "gzip": 37} {
		topic := newTopic(ctx, t, 1)
		producer := startProducer(ctx, t, a.host, clients.ProducerSpec{
			ClientID: uniqueName(t), Topic: topic, Partitions: []int32{0}, Linger: time.Minute, Codec: codec,
		})
		for range batchCount {
			must(t, producer.Send(ctx, records))
		}
		batches, err := shared.Batches(ctx, topic, 0)
		must(t, err)
		must(t, expectEqual("the number of batches in the log", len(batches), batchCount))
		// Any sample of these batches has the same record count, and a mean size in this range.
		bySize := func(a, b truth.Batch) int { return a.Bytes - b.Bytes }
		smallest, largest := slices.MinFunc(batches, bySize), slices.MaxFunc(batches, bySize)

		eventually(ctx, t, func() error {
			got := a.batchingOf(ctx, t, topic)
			size := got.BytesPerBatch.Value
			return errors.Join(
				expectEqual("records_per_batch", math.Round(100*got.RecordsPerBatch.Value)/100, float64(smallest.Records)),
				expectEqual("its evidence", got.RecordsPerBatchEvidence.Kind, "measured"),
				expectEqual("codec", got.Codec, smallest.Codec),
				expect(math.Round(size) >= float64(smallest.Bytes) && math.Round(size) <= float64(largest.Bytes),
					"bytes_per_batch is %v, want %d to %d", size, smallest.Bytes, largest.Bytes))
		})
	}
}

func (a acceptance) testSources(t *testing.T) {
	a.awaitSources(testContext(t), t, "groups", "offsets", "configs", "log-dirs", "offsets-topic", "batch-headers", "client-metrics")
}

func (a acceptance) testRestart(t *testing.T) {
	ctx := testContext(t)
	name := newTopic(ctx, t, 1)
	member := joinGroup(ctx, t, name, name)
	must(t, commitAsMember(ctx, member, name, 0))
	a.awaitGroup(ctx, t, name, hasCommits(name, 0))
	consumeUpTo := func(offset int64) {
		must(t, writeRecords(ctx, member, name, 0, 500))
		must(t, commitAsMember(ctx, member, name, offset))
	}
	storedBytes := func(offset int64) int64 {
		a.awaitCollection(ctx, t, a.awaitGroup(ctx, t, name, hasCommits(name, offset)).CollectedAt)
		return a.groupCost(ctx, t, name).FetchedBytes.Value
	}
	consumeUpTo(500)
	before := storedBytes(500)
	events, err := a.Events(ctx, "")
	must(t, err)
	if before < 500*recordBytes || len(events) == 0 {
		t.Fatalf("there is too little history to lose: %d bytes and %d events", before, len(events))
	}

	must(t, a.Stop(ctx))
	consumeUpTo(1000)
	must(t, a.Restart(ctx))

	if ratio := float64(storedBytes(1000)) / float64(before); math.Abs(ratio-2) > 0.1 {
		t.Errorf("the bytes grew %.2f times, want 2: those before the stop, and as many read during it, each counted once", ratio)
	}
	kept, err := a.Events(ctx, "")
	must(t, err)
	for _, event := range events {
		if !slices.ContainsFunc(kept, func(e product.Event) bool { return e.ID == event.ID && e.At.Equal(event.At) }) {
			t.Errorf("the restart lost %+v", event)
		}
	}
}
