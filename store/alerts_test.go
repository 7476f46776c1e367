package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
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
