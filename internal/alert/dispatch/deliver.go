package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
)

const (
	// People get a message this often at most, with all the news since the last.
	digestEvery = time.Minute
	// Alertmanager forgets an alert that is not repeated.
	repeatEvery  = time.Minute
	largestBatch = 500
)

// line is one channel's lane, and what has come of its work since the start.
type line struct {
	lane
	reminded  time.Time // when Alertmanager was last due its open alerts
	downSince time.Time // zero unless the latest attempt reached nobody

	failedAttempts int
	finished       map[alert.Outcome]int // deliveries
}

func (d *Dispatcher) line(channel string) *line {
	if d.lines[channel] == nil {
		d.lines[channel] = &line{finished: map[alert.Outcome]int{}}
	}
	return d.lines[channel]
}

// next returns the job that sends a channel its next message, or nil. A channel's
// notices go in order, so a resolution never overtakes its alert.
func (d *Dispatcher) next(c alert.Channel, now time.Time) job {
	l := d.line(c.Name)
	queue := d.outbox.queue(c.Name)
	var notices []alert.Notice
	var lastID int64

	switch {
	case len(queue) > 0:
		// A time further off than any wait of ours means that the clock stepped back.
		if left := queue[0].Due.Sub(now); left > 0 && left <= longestRetryAfter || !l.rested(now, pace(c.Service, queue[0])) {
			return nil
		}
		for _, delivery := range batch(c.Service, queue) {
			notices, lastID = append(notices, delivery.Notice), delivery.ID
		}
	case c.Service == alert.Alertmanager && !l.busy && now.Sub(l.reminded) >= repeatEvery:
		// News does not put this off, or a steady trickle would let older alerts lapse.
		l.reminded = now
		for _, b := range d.books {
			notices = append(notices, b.Standing(c.Name, now)...)
		}
	}
	if len(notices) == 0 {
		return nil
	}

	l.begin(now)
	sender := d.settings.Senders[c.Name]
	return func(ctx context.Context) {
		// Stopping waits for the answer, or else a restart would send it again.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
		defer cancel()
		d.settle(c.Name, lastID, sender.Send(ctx, notices))
	}
}

func pace(service alert.Service, first *alert.Delivery) time.Duration {
	if (service == alert.Slack || service == alert.Mail) && first.Attempts == 0 {
		return digestEvery
	}
	return 0
}

// batch returns the start of the queue that one message can hold.
func batch(service alert.Service, queue []*alert.Delivery) []*alert.Delivery {
	queue = queue[:min(len(queue), largestBatch)]
	first := &queue[0].Notice
	end := slices.IndexFunc(queue, func(d *alert.Delivery) bool {
		switch service {
		case alert.PagerDuty:
			return d.Notice.State != first.State || d.Notice.Told.Key != first.Told.Key
		case alert.Alertmanager: // it keeps no order within a request
			return d.Notice.State != first.State
		}
		return false
	})
	if end < 0 {
		return queue
	}
	return queue[:end]
}
