package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

func TestAlertsReadBackAsTheyWereLastSaved(t *testing.T) {
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	policy := &alert.Policy{Channels: []alert.Channel{{Name: "chat", Service: alert.Slack}}}
	tracker := alert.Tracker{Cluster: "prod"}
	notices := tracker.Step(policy, alerttest.Cluster(now, alerttest.Stalled("a"), alerttest.Stalled("bad\xff"), alerttest.Stalled("c")), now)
	record := alert.Note{By: "on-call", Why: "a release", Until: now.Add(time.Hour)}
	_, err := tracker.Silence(alert.Silence{Note: record, Groups: "b*"}, tracker.Alerts[1].ID, now)
	testkit.Must(t, err)
	_, err = tracker.Acknowledge(policy, tracker.Alerts[0].ID, record, now)
	testkit.Must(t, err)
	ledger := alert.SavedState{Trackers: []alert.Tracker{tracker}}
	for i, n := range notices {
		ledger.Outbox = append(ledger.Outbox, alert.Delivery{ID: int64(i + 1), Notice: n, Outcome: alert.Queued})
	}

	path := filepath.Join(t.TempDir(), "r.db")
	db, err := Open(t.Context(), path, Retention{})
	testkit.Must(t, err)
	defer db.Close()
	check := func(wantDamaged int) {
		t.Helper()
		got, damaged, err := db.Alerts(t.Context())
		testkit.Must(t, err)
		if diff := cmp.Diff(ledger, got, cmpopts.IgnoreUnexported(alert.Tracker{})); diff != "" || damaged != wantDamaged {
			t.Errorf("%d rows are damaged; (-want +got):\n%s", damaged, diff)
		}
	}
	testkit.Must(t, db.SaveAlerts(t.Context(), ledger))
	check(0)

	ledger.Trackers[0].Alerts, ledger.Outbox = tracker.Alerts[1:], ledger.Outbox[1:]
	d := &ledger.Outbox[1]
	d.Attempts, d.Tried, d.Due, d.Failure = 1, now, now.Add(time.Minute), "refused"
	testkit.Must(t, db.SaveAlerts(t.Context(), ledger))
	check(0)

	_, err = db.writer.Exec(`UPDATE alert_outbox SET notice = '{' WHERE id = 2`)
	testkit.Must(t, err)
	ledger.Outbox = ledger.Outbox[1:]
	check(1)
}

func TestOnlyAlertsThatChangedAreWritten(t *testing.T) {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "r.db"), Retention{})
	testkit.Must(t, err)
	defer db.Close()
	changes := func() (rows int) {
		testkit.Must(t, db.writer.QueryRow(`SELECT total_changes()`).Scan(&rows))
		return rows
	}
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	policy, tracker := &alert.Policy{Timing: alert.DefaultTiming}, alert.Tracker{Cluster: "prod"}
	groups := []insight.Group{alerttest.Stalled("a"), alerttest.Stalled("b"), alerttest.Stalled("c")}
	wantWritten := func(what string, want int) {
		t.Helper()
		now = now.Add(10 * time.Second)
		tracker.Step(policy, alerttest.Cluster(now, groups...), now)
		before := changes()
		testkit.Must(t, db.SaveAlerts(t.Context(), alert.SavedState{Trackers: []alert.Tracker{tracker}}))
		if got := changes() - before; got != want {
			t.Errorf("%s wrote %d rows, want %d", what, got, want)
		}
	}
	wantWritten("three new alerts", 3)
	groups[0].Summary = "The backlog has grown."
	wantWritten("a new figure", 0)

	note := alert.Note{By: "on-call", Why: "a release", Until: now.Add(time.Hour)}
	_, err = tracker.Acknowledge(policy, tracker.Alerts[0].ID, note, now)
	testkit.Must(t, err)
	_, err = tracker.Silence(alert.Silence{Note: note, Groups: "x"}, "", now)
	testkit.Must(t, err)
	wantWritten("an acknowledgement and a silence", 2)
	groups[1] = alerttest.Well(groups[1])[0]
	wantWritten("a recovery", 1)
	wantWritten("the recovery's timer", 1)

	_, err = db.writer.Exec(`UPDATE alerts SET body = '{' WHERE title = 'c'`)
	testkit.Must(t, err)
	wantWritten("that timer, and replacing a damaged row", 3)
	got, damaged, err := db.Alerts(t.Context())
	testkit.Must(t, err)
	if diff := cmp.Diff(tracker.Alerts[1], got.Trackers[0].Alerts[1]); diff != "" || damaged > 0 {
		t.Errorf("%d rows are damaged; (-want +got):\n%s", damaged, diff)
	}
}
