//go:build unix

package store

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

const referenceGroups, ticksPerHour = 500, 360

// workload is a cluster of n topics of 20 partitions, and n one-member groups that
// each read two topics from three zones. Half the topics are idle. On the rest a
// partition has a random lag below 1,000, and its commit moves by as much.
type workload struct {
	insight.Cluster
	random *rand.Rand
	ticks  int
	moves  func(group int) bool
}

func newWorkload(n int) *workload { return newWideWorkload(n, 20) }

// newWideWorkload is newWorkload with topics of that many partitions.
func newWideWorkload(n int, partitions int32) *workload {
	w := &workload{random: rand.New(rand.NewPCG(5, 5))}
	w.Name, w.moves = "main", func(group int) bool { return group%2 == 1 }
	topic := func(i int) string { return fmt.Sprintf("company.orders.%04d", i%n) }
	for i := range n {
		w.Topics = append(w.Topics, insight.Topic{Topic: cluster.Topic{Name: topic(i), ID: topic(i)}})
		g := insight.Group{Name: fmt.Sprintf("service-%04d", i), MemberCount: cluster.Some(1)}
		g.Verdict, g.Members = insight.Healthy, []insight.Member{{Name: g.Name + "@10.0.0.1", ID: g.Name}}
		for _, name := range []string{topic(i), topic(i + 2)} {
			for p := range partitions {
				g.Partitions = append(g.Partitions, insight.Partition{
					TopicPartition: cluster.TopicPartition{Topic: name, Partition: p},
					Commit:         cluster.Some(w.random.Int64N(1e9)), Lag: partitionLag(0),
				})
			}
			for _, zone := range []string{"a", "b", "c"} {
				if i%2 == 1 {
					traffic := fetch(g.Name, 1e6)
					traffic.Topic, traffic.FromZone = name, zone
					w.Traffic = append(w.Traffic, traffic)
				}
			}
		}
		w.Groups = append(w.Groups, g)
	}
	w.At = midnight
	return w
}

// withAbandoned adds n groups without members, whose lag grows on 20 partitions.
func (w *workload) withAbandoned(n int) *workload {
	for i := range n {
		g := insight.Group{Name: fmt.Sprintf("test-%06d", i), Abandoned: true, MemberCount: cluster.Some(0), Partitions: w.Groups[1].Partitions[:20]}
		g.Verdict, g.Severity = insight.NoMembers, insight.Notice
		w.Groups = append(w.Groups, g)
	}
	return w
}

func (w *workload) next(interval time.Duration) *insight.Cluster {
	w.At = w.At.Truncate(interval).Add(interval + time.Duration(w.random.Int64N(int64(50*time.Millisecond))))
	w.Interval, w.Observed = interval, interval
	w.ticks++
	w.Groups = slices.Clone(w.Groups)
	for i := range w.Topics {
		g, t := &w.Groups[i], &w.Topics[i]
		noise := func(float64) float64 { return 0 }
		g.Records = measured[int64](0)
		if w.moves(i) {
			noise = func(limit float64) float64 { return w.random.Float64() * limit }
			g.Partitions = slices.Clone(g.Partitions)
			for j := range g.Partitions {
				p := &g.Partitions[j]
				p.Lag = partitionLag(int64(noise(1000)))
				p.Commit.Value += int64(noise(1000))
				g.Records.Value += p.Lag.Value
			}
		}
		g.Behind, g.Poll.Current = measured(time.Duration(noise(1e10))), measured(time.Duration(noise(5e9)))
		g.ProduceRate, g.ConsumeRate, g.Members[0].Poll = measured(noise(2000)), measured(noise(2000)), g.Poll
		t.RecordsPerSecond, t.BytesPerSecond = measured(noise(1000)), measured(noise(1e6))
		t.Batching = insight.Batching{RecordsPerBatch: measured(noise(50)), BytesPerBatch: measured(noise(16384))}
	}
	for i := len(w.Topics); i < len(w.Groups); i++ {
		g := &w.Groups[i]
		g.Partitions, g.ProduceRate, g.ConsumeRate = w.Groups[1].Partitions[:20], w.Groups[1].ProduceRate, measured(0.0)
		g.Records, g.Behind = measured(int64(i)+20_000*int64(w.ticks)), measured(w.At.Sub(midnight))
	}
	return &w.Cluster
}

