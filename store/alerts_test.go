package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
)

func TestAlertsReadBackAsTheyWereLastSaved(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	policy := &alert.Policy{Channels: []alert.Channel{{Name: "chat", Service: alert.Slack}}}
	book := alert.Tracker{Cluster: "prod"}
	notices := book.Step(policy, alerttest.Cluster(now, alerttest.Stalled("a"), alerttest.Stalled("bad\xff"), alerttest.Stalled("c")), now)
	note := alert.Note{By: "on-call", Why: "a release", Until: now.Add(time.Hour)}
	_, err := book.Silence(alert.Silence{Note: note, Groups: "b*"}, book.Alerts[1].ID, now)
	ok(err)
	_, err = book.Acknowledge(policy, book.Alerts[0].ID, note, now)
	ok(err)
	ledger := alert.Ledger{Books: []alert.Tracker{book}}
	for i, n := range notices {
		ledger.Outbox = append(ledger.Outbox, alert.Delivery{ID: int64(i + 1), Notice: n, Outcome: alert.Queued})
	}

	path := filepath.Join(t.TempDir(), "r.db")
	db, err := Open(t.Context(), path, Retention{})
	ok(err)
	defer db.Close()
	check := func(wantDamaged int) {
		t.Helper()
		got, damaged, err := db.Alerts(t.Context())
		ok(err)
		if diff := cmp.Diff(ledger, got, cmpopts.IgnoreUnexported(alert.Tracker{})); diff != "" || damaged != wantDamaged {
			t.Errorf("%d rows are damaged; (-want +got):\n%s", damaged, diff)
		}
	}
	ok(db.SaveAlerts(t.Context(), ledger))
	check(0)

	ledger.Books[0].Alerts, ledger.Outbox = book.Alerts[1:], ledger.Outbox[1:]
	d := &ledger.Outbox[1]
	d.Attempts, d.Tried, d.Due, d.Failure = 1, now, now.Add(time.Minute), "refused"
	ok(db.SaveAlerts(t.Context(), ledger))
	check(0)

	_, err = db.writer.Exec(`UPDATE alert_outbox SET notice = '{' WHERE id = 2`)
	ok(err)
	ledger.Outbox = ledger.Outbox[1:]
	check(1)
}
