package dispatch

import (
	"log/slog"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

// jobSlot runs one job of a kind at a time, and keeps the last one's result.
type jobSlot struct {
	busy    bool
	began   time.Time
	ran     bool // a job has finished
	failure string
}

func (s *jobSlot) begin(now time.Time) { s.busy, s.began = true, now }

// ready reports whether the slot is free and its last job began at least interval ago.
func (s *jobSlot) ready(now time.Time, interval time.Duration) bool {
	return !s.busy && now.Sub(s.began) >= interval
}

// finish frees the slot. It logs only when the result changes, so an outage logs one failure and
// one recovery.
func (s *jobSlot) finish(err error, log *slog.Logger, failed, recovered string) {
	previous := s.failure
	s.busy, s.ran, s.failure = false, true, errorText(err)
	switch s.failure {
	case previous:
	case "":
		log.Info(recovered)
	default:
		log.Error(failed, "error", s.failure)
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return human.Short(err.Error(), 300)
}