// shapes are the clusters that saving and sealing are measured on.
var shapes = []struct {
	name string
	make func() *workload
}{
	{"usual", func() *workload { return newWorkload(referenceGroups) }},
	{"at-rest", func() *workload {
		w := newWorkload(referenceGroups)
		w.Traffic, w.moves = nil, func(int) bool { return false }
		return w
	}},
	{"abandoned", func() *workload { return newWorkload(50).withAbandoned(20_000) }},
	{"wide", func() *workload { return newWideWorkload(4, 18_000) }},
}

// cpuClock adds up the process's CPU time.
type cpuClock struct{ used time.Duration }

func (c *cpuClock) time(b *testing.B, work func()) {
	before := testkit.CPUTime(b)
	work()
	c.used += testkit.CPUTime(b) - before
}

func (c *cpuClock) report(b *testing.B) {
	b.ReportMetric(c.used.Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// referenceHour returns a store with one unsealed hour of the reference workload.
func referenceHour(b *testing.B) (*fixture, *workload) {
	f, w := newFixture(b, Retention{}), newWorkload(referenceGroups)
	for range ticksPerHour - 1 {
		f.save(w.next(10 * time.Second))
	}
	return f, w
}

// walBytes returns what has been written to the WAL of a store that never checkpoints it.
func (f *fixture) walBytes(work func()) int64 {
	f.sql(`PRAGMA wal_checkpoint(TRUNCATE); PRAGMA wal_autocheckpoint = 0`)
	work()
	return walSize(f.Store.path)
}

func (f *fixture) usedBytes() int64 {
	return f.number(`SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`)
}

// BenchmarkSave is best run with -benchtime 360x, which is an hour.
func BenchmarkSave(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			f, w := newFixture(b, Retention{}), shape.make()
			f.save(w.next(10 * time.Second))
			before := f.usedBytes()
			var cpu cpuClock
			defer cpu.report(b)
			written := f.walBytes(func() {
				for b.Loop() {
					c := w.next(10 * time.Second)
					cpu.time(b, func() { f.save(c) })
				}
			})
			b.ReportMetric(float64(f.usedBytes()-before)/1000/float64(b.N), "stored-kB/op")
			b.ReportMetric(float64(written)/1000/float64(b.N), "written-kB/op")
		})
	}
}

// heapGrowth returns how far the live heap rose during work, as collections found it.
func heapGrowth(work func()) uint64 {
	live := func() uint64 {
		sample := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
		runtimemetrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, done, peak := live(), make(chan struct{}), make(chan uint64)
	go func() {
		for highest := before; ; highest = max(highest, live()) {
			select {
			case <-done:
				peak <- highest
				return
			case <-time.After(time.Millisecond):
			}
		}
	}()
	work()
	close(done)
	return <-peak - before
}

func BenchmarkSealHour(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			var cpu cpuClock
			defer cpu.report(b)
			for b.Loop() {
				f, w := newFixture(b, Retention{}), shape.make()
				for range ticksPerHour - 1 {
					f.save(w.next(10 * time.Second))
				}
				f.restart() // so that the heap holds nothing but the seal
				written := f.walBytes(func() {
					growth := heapGrowth(func() {
						cpu.time(b, func() { f.ok(f.sealCluster(b.Context(), 1, midnight.Add(time.Hour).UnixMilli())) })
					})
					b.ReportMetric(float64(growth)/(1<<20), "live-MiB")
				})
				b.ReportMetric(float64(written)/1e6, "written-MB")
				// Whole pages, so that indexes and slack count.
				before := f.usedBytes()
				f.sql(`DELETE FROM detail`)
				b.ReportMetric(float64(before-f.usedBytes())/1e6, "detail-MB")
			}
		})
	}
}

