package app

import (
	"context"
	"log/slog"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/dispatch"
	"github.com/rackpulse/rackpulse/internal/insight"
)

type alertStore interface {
	dispatch.Archive
	Alerts(context.Context) (ledger alert.Ledger, damaged int, err error)
}

// resumeAlerts picks alerts up where the last run left them.
func resumeAlerts(ctx context.Context, present func() []*insight.Cluster, db alertStore, settings dispatch.Settings, log *slog.Logger) *dispatch.Dispatcher {
	ledger, damaged, err := db.Alerts(ctx)
	if damaged > 0 {
		log.Warn("some saved alerts are unreadable, and may be sent again", "rows", damaged)
	}
	if err == nil {
		return dispatch.New(present, db, ledger, settings, log)
	}
	log.Warn("saved alerts are unreadable and start afresh; they come back once they can be read", "error", err)
	unread := &unreadAlerts{alertStore: db}
	unread.alerts = dispatch.New(present, unread, alert.Ledger{}, settings, log)
	return unread.alerts
}

// unreadAlerts is a store whose ledger could not be read at the start. It replaces
// nothing until that can be read, and is in force again.
type unreadAlerts struct {
	alertStore
	alerts           *dispatch.Dispatcher
	adopted, cleared bool
}

func (u *unreadAlerts) SaveAlerts(ctx context.Context, ledger alert.Ledger) error {
	if !u.adopted {
		stored, _, err := u.Alerts(ctx)
		if err != nil {
			return err
		}
		ledger, u.adopted = u.alerts.Adopt(stored), true
	}
	// This run's messages have taken the ids of the stored ones, which must go first.
	if !u.cleared {
		if err := u.alertStore.SaveAlerts(ctx, alert.Ledger{Books: ledger.Books}); err != nil {
			return err
		}
		u.cleared = true
	}
	return u.alertStore.SaveAlerts(ctx, ledger)
}
