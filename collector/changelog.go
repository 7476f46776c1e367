package collector

import (
	"context"
	"log/slog"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// changeLog logs a source when its state changes, not on every cycle.
type changeLog struct {
	logger     *slog.Logger
	incomplete map[cluster.Source]cluster.SourceState
}

func (l changeLog) record(ctx context.Context, sources []cluster.SourceStatus) {
	for _, s := range sources {
		before, wasIncomplete := l.incomplete[s.Source]
		incomplete := s.State == cluster.SourcePartial || s.State == cluster.SourceFailed
		switch {
		case incomplete && s.State != before:
			l.incomplete[s.Source] = s.State
			l.logger.WarnContext(ctx, "source is incomplete", "source", s.Source, "state", s.State, "detail", s.Detail, "remedy", s.Remedy)
		case !incomplete && wasIncomplete:
			delete(l.incomplete, s.Source)
			l.logger.InfoContext(ctx, "source recovered", "source", s.Source)
		}
	}
}
