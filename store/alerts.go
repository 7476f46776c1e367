package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"github.com/rackpulse/rackpulse/internal/alert"
)

// SaveAlerts replaces the stored alerts, silences and outbox with the ledger's.
func (s *Store) SaveAlerts(ctx context.Context, ledger alert.SavedState) error {
	return wrap("store alerts", s.write(ctx, func(t txn) error {
		if err := t.exec(`DELETE FROM alerts; DELETE FROM alert_silences`); err != nil {
			return err
		}
		for i := range ledger.Trackers {
			if err := saveTracker(t, &ledger.Trackers[i]); err != nil {
				return err
			}
		}
		return saveOutbox(t, ledger.Outbox)
	}))
}

func saveTracker(t txn, tracker *alert.Tracker) error {
	for i := range tracker.Alerts {
		a := &tracker.Alerts[i]
		err := t.exec(`INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?)`, tracker.Cluster, a.Title, optionalTime(a.Fired), optionalTime(a.Resolved), asJSON{a})
		if err != nil {
			return err
		}
	}
	for i := range tracker.Silences {
		silence := &tracker.Silences[i]
		err := t.exec(`INSERT INTO alert_silences VALUES (NULL, ?, ?, ?, ?, ?)`, tracker.Cluster, silence.By, silence.Why, silence.Until.UnixMilli(), asJSON{silence})
		if err != nil {
			return err
		}
	}
	return nil
}

// saveOutbox writes only the rows that differ, as the outbox may be long.
func saveOutbox(t txn, outbox []alert.Delivery) error {
	type progress struct {
		outcome  alert.Outcome
		attempts int
	}
	stored := map[int64]progress{}
	var id int64
	var p progress
	if err := t.each(`SELECT id, outcome, attempts FROM alert_outbox`, nil, func() { stored[id] = p }, &id, &p.outcome, &p.attempts); err != nil {
		return err
	}
	for i := range outbox {
		d := &outbox[i]
		same := stored[d.ID] == progress{d.Outcome, d.Attempts}
		delete(stored, d.ID)
		if same {
			continue
		}
		err := t.exec(`INSERT OR REPLACE INTO alert_outbox VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			d.ID, d.Notice.Notified.Channel, d.Outcome, d.Attempts, optionalTime(d.Tried), optionalTime(d.Due), d.Failure, asJSON{d.Notice})
		if err != nil {
			return err
		}
	}
	for id := range stored {
		if err := t.exec(`DELETE FROM alert_outbox WHERE id = ?`, id); err != nil {
			return err
		}
	}
	return nil
}

// Alerts returns the stored ledger, and the number of damaged rows that it leaves out.
func (s *Store) Alerts(ctx context.Context) (ledger alert.SavedState, damaged int, err error) {
	var cluster string
	var body []byte
	trackerOfRow := func() *alert.Tracker {
		i := slices.IndexFunc(ledger.Trackers, func(tracker alert.Tracker) bool { return tracker.Cluster == cluster })
		if i < 0 {
			i, ledger.Trackers = len(ledger.Trackers), append(ledger.Trackers, alert.Tracker{Cluster: cluster})
		}
		return &ledger.Trackers[i]
	}
	decode := func(into any) bool {
		ok := json.Unmarshal(body, into) == nil
		if !ok {
			damaged++
		}
		return ok
	}
	err = s.read(ctx, func(t txn) error {
		if err := t.each(`SELECT cluster, body FROM alerts ORDER BY position`, nil, func() {
			a, tracker := alert.Alert{}, trackerOfRow()
			if decode(&a) {
				tracker.Alerts = append(tracker.Alerts, a)
			}
		}, &cluster, &body); err != nil {
			return err
		}
		if err := t.each(`SELECT cluster, body FROM alert_silences ORDER BY position`, nil, func() {
			silence, tracker := alert.Silence{}, trackerOfRow()
			if decode(&silence) {
				tracker.Silences = append(tracker.Silences, silence)
			}
		}, &cluster, &body); err != nil {
			return err
		}
		var d alert.Delivery
		var tried, due sql.NullInt64
		return t.each(`SELECT id, outcome, attempts, tried, due, failure, notice FROM alert_outbox ORDER BY id`, nil, func() {
			d.Notice, d.Tried, d.Due = alert.Notice{}, timeOrZero(tried), timeOrZero(due)
			if decode(&d.Notice) {
				ledger.Outbox = append(ledger.Outbox, d)
			}
		}, &d.ID, &d.Outcome, &d.Attempts, &tried, &due, &d.Failure, &body)
	})
	return ledger, damaged, wrap("read alerts", err)
}
