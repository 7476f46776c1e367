package dispatch

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/send"
)

const (
	// A failed message is retried after 5 s, with the delay doubling up to 5 min, for a day.
	firstRetry, maxRetry = 5 * time.Second, 5 * time.Minute
	giveUpAfter          = 24 * time.Hour
	// PagerDuty's 429 has no Retry-After, but its documentation asks for this delay.
	defaultRetryAfter = 30 * time.Second
	maxRetryAfter     = time.Hour
)

// recordAttempt records the result of sending a channel's queued deliveries up to lastID.
func (d *Dispatcher) recordAttempt(channel string, lastID int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	state, now := d.channel(channel), time.Now()
	state.finish(err, d.log.With("channel", channel), "an alert has not reached all its readers", "alerts are being sent again")
	if send.Delivered(err) {
		state.downSince = time.Time{}
	} else {
		state.downSince = cmp.Or(state.downSince, now)
		state.failedAttempts++
	}

	refusal, _ := errors.AsType[*send.StatusError](err)
	for _, delivery := range d.outbox.queue(channel) {
		if delivery.ID > lastID {
			break
		}
		delivery.Attempts++
		delivery.Tried, delivery.Failure, d.unsaved = now, errorText(err), true
		switch {
		case send.Delivered(err):
			d.finishDelivery(delivery, alert.Sent)
		case refusal != nil && refusal.Permanent():
			d.finishDelivery(delivery, alert.Failed)
		default:
			delivery.Due = now.Add(backoff(delivery.Attempts, refusal))
		}
	}
}

func (d *Dispatcher) finishDelivery(delivery *alert.Delivery, outcome alert.Outcome) {
	delivery.Outcome, delivery.Due, d.unsaved = outcome, time.Time{}, true
	d.channel(delivery.Notice.Notified.Channel).finished[outcome]++
}

// backoff returns the wait after a failed attempt. refusal is nil if no service answered.
func backoff(attempts int, refusal *send.StatusError) time.Duration {
	wait := min(firstRetry<<min(attempts-1, 10), maxRetry)
	switch {
	case refusal == nil:
		return wait
	case refusal.Status == http.StatusTooManyRequests && refusal.RetryAfter == 0:
		return max(wait, defaultRetryAfter)
	}
	return max(wait, min(refusal.RetryAfter, maxRetryAfter))
}

// abandon fails the queued deliveries whose channel is gone, that are too old, or that overflow
// their channel's queue.
func (d *Dispatcher) abandon(now time.Time) {
	waiting := map[string]int{}
	var abandoned int
	for i := range slices.Backward(d.outbox) {
		delivery := &d.outbox[i]
		if delivery.Outcome != alert.Queued {
			continue
		}
		channel := delivery.Notice.Notified.Channel
		waiting[channel]++
		switch {
		case d.settings.Senders[channel] == nil:
			delivery.Failure = "the channel is no longer in the config"
		case waiting[channel] > maxQueued:
			delivery.Failure = "too many later messages wait for the channel"
		case delivery.Attempts == 0 || now.Sub(delivery.Notice.At) < giveUpAfter:
			continue
		}
		d.finishDelivery(delivery, alert.Failed)
		abandoned++
	}
	if abandoned > 0 {
		d.log.Error("some alert messages were given up on; the Alerts page says why", "count", abandoned)
	}
	d.outbox.trim()
}

// requeueFailed queues the failed messages of open alerts again, because new settings may have
// corrected a key or URL.
func (d *Dispatcher) requeueFailed() {
	for i := range d.outbox {
		delivery := &d.outbox[i]
		sent := delivery.Notice.Notified
		if delivery.Outcome != alert.Failed || delivery.Notice.State != alert.Firing || d.settings.Senders[sent.Channel] == nil {
			continue
		}
		same := func(n alert.Notice) bool { return n.Notified.Key == sent.Key && n.Notified.At.Equal(sent.At) }
		if slices.ContainsFunc(d.tracker(delivery.Notice.Cluster).OpenNotices(sent.Channel, sent.At), same) {
			delivery.Outcome, delivery.Attempts, d.unsaved = alert.Queued, 0, true
		}
	}
}
