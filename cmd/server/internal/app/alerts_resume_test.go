package app

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// failingReads is a store whose writes always succeed, and whose reads fail until a given time.
type failingReads struct {
	ledger alert.SavedState
	until  time.Time
}

func (f *failingReads) Alerts(context.Context) (alert.SavedState, int, error) {
	if time.Now().Before(f.until) {
		return alert.SavedState{}, 0, errors.New("disk I/O error")
	}
	return f.ledger, 0, nil
}

func (f *failingReads) SaveAlerts(_ context.Context, ledger alert.SavedState) error {
	f.ledger = ledger
	return nil
}

func TestAlertsAndSilencesThatWereUnreadableAtTheStartComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silence := func(why string, lasts time.Duration) alert.Silence {
			return alert.Silence{ID: why, Note: alert.Note{By: "ops", Why: why, Until: time.Now().Add(lasts)}}
		}
		db := &failingReads{until: time.Now().Add(time.Minute), ledger: alert.SavedState{Trackers: []alert.Tracker{
			{Cluster: "main", Silences: []alert.Silence{silence("stored", time.Hour)}, Alerts: []alert.Alert{{ID: "open", Fired: time.Now()}}},
		}, Outbox: []alert.Delivery{{ID: 7, Outcome: alert.Queued, Notice: alert.Notice{AlertID: "open"}}}}}
		alerts := resumeAlerts(t.Context(), monitorList{}.Clusters, db, dispatch.Settings{}, slog.New(slog.DiscardHandler))
		_, err := alerts.Silence("main", silence("new", time.Hour), "")
		testkit.Must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		alerts.Run(ctx)

		for what, tracker := range map[string]alert.Tracker{"in memory": alerts.Status("main").Tracker, "stored": db.ledger.Trackers[0]} {
			var reasons []string
			for _, s := range tracker.Silences {
				reasons = append(reasons, s.Why)
			}
			equal(t, what, reasons, []string{"stored", "new"})
			equal(t, what+": the silence's id", tracker.Silences[0].ID, "stored")
			equal(t, what+": alerts", len(tracker.Alerts), 1)
		}
		equal(t, "the message's alert", db.ledger.Outbox[0].Notice.AlertID, "open")
	})
}
