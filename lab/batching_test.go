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

// TestBatchingInBrief checks only what a starved machine cannot change: batches
// that end by size or by a commit, and bytes per record.
func TestBatchingInBrief(t *testing.T) {
	t.Parallel()
	type spec = clients.ProducerSpec
	ctx := testContext(t)
	full := sceneOf(cluster.Java, "full", 1, spec{Rate: 400, Burst: 8, RecordBytes: 400, JSON: true, Linger: time.Minute, BatchBytes: 4096})
	rewritten := sceneOf(cluster.Java, "rewritten", 1, spec{Rate: 20, Burst: 10, Transaction: 10, Linger: time.Minute, Codec: "lz4"})
	rewritten.configs = map[string]string{"compression.type": "gzip", "message.timestamp.type": "LogAppendTime"}
	scenes := []*scene{full, rewritten}
	st := stage{cluster.Java: startHost(ctx, t, clients.HostSpec{Runtime: clients.JVM})}
	st.play(ctx, t, scenes)
	o := startObserver(ctx, t, collector.Config{CompressionBytes: 1 << 20})

	var before insight.Batching
	eventually(ctx, t, func() error {
		before = o.batching(full)
		b := o.batching(rewritten)
		return errors.Join(
			same("the causes", causesOf(before.Problems), "full-batches no-compression"),
			expect(len(before.Sample.Compression) > 5, "no trial of enough records"),
			same("records per batch, without markers", math.Round(100*b.RecordsPerBatch.Value), 1000),
			same("the transactional share", b.TransactionalShare.Value, 1),
			same("the codec in the log", b.Codec.Value, "gzip"),
			expect(b.Sample.BrokerCodec, "the broker's codec is taken for the producer's"),
			expect(whatif.Predict(b.Sample, insight.BatchPlan{}).Missing != "", "the broker's times are taken for the producer's"))
	})
	stopAll(ctx, t, scenes)

	st.start(ctx, t, full, pasted(before.Problems, cluster.Java))
	must(t, full.producers[0].Await(ctx, clients.Produced(2000)))
	stopAll(ctx, t, scenes[:1])
	after := totalsOf(sinceRestart(dumpAll(ctx, t, scenes[:1])[full.topic], before))
	p := whatif.Predict(before.Sample, before.Suggested.Value)
	perRecord := p.BytesPerSecond.Expected / (p.Now.BatchesPerSecond * p.Now.RecordsPerBatch)
	t.Log("bytes per record:", percentOff(t, "bytes per record", perRecord, after.bytes/after.records, 15))
}
