package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/store/internal/txn"
)

// SaveAlerts replaces the stored alerts, silences and outbox. It writes only the rows that changed.
func (s *Store) SaveAlerts(ctx context.Context, state alert.SavedState) error {
	type alertBody struct {
		*alert.Alert
		Version string `json:"version"`
	}
	type silenceBody struct {
		*alert.Silence
		Version string `json:"version"`
	}
	var alerts, silences []versionedRow
	for _, tracker := range state.Trackers {
		for i := range tracker.Alerts {
			a := alertBody{&tracker.Alerts[i], tracker.Alerts[i].Version()}
			alerts = append(alerts, versionedRow{rowKey{tracker.Cluster, a.ID}, a.Version, []any{a.Title, optionalTime(a.Fired), optionalTime(a.Resolved), asJSON{a}}})
		}
		for i := range tracker.Silences {
			b := silenceBody{&tracker.Silences[i], tracker.Silences[i].Version()}
			silences = append(silences, versionedRow{rowKey{tracker.Cluster, b.ID}, b.Version, []any{b.By, b.Why, b.Until.UnixMilli(), asJSON{b}}})
		}
	}
	return wrap("store alerts", s.write(ctx, func(t *txn.Tx) {
		saveChangedRows(t, "alerts", alerts)
		saveChangedRows(t, "alert_silences", silences)
		saveOutbox(t, state.Outbox)
	}))
}

type rowKey struct{ cluster, id string }

// versionedRow is an alert or a silence. Its body holds its id and version.
type versionedRow struct {
	rowKey
	version string
	columns []any // those after position and cluster
}

// saveChangedRows makes a table hold rows. A stored row keeps its position, and new ones go last.
func saveChangedRows(t *txn.Tx, table string, rows []versionedRow) {
	type storedRow struct {
		position int64
		version  string
	}
	stored, unwanted := map[rowKey]storedRow{}, map[int64]bool{}
	var key rowKey
	var row storedRow
	for range t.Rows(`SELECT position, cluster, ifnull(valid ->> 'id', ''), ifnull(valid ->> 'version', '')
		FROM (SELECT position, cluster, iif(json_valid(body), body, NULL) AS valid FROM `+table+`)`, nil, &row.position, &key.cluster, &key.id, &row.version) {
		stored[key], unwanted[row.position] = row, true
	}
	for _, r := range rows {
		var position any // nil takes the next one
		old, found := stored[r.rowKey]
		if found {
			position = old.position
			delete(unwanted, old.position)
		}
		if old.version != r.version {
			t.Exec(`INSERT OR REPLACE INTO `+table+` VALUES (?, ?, ?, ?, ?, ?)`, append([]any{position, r.cluster}, r.columns...)...)
		}
	}
	for position := range unwanted {
		t.Exec(`DELETE FROM `+table+` WHERE position = ?`, position)
	}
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
