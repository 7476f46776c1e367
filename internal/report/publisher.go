package report

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// Polling the clock, instead of sleeping until the week is due, survives a suspended machine and
	// finds revisions that another process issued.
	pollInterval = time.Minute
	// maxCollectionWait is how long a due week waits for its last collection.
	maxCollectionWait = 15 * time.Minute
	// maxCatchUp stops a wrong clock from issuing decades of reports.
	maxCatchUp = maxRangeDays * day
)

// Publisher issues and delivers one cluster's weekly reports as they fall due. It keeps all its
// state in the archive.
type Publisher struct {
	Generator    *Generator
	Cluster      func() *insight.Cluster // returns the latest collection
	Destinations []Destination
	Log          *slog.Logger
}

// Run issues and delivers reports until ctx ends. It lets a delivery in progress finish.
func (p *Publisher) Run(ctx context.Context) {
	started := time.Now()
	// Actions are checked against the live cluster, so wait for its first collection.
	for seen := false; !seen && time.Since(started) < maxCollectionWait; {
		seen = !p.Cluster().At.IsZero()
		if !sleep(ctx, time.Second) {
			return
		}
	}
	for lastFailure := ""; ; {
		err := errors.Join(p.reviseHeld(ctx), p.issueDue(ctx, started), p.deliverAll(ctx))
		switch {
		case err == nil:
			lastFailure = ""
		case ctx.Err() == nil && err.Error() != lastFailure:
			lastFailure = err.Error()
			p.Log.Error("the weekly report cannot be issued or sent yet; still trying", "error", err)
		}
		if !sleep(ctx, time.Until(time.Now().Truncate(pollInterval).Add(pollInterval))) {
			return
		}
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// issueDue issues every week that is due, oldest first.
func (p *Publisher) issueDue(ctx context.Context, started time.Time) error {
	c, schedule, now := p.Cluster(), p.Generator.Schedule, time.Now()
	week, first, err := p.Generator.nextWeek(ctx, c.Name, now)
	if err != nil {
		return err
	}
	for ; !now.Before(schedule.due(week)); week = schedule.weekAfter(week.To) {
		if now.Before(latest(schedule.due(week), started).Add(maxCollectionWait)) {
			if complete, err := p.Generator.weekComplete(ctx, c.Name, week); !complete {
				return err
			}
		}
		b, err := p.Generator.read(ctx, c, week, p.Generator.Price.For(c), now)
		if err != nil {
			return fmt.Errorf("make the week of %s: %w", week.FirstDay, err)
		}
		r := b.compose("")
		if first && r.Coverage.ObservedSeconds == 0 {
			continue // the archive begins with the first week that was observed
		}
		first = false
		r.Revision = 1
		newest := now.Before(schedule.due(schedule.weekAfter(week.To)))
		if err := p.Generator.issue(ctx, b, r, withholdReason(r, newest)); err != nil {
			return err
		}
		p.Log.Info("issued the weekly report", "week", string(week.FirstDay))
	}
	return nil
}

// nextWeek returns the week to issue next, and whether it would be the first.
func (g *Generator) nextWeek(ctx context.Context, cluster string, now time.Time) (week Period, first bool, err error) {
	entries, err := g.Reports(ctx, cluster)
	if err != nil {
		return week, false, err
	}
	oldest := now.Add(-maxCatchUp)
	if len(entries) > 0 && entries[0].Period.To.After(oldest) {
		return g.Schedule.weekAfter(entries[0].Period.To), false, nil
	}
	began, err := g.TrafficBegan(ctx, cluster)
	if began.IsZero() {
		began = now
	}
	return g.Schedule.WeekOf(latest(began, oldest)), true, err
}

// weekComplete reports whether a collection from after the week is stored. Until then, more of the
// week's traffic may arrive.
func (g *Generator) weekComplete(ctx context.Context, cluster string, week Period) (bool, error) {
	traffic, err := g.Traffic(ctx, cluster, history.Range{From: week.To.Add(-time.Hour), To: week.To})
	return err == nil && !traffic.Range.To.Before(week.To), err
}
