package batching_test

import (
	"bytes"
	"encoding/gob"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/batching"
	"github.com/rackpulse/rackpulse/internal/analysis/growth"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

var (
	seeds     = flag.Uint64("seeds", 2, "how many seeds to try near each boundary")
	firstSeed = flag.Uint64("first-seed", 0, "the first of those seeds")
)

// A watchedTopic is sampled as on a cluster whose topics share the budget: a short run of
// a few partitions that grew, in every third cycle.
type watchedTopic struct {
	state struct {
		Samples batching.Samples
		Logs    growth.Logs
	}
	random *rand.Rand
	topic  cluster.Topic
	cycles int
	shrink float64 // what a compression trial leaves of a record; zero for no trials
}

func watch(seed uint64, partitions int) *watchedTopic {
	w := &watchedTopic{random: rand.New(rand.NewPCG(seed, 2)), topic: cluster.Topic{Name: "t"}}
	w.state.Samples, w.state.Logs = batching.Samples{}, growth.Logs{}
	for id := range int32(max(partitions, 1)) {
		w.topic.Partitions = append(w.topic.Partitions, cluster.Partition{ID: id, End: cluster.Some[int64](0)})
	}
	return w
}

func (w *watchedTopic) cycle(producers ...simProducer) insight.Batching {
	const runBatches, runsPerSample = 60, 4
	written := make([][]cluster.Batch, len(w.topic.Partitions))
	for _, sp := range producers {
		sp.write(w.random, written)
	}
	elapsed := time.Duration(w.cycles) * sampleSpan
	w.cycles++
	w.topic.Partitions = slices.Clone(w.topic.Partitions) // analysis may keep the last snapshot's
	snap := &cluster.Snapshot{At: start.Add(elapsed + sampleSpan), Topics: []cluster.Topic{w.topic}}
	for _, p := range w.random.Perm(len(written)) {
		batches, end := written[p], &w.topic.Partitions[p].End.Value
		slices.SortStableFunc(batches, func(a, b cluster.Batch) int { return a.MaxTime.Compare(b.MaxTime) })
		for i := range batches {
			b := &batches[i]
			b.BaseOffset, b.FirstTime, b.MaxTime = *end, b.FirstTime.Add(elapsed), b.MaxTime.Add(elapsed)
			*end += int64(b.Offsets)
		}
		if w.cycles%3 != 0 || len(batches) == 0 || len(snap.Batches) == runsPerSample {
			continue
		}
		run := cluster.BatchRun{TopicPartition: cluster.TopicPartition{Topic: "t", Partition: int32(p)}, Batches: batches[:min(len(batches), runBatches)]}
		if left := w.shrink * (0.97 + 0.06*w.random.Float64()); left > 0 {
			run.Compression = cluster.CompressionTrial{{Records: 1, BytesPerRecord: [...]float64{1, left, left, left, left}}}
		}
		snap.Batches = append(snap.Batches, run)
	}
	w.state.Logs.Observe(snap, timeseries.Tick{Now: snap.At, Previous: snap.At.Add(-sampleSpan), Interval: sampleSpan})
	w.state.Samples.Observe(snap, w.state.Logs, sampleSpan)
	return w.state.Samples.Describe(&w.topic, w.state.Logs["t"])
}

func (w *watchedTopic) run(span time.Duration, producers ...simProducer) (last insight.Batching) {
	for range span / sampleSpan {
		last = w.cycle(producers...)
	}
	return last
}

// restart keeps only what a checkpoint does.
func (w *watchedTopic) restart(t *testing.T) {
	var saved bytes.Buffer
	if err := gob.NewEncoder(&saved).Encode(w.state); err != nil {
		t.Fatal(err)
	}
	w.state.Samples, w.state.Logs = nil, nil
	if err := gob.NewDecoder(&saved).Decode(&w.state); err != nil {
		t.Fatal(err)
	}
}

// advised is all that a reader would act on.
func advised(b insight.Batching) string {
	text := fmt.Sprint(b.Suggested)
	for _, p := range b.Problems {
		text += fmt.Sprintf(" %s (%s)", p.Cause, p.Summary)
	}
	return text
}

// mostlyRoundTrips is a producer that waits for each reply, a few of which come early.
func mostlyRoundTrips(r *rand.Rand) float64 {
	if r.Float64() < 0.005 {
		return 0.1
	}
	return roundTrip(r)
}

func TestAnUnchangedProducerKeepsItsDiagnosis(t *testing.T) {
	for boundary, scene := range map[string]struct {
		simProducer
		shrink float64
		swing  float64 // by how much of itself the rate rises and falls, every ten minutes
	}{
		"busy or quiet":               {simProducer: simProducer{rate: 10, gap: poisson, recordBytes: 100}},
		"no linger or spread thin":    {simProducer: simProducer{rate: 42, partitions: 4, gap: poisson, recordBytes: 100}},
		"spread thin or nothing":      {simProducer: simProducer{rate: 41, partitions: 12, gap: poisson, recordBytes: 100}},
		"thin or not":                 {simProducer: simProducer{rate: 250, partitions: 12, gap: poisson, lingerMillis: 95, recordBytes: 50}},
		"no linger or synchronous":    {simProducer: simProducer{rate: 100, gap: mostlyRoundTrips, recordBytes: 100}},
		"single records or not":       {simProducer: simProducer{rate: 40, gap: poisson, recordBytes: 100}},
		"short linger or not":         {simProducer: simProducer{rate: 100, gap: poisson, lingerMillis: 15, recordBytes: 100}},
		"small batches or not":        {simProducer: simProducer{rate: 200, gap: poisson, lingerMillis: 10, recordBytes: 1330, codec: cluster.LZ4}},
		"full or not":                 {simProducer: simProducer{rate: 400, gap: poisson, lingerMillis: 45, limit: 2048, recordBytes: 100}},
		"full or not, compressed":     {simProducer: simProducer{rate: 500, gap: poisson, lingerMillis: 40, limit: 2200, recordBytes: 100, codec: cluster.LZ4}},
		"a linger of 50 or 100 ms":    {simProducer: simProducer{rate: 100, gap: poisson, recordBytes: 100}},
		"a size of 16 or 32 KiB":      {simProducer: simProducer{rate: 50, gap: poisson, recordBytes: 1360}},
		"worth compressing or not":    {simProducer: simProducer{rate: 100, gap: poisson, lingerMillis: 150, recordBytes: 1020}},
		"shrinks enough or not":       {simProducer: simProducer{rate: 150, gap: poisson, lingerMillis: 150, recordBytes: 1000}, shrink: 0.85},
		"saves enough or not":         {simProducer: simProducer{rate: 20, gap: poisson, lingerMillis: 500, recordBytes: 410}, shrink: 0.5},
		"judged alone or together":    {simProducer: simProducer{id: 1, producers: 5, rate: 10, gap: poisson, recordBytes: 100}},
		"no ids":                      {simProducer: simProducer{id: -1, producers: 3, rate: 4, gap: poisson, recordBytes: 100}},
		"traffic that comes and goes": {simProducer: simProducer{rate: 42, partitions: 4, gap: poisson, recordBytes: 100}, swing: 0.3},
	} {
		t.Run(boundary, func(t *testing.T) {
			for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
				w, sp := watch(seed, scene.partitions), scene.simProducer
				w.shrink = scene.shrink
				if sp.limit == 0 {
					sp.limit = largeBatch
				}
				const cycles = int(33 * time.Minute / sampleSpan)
				rate, restartAt := sp.rate*(0.96+0.08*w.random.Float64()), 20+w.random.IntN(cycles-40)
				var first string
				for i := range cycles {
					if i == restartAt {
						w.restart(t)
					}
					sp.rate = rate * (1 + scene.swing*math.Sin(2*math.Pi*float64(i)/60))
					b := w.cycle(sp)
					if first == "" && (len(b.Problems) > 0 || i == 18) {
						first = advised(b)
					}
					if first != "" && advised(b) != first {
						t.Errorf("seed %d, after %v:\n%s\nbecame\n%s", seed, time.Duration(i)*sampleSpan, first, advised(b))
						break
					}
				}
			}
		})
	}
}

