package dispatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/send"
)

const (
	// A failed message is tried after 5 s, then twice as late each time, for a day.
	firstRetry, slowestRetry = 5 * time.Second, 5 * time.Minute
	longestRetryAfter        = time.Hour
	giveUpAfter              = 24 * time.Hour

	// People get a message this often at most, with all the news since the last.
	digestEvery = time.Minute
	// Alertmanager forgets an alert that is not repeated.
	repeatEvery  = time.Minute
	largestBatch = 500
)

// next returns the job that sends a channel its next message, or nil. A channel's
// notices go in order, so a resolution never overtakes its alert.
func (d *Dispatcher) next(c alert.Channel, now time.Time) job {
	l := d.lane(c.Name)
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

	l.busy, l.began = true, now
	sender := d.settings.Senders[c.Name]
	return func(ctx context.Context) {
		// Stopping waits for the answer, or else a restart would send it again.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
		defer cancel()
		d.settle(c.Name, lastID, sender.Send(ctx, notices))
	}
}

func (d *Dispatcher) lane(channel string) *lane {
	if d.lanes[channel] == nil {
		d.lanes[channel] = &lane{}
	}
	return d.lanes[channel]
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

// settle records an attempt at a channel's deliveries up to lastID.
func (d *Dispatcher) settle(channel string, lastID int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lane(channel).finish(err, d.log.With("channel", channel), "an alert cannot be sent", "alerts are being sent again")

	now := time.Now()
	refusal, refused := errors.AsType[*send.Refusal](err)
	for _, delivery := range d.outbox.queue(channel) {
		if delivery.ID > lastID {
			break
		}
		delivery.Attempts++
		delivery.Tried, delivery.Due, delivery.Failure = now, time.Time{}, describe(err)
		switch {
		case err == nil:
			delivery.Outcome = alert.Sent
		case refused && refusal.Final():
			delivery.Outcome = alert.Failed
		case refused:
			delivery.Due = now.Add(max(backoff(delivery.Attempts), min(refusal.RetryAfter, longestRetryAfter)))
		default:
			delivery.Due = now.Add(backoff(delivery.Attempts))
		}
		d.unsaved = true
	}
}

func backoff(attempts int) time.Duration { return min(firstRetry<<min(attempts-1, 10), slowestRetry) }

// abandon gives up on what has no channel, has waited too long or no longer fits.
func (d *Dispatcher) abandon(now time.Time) {
	queued := map[string]int{}
	var abandoned int
	for i := range slices.Backward(d.outbox.deliveries) {
		delivery := &d.outbox.deliveries[i]
		if delivery.Outcome != alert.Queued {
			continue
		}
		channel := delivery.Notice.Told.Channel
		switch queued[channel]++; {
		case d.settings.Senders[channel] == nil:
			delivery.Failure = "the channel is no longer in the config"
		case queued[channel] > mostQueued:
			delivery.Failure = "too many later messages wait for the channel"
		case delivery.Attempts == 0 || now.Sub(delivery.Notice.At) < giveUpAfter:
			continue
		}
		delivery.Outcome, delivery.Due, d.unsaved = alert.Failed, time.Time{}, true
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

func describe(err error) string {
	if err == nil {
		return ""
	}
	return human.Short(err.Error(), 300)
}