// BenchmarkAbandonedDay gives what a day of one abandoned group adds to the rollups.
func BenchmarkAbandonedDay(b *testing.B) {
	const groups = 200
	for b.Loop() {
		f, w := newFixture(b, Retention{}), newWorkload(2).withAbandoned(groups)
		for range 24*12 - 1 {
			c := w.next(5 * time.Minute)
			for i := len(c.Topics); i < len(c.Groups); i++ { // the topic is not written at an even pace
				c.Groups[i].Records.Value += w.random.Int64N(10_000)
			}
			f.save(c)
		}
		f.maintain(midnight.Add(day))
		f.sql(`DELETE FROM rollups WHERE entity_id NOT IN (SELECT id FROM entities WHERE name LIKE 'test-%'); VACUUM`)
		for unit, step := range map[string]time.Duration{"five-minute-B": 5 * time.Minute, "hourly-B": time.Hour} {
			before := f.usedBytes()
			f.sql(`DELETE FROM rollups WHERE step = ?`, step.Milliseconds())
			f.sql(`VACUUM`) // so that the pages that the two steps share count
			b.ReportMetric(float64(before-f.usedBytes())/groups, unit)
		}
	}
}

// BenchmarkSealOldTicks seals ten minutes of a wide group, as format 4 stored them.
func BenchmarkSealOldTicks(b *testing.B) {
	for b.Loop() {
		f := newFixture(b, Retention{})
		f.save(cycle(midnight, time.Minute, 0))
		for i := range int64(60) {
			main, partitions := oldTick(2, 288_000, i*i)
			f.sql(`INSERT INTO ticks (cluster_id, at, shard, data, partitions) VALUES (1, ?, 0, ?, ?)`, midnight.UnixMilli()+(i+1)*10_000, main, partitions)
		}
		growth := heapGrowth(func() { f.maintain(midnight.Add(time.Hour)) })
		b.ReportMetric(float64(growth)/(1<<20), "live-MiB")
	}
}

func BenchmarkRead(b *testing.B) {
	f, w := referenceHour(b)
	ofGroup := append(metrics(history.GroupLag, history.GroupSeverity), metrics(history.MemberPollGap, history.PartitionCommit)...)
	read := func(name string, m ...history.Metric) {
		b.Run(name, func(b *testing.B) {
			f.tb = b
			var cpu cpuClock
			defer cpu.report(b)
			for b.Loop() {
				cpu.time(b, func() {
					if len(f.series("service-0251", midnight, w.At, 360, m...)) == 0 {
						b.Fatal("no series")
					}
				})
			}
		})
		f.tb = b
	}
	read("unsealed/lag", history.GroupLag)
	read("unsealed/all", ofGroup...)
	f.maintain(midnight.Add(time.Hour))
	read("sealed/lag", history.GroupLag)
	read("sealed/all", ofGroup...)
}

// BenchmarkSeed saves two weeks of a small cluster, as the demo does.
func BenchmarkSeed(b *testing.B) {
	for _, every := range []int{144, 3000} {
		b.Run(fmt.Sprint("maintain-every-", every), func(b *testing.B) {
			var cpu cpuClock
			defer cpu.report(b)
			for b.Loop() {
				f, w := newFixture(b, Retention{}), newWorkload(20)
				for w.ticks < 3000 {
					interval := 10 * time.Minute
					if w.ticks >= 14*144 {
						interval = 30 * time.Second
					}
					c := w.next(interval)
					cpu.time(b, func() {
						f.save(c)
						if w.ticks%every == 0 {
							f.maintain(w.At)
						}
					})
				}
			}
		})
	}
}
