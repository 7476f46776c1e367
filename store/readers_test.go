package store

import (
	"sync"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Readers share the sum cache, the route cache and pooled buffers.
func TestReadersDoNotDisturbEachOther(t *testing.T) {
	f := newFixture(t, Retention{})
	const readers = 4
	for hour := range int64(readers) {
		c := cycle(midnight.Add(time.Duration(hour+1)*time.Hour), time.Hour, hour)
		c.Traffic, c.Observed = []insight.Traffic{fetch("billing", 420)}, time.Hour
		f.save(c)
	}
	f.maintain(midnight.Add(3 * time.Hour))

	var reading sync.WaitGroup
	for reader := range int64(readers) {
		at := midnight.Add(time.Duration(reader+1) * time.Hour)
		reading.Go(func() {
			for range 20 {
				traffic, err := f.Traffic(t.Context(), "main", history.Range{From: midnight, To: at})
				equal(t, "error", err, nil)
				equal(t, "routes", traffic.Routes, []insight.Traffic{fetch("billing", 420*(reader+1))})

				lag := float64(reader)
				found, err := f.Series(t.Context(), history.SeriesQuery{
					Cluster: "main", Subject: "billing", Metrics: []history.Metric{history.GroupLag}, Range: history.Range{From: at, To: at},
				})
				equal(t, "error", err, nil)
				equal(t, "lag", found, []history.Series{{
					Metric: history.GroupLag, Points: []history.Point{{At: at, Span: time.Hour, Min: lag, Mean: lag, Max: lag}},
				}})
			}
		})
	}
	reading.Wait()
}
