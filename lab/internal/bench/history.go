package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
	"github.com/rackpulse/rackpulse/store"
)

const (
	day = 24 * time.Hour
	// These are the store's defaults.
	retentionDays, findingDays = 400, 90
	evidenceBytes              = 128 << 20
)

// HistoryCosts holds the measurements with all features on and full history.
type HistoryCosts struct {
	Stored
	FileBytes int64
	// Restart is the time from process start to an overview page with a fresh collection.
	Restart            time.Duration
	Pages              []PageTime // slowest first
	Chart, Week, Costs time.Duration
	Scrape             time.Duration // of /metrics
	Memory
	Load float64
}

// Stored is what the backfill command wrote.
type Stored struct {
	Samples     int64 `json:"samples"`
	DetailBytes int64 `json:"detail_bytes"`
	RollupBytes int64 `json:"rollup_bytes"`
	CostBytes   int64 `json:"cost_bytes"`
}

// DatabaseBytes estimates the database size at full retention: the file, plus the
// series that were not written, plus the size limit of findings' evidence.
func (r Result) DatabaseBytes() int64 {
	h := r.History
	leftOut := max(int64(r.Groups-r.HistoryGroups), 0)
	return h.FileBytes + (h.DetailBytes+h.RollupBytes)*leftOut/int64(r.HistoryGroups) + evidenceBytes
}

func (r *run) measureHistory(ctx context.Context, hour *simulatedHour) (_ *HistoryCosts, err error) {
	var h HistoryCosts
	r.Log.Info("repeating the hour over all of retention")
	h.Stored, err = r.fillHistory(ctx, hour)
	if err != nil {
		return nil, err
	}
	kafka, err := r.cluster.Serve(func(int64) {})
	if err != nil {
		return nil, err
	}
	defer kafka.Close()
	server, err := r.start(ctx, kafka.Addr(), hour.db, allFeatures)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()

	r.Log.Info("waiting for the past weeks' reports")
	if err := awaitReports(ctx, server); err != nil {
		return nil, err
	}
	r.Log.Info("restarting, and reading pages")
	h.Restart, err = median(3, func() (time.Duration, error) { return timeRestart(ctx, server) })
	if err != nil {
		return nil, err
	}
	if err := r.timePages(ctx, server, &h); err != nil {
		return nil, err
	}
	h.Memory, err = memoryOf(server.PID())
	if err != nil {
		return nil, err
	}
	if err := errors.Join(r.awaitFullCollection(ctx, server, allFeatures), checkPagesComplete(server), server.Stop(ctx)); err != nil {
		return nil, err
	}
	file, err := os.Stat(hour.db)
	if err != nil {
		return nil, err
	}
	h.FileBytes = file.Size()
	return &h, nil
}

// fillHistory backfills the full retention period. The last hour stays unsealed,
// which is the most unsealed data that a page ever reads.
func (r *run) fillHistory(ctx context.Context, hour *simulatedHour) (stored Stored, err error) {
	if _, err := hour.seal(ctx); err != nil {
		return stored, err
	}
	unsealed := time.Now().Add(-time.Hour)
	backfill := exec.CommandContext(ctx, r.path("backfill"), "-db", hour.db, "-subjects", strconv.Itoa(r.HistoryGroups),
		"-hour", fmt.Sprint(r.hour.UnixMilli()), "-until", fmt.Sprint(unsealed.UnixMilli()))
	backfill.Stderr = os.Stderr
	printed, err := backfill.Output()
	if err != nil {
		return stored, fmt.Errorf("backfill: %w", err)
	}
	if err := json.Unmarshal(printed, &stored); err != nil {
		return stored, err
	}

	return stored, withStore(ctx, hour.db, func(db *store.Store) error {
		for cycle := range cyclesPerHour {
			c := hour.repeat(cycle)
			c.At = unsealed.Add(time.Duration(cycle) * storedInterval)
			if cycle < findingDays {
				c.Events, c.Ended = r.inventDay(cycle, c.Findings)
			}
			if err := db.Save(ctx, c, store.Checkpoint{Ledger: hour.checkpoint.Ledger}); err != nil {
				return err
			}
		}
		return db.SaveMemory(ctx, clusterName, hour.checkpoint.Memory)
	})
}

// inventDay generates the events and findings of a past day. Each group rebalances
// daily, and once a week has a finding copied from the first example.
func (r *run) inventDay(daysAgo int, examples []insight.Finding) (events []insight.Event, ended []insight.Finding) {
	began := r.hour.Add(-time.Duration(daysAgo+1) * day)
	for group := range r.Groups {
		name, at := synthetic.GroupName(group), began.Add(day*time.Duration(group)/time.Duration(r.Groups))
		id := fmt.Sprintf("%08x%08x", daysAgo, group)
		events = append(events, insight.Event{
			ID: id, Kind: insight.RebalanceEvent, At: at, End: at, Group: name, Summary: name + " rebalanced: 1 member joined.",
			Rebalance: &insight.Rebalance{Rounds: 1, Joins: 1, Joined: []string{"consumer-" + name}},
		})
		if (group+daysAgo)%7 == 0 && len(examples) > 0 {
			f := examples[0]
			f.ID, f.Title, f.Groups, f.Since, f.Opened, f.End = id, name, []string{name}, at, at, at.Add(10*time.Minute)
			ended = append(ended, f)
		}
	}
	return events, ended
}

// awaitReports returns once the binary has issued a report for each week of the history.
func awaitReports(ctx context.Context, server *product.Server) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		var archive struct{ Total int }
		body, err := server.Get(ctx, "/api/v1/clusters/"+clusterName+"/reports")
		if err == nil {
			err = json.Unmarshal(body, &archive)
		}
		if err != nil || archive.Total >= retentionDays/7-1 {
			return err
		}
		if err := sleep(ctx, 200*time.Millisecond); err != nil {
			return fmt.Errorf("only %d weeks were issued: %w", archive.Total, err)
		}
	}
}

func timeRestart(ctx context.Context, server *product.Server) (time.Duration, error) {
	if err := server.Stop(ctx); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := server.Restart(ctx); err != nil {
		return 0, err
	}
	if _, err := server.AwaitCollection(ctx, began); err != nil {
		return 0, err
	}
	_, err := server.Get(ctx, clusterPath)
	return time.Since(began), err
}
