package report_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/store"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var (
	monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	prod   = &insight.Cluster{Name: "prod", At: monday}
)

// rig is a desk on a real database.
type rig struct {
	report.Generator
	t    *testing.T
	path string
	db   *store.Store
	mail *channel
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, path: filepath.Join(t.TempDir(), "r.db"), mail: &channel{name: "mail"}}
	r.Schedule = report.DefaultSchedule
	r.Price, _ = pricing.Preset("aws")
	r.open()
	t.Cleanup(func() { r.ok(r.db.Close()) })
	return r
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	var err error
	r.db, err = store.Open(r.t.Context(), r.path, store.Retention{})
	r.ok(err)
	r.Archive = r.db
}

// reading is a group's GiB, and how many of them cross.
func reading(group, team string, gib, crossing int64) insight.Traffic {
	crossing *= pricing.GiB
	return insight.Traffic{
		Route:  insight.Route{Kind: insight.Fetch, Group: group, Topic: "orders", Team: team, Link: insight.NoClientRack, Evidence: cluster.Inferred},
		Volume: insight.Volume{Bytes: gib * pricing.GiB, CrossZone: crossing, CrossZoneLow: crossing, CrossZoneHigh: crossing},
	}
}

// observe stores traffic that is spread evenly over a time.
func (r *rig) observe(from time.Time, length time.Duration, traffic ...insight.Traffic) {
	r.t.Helper()
	r.ok(r.db.Save(r.t.Context(), &insight.Cluster{Name: "prod", At: from.Add(length), Observed: length, Traffic: traffic}, store.Checkpoint{}))
}

// run is one life of the server, within a bubble. It ends with the database reopened.
func (r *rig) run(from time.Time, length time.Duration, others ...report.Channel) {
	time.Sleep(time.Until(from))
	ctx, stop := context.WithTimeout(r.t.Context(), length+2*time.Second)
	defer stop()
	publisher := report.Publisher{
		Desk: &r.Generator, Cluster: func() *insight.Cluster { return prod },
		Channels: append(others, r.mail), Log: slog.New(slog.DiscardHandler),
	}
	publisher.Run(ctx)
	synctest.Wait()
	r.ok(r.db.Close())
	r.open()
}

// archive spells each entry on a line, oldest last.
func (r *rig) archive() (lines []string) {
	entries, err := r.Reports(r.t.Context(), "prod")
	r.ok(err)
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%s r%d %s at %s: %s", e.Period.FirstDay, e.Revision, e.Total(), e.MadeAt.Format("01-02 15:04"), e.Delivery()))
	}
	return lines
}

type channel struct {
	name string
	fail func(attempt int) error

	mu       sync.Mutex
	attempts []string
}

func (c *channel) Name() string { return c.name }

func (c *channel) Send(_ context.Context, r *report.Report) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attempts = append(c.attempts, fmt.Sprintf("%s r%d at %s", r.Period.FirstDay, r.Revision, time.Now().UTC().Format("01-02 15:04")))
	if c.fail != nil {
		return c.fail(len(c.attempts))
	}
	return nil
}

func awsAt(perGiB float64) pricing.Price {
	price, _ := pricing.Preset("aws")
	price.PerGiB = perGiB
	return price
}
