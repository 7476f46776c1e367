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

func (d *Dispatcher) ledger() alert.Ledger {
	ledger := alert.Ledger{Outbox: slices.Clone(d.outbox.deliveries)}
	for _, b := range d.books {
		ledger.Books = append(ledger.Books, b.Clone())
	}
	return ledger
}

// Adopt takes in a ledger that was stored before New but read only since, and
// returns the whole. Its queued messages get new ids, and an alert whose subject
// has one of this run is dropped.
func (d *Dispatcher) Adopt(stored alert.Ledger) alert.Ledger {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, old := range stored.Books {
		b := d.book(old.Cluster)
		superseded := func(a alert.Alert) bool {
			return slices.ContainsFunc(b.Alerts, func(newer alert.Alert) bool { return newer.Subject == a.Subject })
		}
		b.Alerts = append(slices.DeleteFunc(old.Alerts, superseded), b.Alerts...)
		b.Silences = append(old.Silences, b.Silences...)
	}
	for _, delivery := range stored.Outbox {
		if delivery.Outcome == alert.Queued {
			d.outbox.add(delivery)
		}
	}
	d.readdress()
	return d.ledger()
}

// save returns the job that stores the ledger as it is now.
func (d *Dispatcher) save() job {
	ledger := d.ledger()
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
