package dispatch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/send"
)

const (
	// Slack and mail get at most one message of each urgency in this time.
	digestEvery = time.Minute
	// Alertmanager forgets an alert that is not repeated.
	repeatEvery = time.Minute
)

// channelState holds a channel's send in progress, and its counters since start-up.
type channelState struct {
	jobSlot
	mailboxRetry jobSlot                     // separate, so that it never delays the other recipients
	lastSent     map[alert.Urgency]time.Time // when the latest message of each urgency began
	lastRepeat   time.Time                   // when open alerts were last due to be repeated to Alertmanager
	criticalDue  time.Time                   // when a critical alert ends the backoff; zero before the first attempt
	downSince    time.Time                   // start of the current run of attempts that reached nobody, or zero

	failedAttempts int
	finished       map[alert.Outcome]int // deliveries
}

func (d *Dispatcher) channel(name string) *channelState {
	if d.channels[name] == nil {
		d.channels[name] = &channelState{lastSent: map[alert.Urgency]time.Time{}, finished: map[alert.Outcome]int{}}
	}
	return d.channels[name]
}

// digestIsDue reports whether a digest may go now. A critical alert waits only after another of
// its urgency, and a retry follows its own backoff.
func (s *channelState) digestIsDue(m message, now time.Time) bool {
	if m.retry || now.Sub(s.began) >= digestEvery {
		return true
	}
	return slices.ContainsFunc(m.notices, func(n alert.Notice) bool {
		return n.Urgency() > alert.Routine && now.Sub(s.lastSent[n.Urgency()]) >= digestEvery
	})
}

// nextSend returns the job that sends a channel's next message, or nil.
func (d *Dispatcher) nextSend(c alert.Channel, now time.Time) job {
	state := d.channel(c.Name)
	if state.busy {
		return nil
	}
	m := d.nextMessage(c, "", now)
	// New notices do not restart the minute, or a steady trickle of them would let older alerts expire.
	if c.Service == alert.Alertmanager && now.Sub(state.lastRepeat) >= repeatEvery && len(d.outbox.queued(c.Name)) == 0 {
		state.lastRepeat = now
		for _, t := range d.trackers {
			m.notices = append(m.notices, t.OpenNotices(c.Name, now)...)
		}
	}
	if len(m.notices) == 0 || takesDigests(c.Service) && !state.digestIsDue(m, now) {
		return nil
	}

	state.begin(now)
	for i := range m.notices {
		state.lastSent[m.notices[i].Urgency()] = now
	}
	sender, deferred := d.settings.Senders[c.Name], d.outbox.mailboxes(c.Name)
	return func(ctx context.Context) {
		d.recordAttempt(c.Name, m, deferred, attempt(ctx, sender, m.notices, nil, deferred))
	}
}

// attempt sends one message. only and except matter only to a MailSender.
func attempt(ctx context.Context, sender Sender, notices []alert.Notice, only, except []string) error {
	// Shutdown waits for the response. Otherwise the message would be sent again after a restart.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	if mail, ok := sender.(MailSender); ok {
		return mail.SendToSome(ctx, notices, only, except)
	}
	return sender.Send(ctx, notices)
}

const (
	// A failed message is retried after 5 s, with the delay doubling up to 5 min, for a day.
	firstRetry, maxRetry = 5 * time.Second, 5 * time.Minute
	giveUpAfter          = 24 * time.Hour
	// While a critical alert is queued, the delay is at most this, unless the service asks for more.
	maxCriticalRetry = 30 * time.Second
	// PagerDuty's 429 has no Retry-After, but its documentation asks for this delay.
	defaultRetryAfter = 30 * time.Second
	maxRetryAfter     = time.Hour
)

// recordAttempt records the result of sending a message. deferred holds the mailboxes that were
// left out, because earlier messages are still queued for them.
func (d *Dispatcher) recordAttempt(channel string, m message, deferred []string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	state, now := d.channel(channel), time.Now()
	state.finish(err, d.log.With("channel", channel), "an alert has not reached all its recipients", "alerts are being sent again")
	statusErr, _ := errors.AsType[*send.StatusError](err)
	if send.Delivered(err) {
		state.downSince, state.criticalDue = time.Time{}, now
	} else {
		state.downSince, state.criticalDue = cmp.Or(state.downSince, now), now.Add(max(maxCriticalRetry, backoff(1, statusErr)))
		state.failedAttempts++
	}

	var sent []alert.Delivery
	for _, delivery := range d.outbox.queue(channel, "") {
		if !m.ids[delivery.ID] {
			continue
		}
		delivery.Attempts++
		delivery.Tried, delivery.Failure, d.unsaved = now, errorText(err), true
		switch {
		case send.Delivered(err):
			d.finishDelivery(delivery, alert.Sent)
			sent = append(sent, *delivery)
		case statusErr != nil && statusErr.Permanent():
			d.finishDelivery(delivery, alert.Failed)
		default:
			delivery.Due = now.Add(backoff(delivery.Attempts, statusErr))
		}
	}
	if partial, ok := errors.AsType[*send.PartialError](err); ok && partial.Temporary {
		deferred = append(deferred, partial.Addresses...)
	}
	d.queueForMailboxes(sent, deferred, now)
}

func (d *Dispatcher) finishDelivery(delivery *alert.Delivery, outcome alert.Outcome) {
	delivery.Outcome, delivery.Due, d.unsaved = outcome, time.Time{}, true
	d.channel(delivery.Notice.Notified.Channel).finished[outcome]++
}

// backoff returns the wait after a failed attempt. statusErr is nil if no service answered.
func backoff(attempts int, statusErr *send.StatusError) time.Duration {
	wait := min(firstRetry<<min(attempts-1, 10), maxRetry)
	switch {
	case statusErr == nil:
		return wait
	case statusErr.Status == http.StatusTooManyRequests && statusErr.RetryAfter == 0:
		return max(wait, defaultRetryAfter)
	}
	return max(wait, min(statusErr.RetryAfter, maxRetryAfter))
}

// abandon fails the queued deliveries whose channel is gone, that are too old, or that overflow
// the queue of a failing channel or mailbox. No message about a critical alert overflows, as
// the alert without its resolution would open an incident that nothing closes.
func (d *Dispatcher) abandon(now time.Time) {
	waiting := map[[2]string]int{} // by channel and mailbox
	var abandoned int
	for i := range slices.Backward(d.outbox) {
		delivery := &d.outbox[i]
		if delivery.Outcome != alert.Queued {
			continue
		}
		channel := delivery.Notice.Notified.Channel
		queue := [2]string{channel, delivery.Notice.Mailbox}
		waiting[queue]++
		failing := delivery.Notice.Mailbox != "" || !d.channel(channel).downSince.IsZero()
		switch {
		case d.settings.Senders[channel] == nil:
			delivery.Failure = "the channel is no longer in the config"
		case failing && waiting[queue] > maxQueued && delivery.Notice.Notified.Severity < insight.Critical:
			delivery.Failure = "the channel is failing, and too many newer messages are queued for it"
		case delivery.Attempts == 0 || now.Sub(delivery.Notice.At) < giveUpAfter:
			continue
		}
		d.finishDelivery(delivery, alert.Failed)
		abandoned++
	}
	if abandoned > 0 {
		d.log.Error("some alert messages will not be sent; the Alerts page says why", "count", abandoned)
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
