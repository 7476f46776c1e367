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
	// A failed message is tried after 5 s, then twice as late each time, for a day.
	firstRetry, slowestRetry = 5 * time.Second, 5 * time.Minute
	giveUpAfter              = 24 * time.Hour
	// PagerDuty's 429 names no time, but its documentation asks for this much.
	usualRetryAfter   = 30 * time.Second
	longestRetryAfter = time.Hour
)

// settle records an attempt at a channel's deliveries up to lastID.
func (d *Dispatcher) settle(channel string, lastID int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	l, now := d.line(channel), time.Now()
	l.finish(err, d.log.With("channel", channel), "an alert has not reached all its readers", "alerts are being sent again")
	if send.Arrived(err) {
		l.downSince = time.Time{}
	} else {
		l.downSince = cmp.Or(l.downSince, now)
		l.failedAttempts++
	}

	refusal, _ := errors.AsType[*send.Refusal](err)
	for _, delivery := range d.outbox.queue(channel) {
		if delivery.ID > lastID {
			break
		}
		delivery.Attempts++
		delivery.Tried, delivery.Failure, d.unsaved = now, describe(err), true
		switch {
		case send.Arrived(err):
			d.conclude(delivery, alert.Sent)
		case refusal != nil && refusal.Final():
			d.conclude(delivery, alert.Failed)
		default:
			delivery.Due = now.Add(backoff(delivery.Attempts, refusal))
		}
	}
}

func (d *Dispatcher) conclude(delivery *alert.Delivery, outcome alert.Outcome) {
	delivery.Outcome, delivery.Due, d.unsaved = outcome, time.Time{}, true
	d.line(delivery.Notice.Told.Channel).finished[outcome]++
}

// backoff returns the wait after a failed attempt. refusal is nil if no service answered.
func backoff(attempts int, refusal *send.Refusal) time.Duration {
	wait := min(firstRetry<<min(attempts-1, 10), slowestRetry)
	switch {
	case refusal == nil:
		return wait
	case refusal.Status == http.StatusTooManyRequests && refusal.RetryAfter == 0:
		return max(wait, usualRetryAfter)
	}
	return max(wait, min(refusal.RetryAfter, longestRetryAfter))
}

// abandon gives up on what has no channel, has waited too long or no longer fits.
func (d *Dispatcher) abandon(now time.Time) {
	waiting := map[string]int{}
	var abandoned int
	for i := range slices.Backward(d.outbox.deliveries) {
		delivery := &d.outbox.deliveries[i]
		if delivery.Outcome != alert.Queued {
			continue
		}
		channel := delivery.Notice.Told.Channel
		switch waiting[channel]++; {
		case d.settings.Senders[channel] == nil:
			delivery.Failure = "the channel is no longer in the config"
		case waiting[channel] > mostQueued:
			delivery.Failure = "too many later messages wait for the channel"
		case delivery.Attempts == 0 || now.Sub(delivery.Notice.At) < giveUpAfter:
			continue
		}
		d.conclude(delivery, alert.Failed)
		abandoned++
	}
	if abandoned > 0 {
		d.log.Error("some alert messages were given up on; the Alerts page says why", "count", abandoned)
	}
	d.outbox.trim()
}

// revive queues again the open alerts that were given up on, since new settings
// may hold the key or URL that was wrong.
func (d *Dispatcher) revive() {
	for i := range d.outbox.deliveries {
		delivery := &d.outbox.deliveries[i]
		told := delivery.Notice.Told
		if delivery.Outcome != alert.Failed || delivery.Notice.State != alert.Firing || d.settings.Senders[told.Channel] == nil {
			continue
		}
		same := func(n alert.Notice) bool { return n.Told.Key == told.Key && n.Told.At.Equal(told.At) }
		if slices.ContainsFunc(d.book(delivery.Notice.Cluster).Standing(told.Channel, told.At), same) {
			delivery.Outcome, delivery.Attempts, d.unsaved = alert.Queued, 0, true
		}
	}
}
