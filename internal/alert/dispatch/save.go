package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	// The timers of open alerts are saved this often. Any other change is saved at once.
	saveEvery   = time.Minute
	saveRetry   = 10 * time.Second
	saveTimeout = 30 * time.Second
)

func (d *Dispatcher) saveIsDue(now time.Time) bool {
	switch {
	case d.saving.failure != "":
		return d.saving.ready(now, saveRetry)
	case d.unsaved:
		return !d.saving.busy
	}
	return d.saving.ready(now, saveEvery)
}

func (d *Dispatcher) snapshot() alert.SavedState {
	state := alert.SavedState{Outbox: slices.Clone(d.outbox)}
	for _, t := range d.trackers {
		state.Trackers = append(state.Trackers, t.Clone())
	}
	return state
}

// Merge adds saved state that could not be read at start-up, and returns the combined
// state. Its queued messages get new ids. Its alerts are dropped where the subject already has
// one.
func (d *Dispatcher) Merge(stored alert.SavedState) alert.SavedState {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, old := range stored.Trackers {
		t := d.tracker(old.Cluster)
		superseded := func(a alert.Alert) bool {
			return slices.ContainsFunc(t.Alerts, func(newer alert.Alert) bool { return newer.Subject == a.Subject })
		}
		t.Alerts = append(slices.DeleteFunc(old.Alerts, superseded), t.Alerts...)
		t.Silences = append(old.Silences, t.Silences...)
	}
	for _, delivery := range stored.Outbox {
		if delivery.Outcome == alert.Queued {
			d.outbox.add(delivery)
		}
	}
	d.followRenames()
	return d.snapshot()
}

var errSaveHangs = fmt.Errorf("the database has not answered for %s", human.Duration(saveTimeout))

// save returns the job that stores the current state. A write to a hanging disk cannot be
// cancelled, so the job ends after saveTimeout, and the slot stays busy until the write returns.
func (d *Dispatcher) save() job {
	state := d.snapshot()
	d.saving.begin(time.Now())
	d.unsaved = false
	const failed, recovered = "alerts cannot be stored; they are still sent", "alerts are being stored again"
	return func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
		go func() {
			defer cancel()
			err := d.archive.SaveAlerts(ctx, state)
			d.mu.Lock()
			defer d.mu.Unlock()
			d.saving.finish(err, d.log, failed, recovered)
		}()
		<-ctx.Done()
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.saving.busy && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			d.saving.record(errSaveHangs, d.log, failed, recovered)
		}
	}
}
