//go:build unix

package store

import (
	"fmt"
	"math/rand/v2"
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
	random  *rand.Rand
	ticks   int
	samples int // in each cycle
}

func newWorkload(n int) *workload {
	w := &workload{random: rand.New(rand.NewPCG(5, 5)), samples: 3 + n*(4+7+1+2*40)}
	w.Name = "main"
	topic := func(i int) string { return fmt.Sprintf("company.orders.%04d", i%n) }
	for i := range n {
		w.Topics = append(w.Topics, insight.Topic{Topic: cluster.Topic{Name: topic(i), ID: topic(i)}})
		g := insight.Group{Name: fmt.Sprintf("service-%04d", i), MemberCount: cluster.Some(1)}
		g.Verdict, g.Members = insight.Healthy, []insight.Member{{Name: g.Name + "@10.0.0.1", ID: g.Name}}
		for _, name := range []string{topic(i), topic(i + 2)} {
			for p := range int32(20) {
				g.Partitions = append(g.Partitions, insight.Partition{
					TopicPartition: cluster.TopicPartition{Topic: name, Partition: p},
					Commit:         cluster.Some(w.random.Int64N(1e9)),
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

func (w *workload) next(interval time.Duration) *insight.Cluster {
	w.At = w.At.Truncate(interval).Add(interval + time.Duration(w.random.Int64N(int64(50*time.Millisecond))))
	w.Interval, w.Observed = interval, interval
	w.ticks++
	for i := range w.Groups {
		noise := func(limit float64) float64 { return float64(i%2) * w.random.Float64() * limit }
		g, t := &w.Groups[i], &w.Topics[i]
		g.Records = measured[int64](0)
		for j := range g.Partitions {
			p := &g.Partitions[j]
			p.Lag = partitionLag(int64(noise(1000)))
			p.Commit.Value += int64(noise(1000))
			g.Records.Value += p.Lag.Value
		}
		g.Behind, g.Poll.Current = measured(time.Duration(noise(1e10))), measured(time.Duration(noise(5e9)))
		g.ProduceRate, g.ConsumeRate, g.Members[0].Poll = measured(noise(2000)), measured(noise(2000)), g.Poll
		t.RecordsPerSecond, t.BytesPerSecond = measured(noise(1000)), measured(noise(1e6))
		t.Batching = insight.Batching{RecordsPerBatch: measured(noise(50)), BytesPerBatch: measured(noise(16384))}
	}
	return &w.Cluster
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

func BenchmarkSave(b *testing.B) {
	f, w := newFixture(b, Retention{}), newWorkload(referenceGroups)
	f.save(w.next(10 * time.Second))
	b.ReportAllocs()
	var cpu cpuClock
	defer cpu.report(b)
	for b.Loop() {
		b.StopTimer()
		c := w.next(10 * time.Second)
		b.StartTimer()
		cpu.time(b, func() { f.save(c) })
	}
	b.ReportMetric(float64(f.number(`SELECT sum(length(data) + length(partitions)) FROM ticks`))/float64(w.ticks*w.samples), "B/sample")
}

func BenchmarkSealHour(b *testing.B) {
	var cpu cpuClock
	defer cpu.report(b)
	for b.Loop() {
		b.StopTimer()
		f, w := referenceHour(b)
		b.StartTimer()
		cpu.time(b, func() { f.maintain(midnight.Add(time.Hour)) })
		b.StopTimer()
		// Whole pages, so that indexes and slack count.
		used := func() int64 {
			return f.number(`SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`)
		}
		before := used()
		f.sql(`DELETE FROM detail`)
		b.ReportMetric(float64(before-used())/float64(w.ticks*w.samples), "B/sample")
		b.StartTimer()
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