func TestAChangedProducerIsNoticedWithinFiveMinutes(t *testing.T) {
	with := func(sp simProducer, change func(*simProducer)) simProducer { change(&sp); return sp }
	lingering := with(noLinger, func(sp *simProducer) { sp.lingerMillis = 100 })
	anonymous := func(sp simProducer) simProducer { sp.id = cluster.NoProducer; return sp }
	full := simProducer{rate: 800, gap: timer, lingerMillis: 100, limit: 2048, recordBytes: 100}
	many := simProducer{id: cluster.NoProducer, rate: 100, partitions: 24, gap: poisson, limit: largeBatch, recordBytes: 100}
	large := simProducer{id: 1, rate: 1000, gap: timer, lingerMillis: 16, limit: largeBatch, recordBytes: 400, codec: cluster.LZ4}
	small := with(noLinger, func(sp *simProducer) { sp.rate = 25 })
	type all = []simProducer
	for name, test := range map[string]struct {
		before, after all
		from, to      string
	}{
		"linger is set":    {all{anonymous(noLinger)}, all{anonymous(lingering)}, "no-linger", ""},
		"linger is lost":   {all{lingering}, all{noLinger}, "", "no-linger"},
		"size is raised":   {all{full}, all{with(full, func(sp *simProducer) { sp.limit = largeBatch })}, "full-batches", ""},
		"a codec is set":   {all{uncompressed}, all{with(uncompressed, func(sp *simProducer) { sp.codec = cluster.Zstd })}, "no-compression", ""},
		"traffic grows":    {all{with(noLinger, func(sp *simProducer) { sp.rate = 3 })}, all{noLinger}, "", "no-linger"},
		"fewer partitions": {all{many}, all{with(many, func(sp *simProducer) { sp.partitions = 1 })}, "spread-thin", "no-linger"},
		"one of two is fixed": {
			all{large, small}, all{large, with(small, func(sp *simProducer) { sp.id, sp.lingerMillis = 8, 100 })}, "no-linger", "",
		},
		"a second one starts": {all{large}, all{large, small}, "", "no-linger"},
	} {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			w := watch(seed, test.before[0].partitions)
			from := causes(w.run(4*time.Minute, test.before...).Problems)
			if to := causes(w.run(5*time.Minute, test.after...).Problems); from != test.from || to != test.to {
				t.Errorf("%s, seed %d: %q became %q, want %q and %q", name, seed, from, to, test.from, test.to)
			}
		}
	}
}

func TestADiagnosisOutlastsAPauseButNotAnHour(t *testing.T) {
	w := watch(1, 1)
	w.run(2*time.Minute, noLinger)
	if b := w.run(20 * time.Minute); causes(b.Problems) != "no-linger" || !b.Waste.BytesPerSecond.Known() || b.Waste.BytesPerSecond.Value != 0 {
		t.Errorf("in a pause: %q, %+v", causes(b.Problems), b.Waste)
	}
	if b := w.run(45 * time.Minute); len(b.Problems) > 0 {
		t.Errorf("after an hour: %q", causes(b.Problems))
	}
}
