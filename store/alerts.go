package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// SaveAlerts replaces the stored alerts, silences and outbox.
func (s *Store) SaveAlerts(ctx context.Context, state alert.SavedState) error {
	return wrap("store alerts", s.write(ctx, func(t *txn.Tx) {
		t.Exec(`DELETE FROM alerts; DELETE FROM alert_silences`)
		for _, tracker := range state.Trackers {
			for _, a := range tracker.Alerts {
				t.Exec(`INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?)`, tracker.Cluster, a.Title, optionalTime(a.Fired), optionalTime(a.Resolved), asJSON{&a})
			}
			for _, silence := range tracker.Silences {
				t.Exec(`INSERT INTO alert_silences VALUES (NULL, ?, ?, ?, ?, ?)`, tracker.Cluster, silence.By, silence.Why, silence.Until.UnixMilli(), asJSON{&silence})
			}
		}
		saveOutbox(t, state.Outbox)
	}))
}

// saveOutbox writes only the rows that differ, as the outbox may be long.
func saveOutbox(t *txn.Tx, outbox []alert.Delivery) {
	type progress struct {
		outcome  alert.Outcome
		attempts int
	}
	stored := map[int64]progress{}
	var id int64
	var p progress
	for range t.Rows(`SELECT id, outcome, attempts FROM alert_outbox`, nil, &id, &p.outcome, &p.attempts) {
		stored[id] = p
	}
	for _, d := range outbox {
		if stored[d.ID] != (progress{d.Outcome, d.Attempts}) {
			t.Exec(`INSERT OR REPLACE INTO alert_outbox VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
				d.ID, d.Notice.Notified.Channel, d.Outcome, d.Attempts, optionalTime(d.Tried), optionalTime(d.Due), d.Failure, asJSON{d.Notice})
		}
		delete(stored, d.ID)
	}
	for id := range stored {
		t.Exec(`DELETE FROM alert_outbox WHERE id = ?`, id)
	}
}

// Alerts returns what SaveAlerts stored, and the number of damaged rows that it leaves out.
func (s *Store) Alerts(ctx context.Context) (state alert.SavedState, damaged int, err error) {
	var cluster string
	var body []byte
	trackerOfRow := func() *alert.Tracker {
		i := slices.IndexFunc(state.Trackers, func(tracker alert.Tracker) bool { return tracker.Cluster == cluster })
		if i < 0 {
			i, state.Trackers = len(state.Trackers), append(state.Trackers, alert.Tracker{Cluster: cluster})
		}
		return &state.Trackers[i]
	}
	decode := func(into any) bool {
		ok := json.Unmarshal(body, into) == nil
		if !ok {
			damaged++
		}
		return ok
	}
	err = s.read(ctx, func(t *txn.Tx) {
		for range t.Rows(`SELECT cluster, body FROM alerts ORDER BY position`, nil, &cluster, &body) {
			a, tracker := alert.Alert{}, trackerOfRow()
			if decode(&a) {
				tracker.Alerts = append(tracker.Alerts, a)
			}
		}
		for range t.Rows(`SELECT cluster, body FROM alert_silences ORDER BY position`, nil, &cluster, &body) {
			silence, tracker := alert.Silence{}, trackerOfRow()
			if decode(&silence) {
				tracker.Silences = append(tracker.Silences, silence)
			}
		}
		var d alert.Delivery
		for range t.Rows(`SELECT id, outcome, attempts, tried, due, failure, notice FROM alert_outbox ORDER BY id`, nil,
			&d.ID, &d.Outcome, &d.Attempts, asTime{&d.Tried}, asTime{&d.Due}, &d.Failure, &body) {
			d.Notice = alert.Notice{}
			if decode(&d.Notice) {
				state.Outbox = append(state.Outbox, d)
			}
		}
	})
	return state, damaged, wrap("read alerts", err)
}
