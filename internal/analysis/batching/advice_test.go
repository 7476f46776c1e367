package batching_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing/savings"
)

var (
	wellBatched = simProducer{id: 9, rate: 400, gap: poisson, lingerMillis: 1000, limit: largeBatch, recordBytes: 600, codec: cluster.LZ4}
	manyThin    = simProducer{id: 1, rate: 3, producers: 40, gap: poisson, limit: largeBatch, recordBytes: 100}
	waiting     = simProducer{rate: 150, gap: roundTrip, limit: largeBatch, recordBytes: 100}
)

func TestTheWasteIsWhatTheWhatIfOpensWith(t *testing.T) {
	for name, producers := range map[string][]simProducer{
		"no linger":            {noLinger},
		"synchronous":          {waiting},
		"spread thin":          {manyThin},
		"well batched":         {wellBatched},
		"beside a healthy one": {noLinger, wellBatched},
		"under 100 KiB/s":      {{rate: 60, gap: poisson, lingerMillis: 200, limit: largeBatch, recordBytes: 1000}},
		"quiet":                {{rate: 5, gap: poisson, limit: largeBatch, recordBytes: 300}},
	} {
		w := watch(1, 1)
		w.shrink = 0.3
		w.run(2*time.Minute, producers...)
		for range 6 {
			topic := &insight.Topic{Topic: w.topic, Batching: w.cycle(producers...)}
			s := savings.Subject{Batching: &topic.Batching, Topic: topic}
			p := whatif.Predict(s.Sample, s.StartingPlan())
			if waste := s.Waste.BytesPerSecond; !waste.Known() || waste.Value != p.SavedBytesPerSecond.Expected {
				t.Errorf("%s: the waste is %+v, and the what-if saves %v", name, waste, p.SavedBytesPerSecond.Expected)
				break
			}
			if p.BatchesPerSecond.Expected > p.Now.BatchesPerSecond || s.StartingPlan().Linger.Milliseconds() < int64(producers[0].lingerMillis)*3/4 {
				t.Errorf("%s: %+v is worse than the present settings", name, s.StartingPlan())
				break
			}
		}
	}
}

func TestAPredictedSavingIsAdvisedAtLowRates(t *testing.T) {
	w := watch(1, 1)
	w.shrink = 0.3
	b := w.run(2*time.Minute, simProducer{rate: 60, gap: timer, lingerMillis: 200, limit: largeBatch, recordBytes: 1000})
	if causes(b.Problems) != "no-compression" || math.Abs(b.Waste.BytesPerSecond.Value/(0.7*60*1000)-1) > 0.05 {
		t.Errorf("%q, %+v", causes(b.Problems), b.Waste)
	}
}

func TestSingleRecordsGetTheSameAdviceWhicheverCauseIsLikelier(t *testing.T) {
	onTimer := waiting
	onTimer.gap = timer
	a, b := sampleTopic(nil, waiting).Batching.Problems[0], sampleTopic(nil, onTimer).Batching.Problems[0]
	if a.Cause != insight.SynchronousSend || b.Cause != insight.NoLinger || a.Summary != b.Summary ||
		a.Advice[0].Text != b.Advice[0].Text || !strings.Contains(a.Advice[0].Text, "To find out") {
		t.Errorf("the problems are\n%+v\n%+v", a, b)
	}
	if len(a.Snippets) > 0 {
		t.Errorf("a producer that probably waits is given a linger to paste: %q", a.Snippets)
	}
	if p := sampleTopic(nil, noLinger).Batching.Problems[0]; strings.Contains(p.Advice[0].Text, "To find out") {
		t.Errorf("batches of several records leave doubt: %+v", p)
	}
}

func TestATopicsOwnCodecDoesNotMakeFullBatchesSmall(t *testing.T) {
	recompress := func(s *cluster.Snapshot) {
		s.Topics[0].Config.Value.BrokerCodec = true
		for i := range s.Batches[0].Batches {
			b := &s.Batches[0].Batches[i]
			b.Bytes, b.Codec = 61+(b.Bytes-61)/6, cluster.Zstd
		}
	}
	for _, recordBytes := range []int32{1000, 4000} {
		full := simProducer{rate: 2000, gap: timer, lingerMillis: 100, limit: 16 << 10, recordBytes: recordBytes}
		if got := causes(sampleTopic(recompress, full).Batching.Problems); strings.Contains(got, "no-linger") {
			t.Errorf("full batches of %d-byte records have %q", recordBytes, got)
		}
	}
	if got := causes(sampleTopic(recompress, noLinger).Batching.Problems); got != "no-linger" {
		t.Errorf("without linger: %q", got)
	}
}

func TestAProducerIDHasItsShareOfItsTopicsProblems(t *testing.T) {
	for _, p := range batching.ByProducer(sampleTopic(nil, manyThin)) {
		if causes(p.Problems) != "spread-thin" {
			t.Fatalf("producer %v has %q", p.ID, causes(p.Problems))
		}
	}
}

func TestAClientHasTheProblemsOfItsTopicsThatAreItsOwn(t *testing.T) {
	alone, shared := sampleTopic(nil, noLinger), sampleTopic(nil, noLinger, wellBatched)
	one, two := []string{"a_b"}, []string{"a_b", "c"}
	for name, test := range map[string]struct {
		client cluster.Client
		topic  *insight.Topic
		want   string
	}{
		"the only producer":      {cluster.Client{Topics: two}, alone, "no-linger"},
		"another topic's":        {cluster.Client{Topics: []string{"c"}}, alone, ""},
		"the one that matches":   {cluster.Client{Topics: one, BatchBytesAvg: cluster.Some(170.0)}, shared, "no-linger"},
		"the one that does not":  {cluster.Client{Topics: one, RecordsPerBatch: cluster.Some(400.0)}, shared, ""},
		"either, for all we see": {cluster.Client{Topics: two, BatchBytesAvg: cluster.Some(170.0)}, shared, ""},
		"uncompressed":           {cluster.Client{Topics: one, CompressionRatio: cluster.Some(1.0)}, sampleTopic(nil, uncompressed), "no-compression"},
		"known to wait": {cluster.Client{
			Topics: one, RecordsPerSecond: cluster.Some(100.0), RecordsPerRequest: cluster.Some(1.0), RequestLatencyAvg: cluster.Some(9 * time.Millisecond),
		}, alone, "synchronous-send"},
	} {
		c := &insight.Cluster{At: start, Topics: []insight.Topic{*test.topic}, Producers: []cluster.Client{test.client}}
		c.ProducerProblems = new(batching.Clients).Diagnose(c)
		if got := causes(c.ProblemsOf(&test.client)); got != test.want {
			t.Errorf("%s: found %q, want %q", name, got, test.want)
		}
	}
}
