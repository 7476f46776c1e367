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
	// Looking at the clock every minute, and not sleeping until the week is due,
	// survives a suspended machine and finds the revisions of another process.
	lookEvery = time.Minute
	// patience is how long a due week waits for the collection that closes it.
	patience = 15 * time.Minute
	// longestCatchUp keeps a wild clock from issuing decades.
	longestCatchUp = longestRange * day
)

// Publisher issues one cluster's weeks as they fall due, and delivers them. All
// that it must remember is in the archive.
type Publisher struct {
	Desk     *Generator
	Cluster  func() *insight.Cluster // the present
	Channels []Channel
	Log      *slog.Logger
}

// Run works until ctx ends. It lets a delivery in flight finish.
func (p *Publisher) Run(ctx context.Context) {
	started := time.Now()
	// Actions are checked against the live cluster, so give that a moment to be seen.
	for seen := false; !seen && time.Since(started) < patience; {
		seen = !p.Cluster().At.IsZero()
		if !sleep(ctx, time.Second) {
			return
		}
	}
	for lastFailure := ""; ; {
		switch err := errors.Join(p.issueDue(ctx, started), p.deliverAll(ctx)); {
		case err == nil:
			lastFailure = ""
		case ctx.Err() == nil && err.Error() != lastFailure:
			lastFailure = err.Error()
			p.Log.Error("the weekly report is held up; still trying", "error", err)
		}
		if !sleep(ctx, time.Until(time.Now().Truncate(lookEvery).Add(lookEvery))) {
			return
		}
	}
}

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
	c, schedule, now := p.Cluster(), p.Desk.Schedule, time.Now()
	week, first, err := p.Desk.next(ctx, c.Name, now)
	if err != nil {
		return err
	}
	for ; !now.Before(schedule.due(week)); week = schedule.after(week.To) {
		if now.Before(latest(schedule.due(week), started).Add(patience)) {
			if closed, err := p.Desk.closed(ctx, c.Name, week); !closed {
				return err
			}
		}
		r, err := p.Desk.Draft(ctx, c, week, "", now)
		if err != nil {
			return fmt.Errorf("make the week of %s: %w", week.FirstDay, err)
		}
		if first = first && r.Coverage.ObservedSeconds == 0; first {
			continue // the archive begins with the first week that was observed
		}
		r.Revision = 1
		newest := now.Before(schedule.due(schedule.after(week.To)))
		if err := p.Desk.SaveReport(ctx, r, withheld(r, newest)); err != nil {
			return err
		}
		p.Log.Info("issued the weekly report", "week", string(week.FirstDay))
	}
	return nil
}

// next returns the week to issue next, and whether it would be the first.
func (d *Generator) next(ctx context.Context, cluster string, now time.Time) (week Period, first bool, err error) {
	entries, err := d.Reports(ctx, cluster)
	if err != nil {
		return week, false, err
	}
	oldest := now.Add(-longestCatchUp)
	if len(entries) > 0 && entries[0].Period.To.After(oldest) {
		return d.Schedule.after(entries[0].Period.To), false, nil
	}
	began, err := d.TrafficBegan(ctx, cluster)
	if began.IsZero() {
		began = now
	}
	return d.Schedule.WeekOf(latest(began, oldest)), true, err
}

// closed reports whether a collection from after the week is stored. Until then,
// more of the week's traffic may arrive.
func (d *Generator) closed(ctx context.Context, cluster string, week Period) (bool, error) {
	traffic, err := d.Traffic(ctx, cluster, history.Range{From: week.To.Add(-time.Hour), To: week.To})
	return err == nil && !traffic.Range.To.Before(week.To), err
}
