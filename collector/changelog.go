package collector

import (
	"context"
	"log/slog"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// changeLog logs a source when its state changes, not on every cycle.
type changeLog struct {
	logger   *slog.Logger
	troubled map[cluster.Source]cluster.SourceState
}

func newChangeLog(logger *slog.Logger) changeLog {
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	return changeLog{logger: logger, troubled: map[cluster.Source]cluster.SourceState{}}
}

func (l changeLog) note(ctx context.Context, sources []cluster.SourceStatus) {
	for _, s := range sources {
		before, wasTroubled := l.troubled[s.Source]
		troubled := s.State == cluster.SourcePartial || s.State == cluster.SourceFailed
		switch {
		case troubled && s.State != before:
			l.troubled[s.Source] = s.State
			l.logger.WarnContext(ctx, "source is incomplete", "source", s.Source, "state", s.State, "detail", s.Detail, "remedy", s.Remedy)
		case !troubled && wasTroubled:
			delete(l.troubled, s.Source)
			l.logger.InfoContext(ctx, "source recovered", "source", s.Source)
		}
	}
}
