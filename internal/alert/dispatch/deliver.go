package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
)

const (
	// Slack and mail get at most one message in this time, with every notice since the last.
	digestEvery = time.Minute
	// Alertmanager forgets an alert that is not repeated.
	repeatEvery = time.Minute
	maxBatch    = 500
)

// channelState is a channel's send slot and its counters since start-up.
type channelState struct {
	jobSlot
	lastRepeat time.Time // when open alerts were last due to be repeated to Alertmanager
	downSince  time.Time // start of the current run of attempts that reached nobody, or zero

	failedAttempts int
	finished       map[alert.Outcome]int // deliveries
}

func (d *Dispatcher) channel(channel string) *channelState {
	if d.channels[channel] == nil {
		d.channels[channel] = &channelState{finished: map[alert.Outcome]int{}}
	}
	return d.channels[channel]
}

// nextSend returns the job that sends a channel's next message, or nil. A channel's notices go in
// order, so a resolution never overtakes its alert.
func (d *Dispatcher) nextSend(c alert.Channel, now time.Time) job {
	state := d.channel(c.Name)
	queue := d.outbox.queue(c.Name)
	var notices []alert.Notice
	var lastID int64

	switch {
	case len(queue) > 0:
		// A due time beyond the longest backoff means that the clock went back, so it is ignored.
		if left := queue[0].Due.Sub(now); left > 0 && left <= maxRetryAfter || !state.ready(now, minInterval(c.Service, queue[0])) {
			return nil
		}
		for _, delivery := range batch(c.Service, queue) {
			notices, lastID = append(notices, delivery.Notice), delivery.ID
		}
	case c.Service == alert.Alertmanager && !state.busy && now.Sub(state.lastRepeat) >= repeatEvery:
		// New notices do not delay the repeat, or a steady trickle of them would let older alerts expire.
		state.lastRepeat = now
		for _, t := range d.trackers {
			notices = append(notices, t.OpenNotices(c.Name, now)...)
		}
	}
	if len(notices) == 0 {
		return nil
	}

	state.begin(now)
	sender := d.settings.Senders[c.Name]
	return func(ctx context.Context) {
		// Shutdown waits for the response. Otherwise the message would be sent again after a restart.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
		defer cancel()
		d.recordAttempt(c.Name, lastID, sender.Send(ctx, notices))
	}
}

func minInterval(service alert.Service, first *alert.Delivery) time.Duration {
	if (service == alert.Slack || service == alert.Mail) && first.Attempts == 0 {
		return digestEvery
	}
	return 0
}

// batch returns the start of the queue that one message can hold.
func batch(service alert.Service, queue []*alert.Delivery) []*alert.Delivery {
	queue = queue[:min(len(queue), maxBatch)]
	first := &queue[0].Notice
	end := slices.IndexFunc(queue, func(d *alert.Delivery) bool {
		switch service {
		case alert.PagerDuty:
			return d.Notice.State != first.State || d.Notice.Notified.Key != first.Notified.Key
		case alert.Alertmanager: // Alertmanager keeps no order within a request
			return d.Notice.State != first.State
		}
		return false
	})
	if end < 0 {
		return queue
	}
	return queue[:end]
}
