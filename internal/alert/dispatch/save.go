package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
)

const (
	// The progress of open alerts is stored this often; all else at once.
	saveEvery   = time.Minute
	saveRetry   = 10 * time.Second
	saveTimeout = 30 * time.Second
)

func (d *Dispatcher) saveIsDue(now time.Time) bool {
	switch {
	case d.storing.failure != "":
		return d.storing.rested(now, saveRetry)
	case d.unsaved:
		return !d.storing.busy
	}
	return d.storing.rested(now, saveEvery)
}

// save returns the job that stores the ledger as it is now.
func (d *Dispatcher) save() job {
	ledger := alert.Ledger{Outbox: slices.Clone(d.outbox.deliveries)}
	for _, b := range d.books {
		ledger.Books = append(ledger.Books, b.Clone())
	}
	d.storing.begin(time.Now())
	d.unsaved = false
	return func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
		defer cancel()
		err := d.archive.SaveAlerts(ctx, ledger)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.storing.finish(err, d.log, "alerts cannot be stored; they are still sent", "alerts are being stored again")
	}
}
