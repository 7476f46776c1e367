//go:build lab

package lab_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/collector"
	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

// TestBatchingQuick checks only what an overloaded machine cannot change: batches
// that are closed by size or by a transaction commit, and bytes per record.
func TestBatchingQuick(t *testing.T) {
	t.Parallel()
	type spec = clients.ProducerSpec
	ctx := testContext(t)
	full := newWorkload(cluster.Java, "full", 1, spec{Rate: 400, Burst: 8, RecordBytes: 400, JSON: true, Linger: time.Minute, BatchBytes: 4096})
	rewritten := newWorkload(cluster.Java, "rewritten", 1, spec{Rate: 20, Burst: 10, Transaction: 10, Linger: time.Minute, Codec: "lz4"})
	rewritten.configs = map[string]string{"compression.type": "gzip", "message.timestamp.type": "LogAppendTime"}
	workloads := []*workload{full, rewritten}
	hosts := producerHosts{cluster.Java: startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM})}
	hosts.startAll(ctx, t, workloads)
	o := startObserver(ctx, t, collector.Config{CompressionBytes: 1 << 20})

	var before insight.Batching
	eventually(ctx, t, func() error {
		before = o.batching(full)
		b := o.batching(rewritten)
		return errors.Join(
			expectEqual("the causes", causesOf(before.Problems), "full-batches no-compression"),
			expect(len(before.Sample.Compression) > 5, "too few compression trials"),
			expectEqual("records per batch, without markers", math.Round(100*b.RecordsPerBatch.Value), 1000),
			expectEqual("the transactional share", b.TransactionalShare.Value, 1),
			expectEqual("the codec in the log", b.Codec.Value, "gzip"),
			expect(b.Sample.BrokerCodec, "the broker's codec is mistaken for the producer's"),
			expect(whatif.Predict(b.Sample, insight.BatchPlan{}).Missing != "", "the broker's times are mistaken for the producer's"))
	})
	stopAll(ctx, t, workloads)

	hosts.start(ctx, t, full, snippetProperties(before.Problems, cluster.Java))
	must(t, full.producers[0].Await(ctx, clients.Produced(2000)))
	stopAll(ctx, t, workloads[:1])
	after := totalsOf(sinceRestart(dumpAll(ctx, t, workloads[:1])[full.topic], before))
	p := whatif.Predict(before.Sample, before.Suggested.Value)
	perRecord := p.BytesPerSecond.Expected / (p.Now.BatchesPerSecond * p.Now.RecordsPerBatch)
	t.Log("bytes per record:", percentOff(t, "bytes per record", perRecord, after.bytes/after.records, 15))
}
