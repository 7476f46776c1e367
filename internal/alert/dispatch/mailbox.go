package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/send"
)

// A mailbox whose mail the server defers gets a queue of its own. The channel's later messages join
// that queue until it is empty, so the mailbox gets them in order and delays no other recipient.

// queueForMailboxes copies deliveries that have reached the other recipients.
func (d *Dispatcher) queueForMailboxes(sent []alert.Delivery, mailboxes []string, now time.Time) {
	for _, mailbox := range mailboxes {
		for _, delivery := range sent {
			delivery.Notice.Mailbox = mailbox
			d.outbox.add(alert.Delivery{Notice: delivery.Notice, Outcome: alert.Queued, Due: now.Add(firstRetry)})
		}
	}
}

// nextMailboxRetry returns the job that sends one mailbox of a channel what it has missed, or nil.
func (d *Dispatcher) nextMailboxRetry(c alert.Channel, now time.Time) job {
	slot := &d.channel(c.Name).mailboxRetry
	if slot.busy {
		return nil
	}
	for _, mailbox := range d.outbox.mailboxes(c.Name) {
		m := d.nextMessage(c, mailbox, now)
		if len(m.notices) == 0 {
			continue
		}
		slot.begin(now)
		sender := d.settings.Senders[c.Name]
		return func(ctx context.Context) {
			d.recordMailboxRetry(c.Name, mailbox, m, attempt(ctx, sender, m.notices, []string{mailbox}, nil))
		}
	}
	return nil
}

// recordMailboxRetry leaves the channel's own state alone: one mailbox does not make it up or down.
func (d *Dispatcher) recordMailboxRetry(channel, mailbox string, m message, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	d.channel(channel).mailboxRetry.busy = false
	partial, refused := errors.AsType[*send.PartialError](err)
	if refused {
		err = errors.New("not accepted: " + partial.Missed)
	}
	for _, delivery := range d.outbox.queue(channel, mailbox) {
		if !m.ids[delivery.ID] {
			continue
		}
		delivery.Attempts++
		delivery.Tried, delivery.Failure, d.unsaved = now, errorText(err), true
		switch {
		case err == nil:
			d.finishDelivery(delivery, alert.Sent)
		case refused && !partial.Temporary:
			d.finishDelivery(delivery, alert.Failed)
		default:
			delivery.Due = now.Add(backoff(delivery.Attempts+1, nil)) // it has already waited once
		}
	}
}
