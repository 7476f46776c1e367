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
	Alerts(context.Context) (state alert.SavedState, damaged int, err error)
}

// resumeAlerts returns a dispatcher that continues from the stored alerts.
func resumeAlerts(ctx context.Context, clusters func() []*insight.Cluster, db alertStore, settings dispatch.Settings, log *slog.Logger) *dispatch.Dispatcher {
	state, damaged, err := db.Alerts(ctx)
	if damaged > 0 {
		log.Warn("some saved alerts are unreadable, and may be sent again", "rows", damaged)
	}
	if err == nil {
		return dispatch.New(clusters, db, state, settings, log)
	}
	log.Warn("the saved alerts cannot be read, so alerting starts without them; they are restored once they can be read", "error", err)
	recovering := &recoveringAlertStore{alertStore: db}
	recovering.alerts = dispatch.New(clusters, recovering, alert.SavedState{}, settings, log)
	return recovering.alerts
}

// recoveringAlertStore wraps a store whose alerts could not be read at startup. It
// overwrites nothing until they have been read and merged into the dispatcher.
type recoveringAlertStore struct {
	alertStore
	alerts          *dispatch.Dispatcher
	merged, cleared bool
}

func (r *recoveringAlertStore) SaveAlerts(ctx context.Context, state alert.SavedState) error {
	if !r.merged {
		stored, _, err := r.Alerts(ctx)
		if err != nil {
			return err
		}
		state, r.merged = r.alerts.Merge(stored), true
	}
	// This run's messages reuse the ids of the stored ones, so those are deleted first.
	if !r.cleared {
		if err := r.alertStore.SaveAlerts(ctx, alert.SavedState{Trackers: state.Trackers}); err != nil {
			return err
		}
		r.cleared = true
	}
	return r.alertStore.SaveAlerts(ctx, state)
}
