//go:build unix

package store

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// BenchmarkTimers reads what a page does: the totals of all groups, and the cells of 50.
// It reports the size of one group's entry in a span.
func BenchmarkTimers(b *testing.B) {
	for _, n := range []int{500, 5000} {
		f, random := newFixture(b, Retention{}), rand.New(rand.NewPCG(1, 1))
		var groups []insight.Group
		var names []string
		for i := range n {
			names = append(names, fmt.Sprintf("service-%04d", i))
			groups = append(groups, polling(names[i], measured(time.Duration(random.IntN(5000))*time.Millisecond)))
		}
		end := midnight.Add(31*day - time.Second)
		f.saveGroups(end, 0, groups...)
		f.ok(f.write(b.Context(), func(t *txn.Tx) {
			var data []byte
			t.Get(`SELECT data FROM timers WHERE timer = 1`, nil, &data)
			for i, keep := range f.retention.timers() {
				step := timerSteps[i]
				for start := end.Add(-min(keep, 31*day)).UnixMilli() / step * step; start+step <= end.UnixMilli(); start += step {
					timerTable{t, 1, insight.PollTimer}.write(step, start, &timerSpan{since: start, until: start + step, data: data})
				}
			}
		}))
		for _, length := range []time.Duration{time.Hour, day, 7 * day, 30 * day} {
			b.Run(fmt.Sprintf("groups=%d/range=%v", n, length), func(b *testing.B) {
				b.ReportAllocs()
				var cpu cpuClock
				defer cpu.report(b)
				for b.Loop() {
					cpu.time(b, func() {
						f.polls(end.Add(-length), end)
						f.polls(end.Add(-length), end, names[:50]...)
					})
				}
				b.ReportMetric(float64(f.number(`SELECT max(length(data)) FROM timers`))/float64(n), "B/entry")
			})
		}
	}
}
