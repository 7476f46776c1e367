//go:build lab

package lab_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/lab/internal/clients"
	"github.com/rackpulse/rackpulse/lab/internal/kafka"
	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

var fullBatching = flag.Bool("batching", false, "run the batching grid, every diagnosis and every prediction")

func needFullBatching(t *testing.T) context.Context {
	if !*fullBatching {
		t.Skip("it takes minutes and a quiet machine: run it with -batching")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 6*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// A workload is a topic and the producers that write to it.
type workload struct {
	name       string
	library    cluster.Library
	partitions int32
	configs    map[string]string
	specs      []clients.ProducerSpec

	topic     string
	producers []*clients.Producer
}

func newWorkload(library cluster.Library, name string, partitions int32, specs ...clients.ProducerSpec) *workload {
	return &workload{name: fmt.Sprintf("%s, %s", library, name), library: library, partitions: partitions, specs: specs}
}

// producerHosts holds a host for each producer library.
type producerHosts map[cluster.Library]*clients.Host

var producerLibraries = []cluster.Library{cluster.Java, cluster.Librdkafka}

func startProducerHosts(ctx context.Context, t *testing.T) producerHosts {
	return producerHosts{
		cluster.Java:       startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM}),
		cluster.Librdkafka: startHost(ctx, t, clients.HostSpec{Runtime: clients.Python}),
	}
}

// startAll creates all topics, with one replica each to reduce load, and then starts
// the producers.
func (hosts producerHosts) startAll(ctx context.Context, t *testing.T, workloads []*workload) {
	for _, w := range workloads {
		w.topic = uniqueName(t)
		must(t, shared.CreateTopic(ctx, kafka.Topic{Name: w.topic, Partitions: w.partitions, Replicas: 1, Configs: w.configs}))
	}
	for _, w := range workloads {
		hosts.start(ctx, t, w, nil)
	}
	for _, w := range workloads {
		must(t, w.producers[0].Await(ctx, clients.Produced(1)))
	}
}

// start starts a workload's producers. overrides uses their library's property names.
func (hosts producerHosts) start(ctx context.Context, t *testing.T, w *workload, overrides map[string]string) {
	w.producers = nil
	for _, spec := range w.specs {
		spec.ClientID, spec.Topic = uniqueName(t), w.topic
		properties := map[string]string{"enable.idempotence": "true", "linger.ms": fmt.Sprint(spec.Linger.Milliseconds())}
		maps.Copy(properties, spec.Properties)
		maps.Copy(properties, overrides)
		spec.Properties = properties
		w.producers = append(w.producers, startProducer(ctx, t, hosts[w.library], spec))
	}
}

func stopAll(ctx context.Context, t *testing.T, workloads []*workload) {
	var closing errgroup.Group
	for _, w := range workloads {
		for _, p := range w.producers {
			closing.Go(func() error { return p.Close(ctx) })
		}
	}
	must(t, closing.Wait())
}

func dumpAll(ctx context.Context, t *testing.T, workloads []*workload) map[string][]truth.Batch {
	var topics []string
	for _, w := range workloads {
		topics = append(topics, w.topic)
	}
	dumps, err := shared.TopicBatches(ctx, topics...)
	must(t, err)
	return dumps
}

// totals sums producers' batches.
type totals struct{ batches, records, bytes float64 }

func totalsOf(batches []truth.Batch) (sum totals) {
	for _, b := range batches {
		if !b.Control {
			sum = totals{sum.batches + 1, sum.records + float64(b.Records), sum.bytes + float64(b.Bytes)}
		}
	}
	return sum
}

// percentOff fails the test if got is more than limit percent from want. It returns
// want and the difference, formatted for a table.
func percentOff(t *testing.T, what string, got, want, limit float64) string {
	t.Helper()
	off := 100 * (got/want - 1)
	if !(math.Abs(off) <= limit) {
		t.Errorf("%s is %.1f, and Kafka's log says %.1f", what, got, want)
	}
	return fmt.Sprintf("%9.1f %+6.1f%%", want, off)
}

// An observer runs the collector and the analysis in the test's own process, so that
// the test can keep one cycle's sample.
type observer struct {
	latest atomic.Pointer[insight.Cluster]
	// restart makes the next cycle begin from a checkpoint, as after a restart of Rackpulse.
	restart atomic.Bool
}

func startObserver(ctx context.Context, t *testing.T, config collector.Config) *observer {
	config.Brokers, config.Interval, config.SampleBytes, config.SkipOffsetsTopic = shared.Addrs(), watchInterval, 1<<20, true
	source, err := collector.New(config)
	must(t, err)
	o := &observer{}
	o.latest.Store(&insight.Cluster{})
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	t.Cleanup(func() {
		cancel()
		<-done
		must(t, source.Close())
	})
	go func() {
		defer close(done)
		state, tick := analysis.New(), time.Tick(watchInterval)
		for ctx.Err() == nil {
			restart := o.restart.Swap(false)
			if restart {
				state = restored(t, state)
			}
			if snap, err := source.Collect(ctx); err == nil {
				o.latest.Store(state.Step(snap, analysis.Settings{Interval: watchInterval}))
			}
			select {
			case <-tick:
			case <-ctx.Done():
			}
		}
	}()
	return o
}

func restored(t *testing.T, state *analysis.State) *analysis.State {
	memory, saveErr := state.Memory()
	state, err := analysis.Restore(nil, nil, memory, nil)
	if saveErr != nil || err != nil {
		t.Errorf("restart: %v, %v", saveErr, err)
	}
	return state
}

func (o *observer) batching(w *workload) insight.Batching {
	if topic := o.latest.Load().Topic(w.topic); topic != nil {
		return topic.Batching
	}
	return insight.Batching{}
}

// watchFor waits for a collection that starts at least span from now.
func (o *observer) watchFor(ctx context.Context, t *testing.T, span time.Duration) {
	until := time.Now().Add(span)
	eventually(ctx, t, func() error { return expect(o.latest.Load().At.After(until), "no collection after %v", until) })
}

func causesOf(problems []insight.BatchProblem) string {
	var causes []string
	for _, p := range problems {
		causes = append(causes, string(p.Cause))
	}
	slices.Sort(causes)
	return strings.Join(causes, " ")
}

// snippetProperties merges the advised config snippets for a library into one set of
// properties.
func snippetProperties(problems []insight.BatchProblem, library cluster.Library) map[string]string {
	properties := map[string]string{}
	for _, p := range problems {
		snippet := find(p.Snippets, func(s insight.Snippet) bool { return s.Library == library })
		for line := range strings.SplitSeq(snippet.Text, "\n") {
			if key, value, isSetting := strings.Cut(line, "="); isSetting {
				properties[key] = value
			}
		}
	}
	return properties
}

// sinceRestart drops the batches of the producer that ran before the restart.
func sinceRestart(batches []truth.Batch, before insight.Batching) []truth.Batch {
	old := before.Sample.Runs[0].Batches[0].Producer
	return slices.DeleteFunc(slices.Clone(batches), func(b truth.Batch) bool { return b.ProducerID == old })
}
