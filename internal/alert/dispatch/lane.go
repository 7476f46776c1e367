package dispatch

import (
	"log/slog"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

// lane lets one kind of job run at a time, and remembers how the last one went.
type lane struct {
	busy    bool
	began   time.Time
	ran     bool // a job has finished
	failure string
}

func (l *lane) begin(now time.Time) { l.busy, l.began = true, now }

// rested reports whether the lane is free, and last began at least so long ago.
func (l *lane) rested(now time.Time, rest time.Duration) bool {
	return !l.busy && now.Sub(l.began) >= rest
}

// finish frees the lane, and logs only a change, so that an outage is two lines.
func (l *lane) finish(err error, log *slog.Logger, failed, mended string) {
	was := l.failure
	l.busy, l.ran, l.failure = false, true, describe(err)
	switch l.failure {
	case was:
	case "":
		log.Info(mended)
	default:
		log.Error(failed, "error", l.failure)
	}
}

func describe(err error) string {
	if err == nil {
		return ""
	}
	return human.Short(err.Error(), 300)
}
