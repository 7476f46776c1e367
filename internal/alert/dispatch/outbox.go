package dispatch

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/alert"
)

const (
	maxQueued   = 5000 // for each channel that is failing
	maxFinished = 500
)

// outbox holds the queued deliveries and the latest finished ones, in order of ID.
type outbox []alert.Delivery

// add appends d and returns its new ID. IDs never repeat, because trim keeps the last delivery.
func (o *outbox) add(d alert.Delivery) int64 {
	d.ID = 1
	if n := len(*o); n > 0 {
		d.ID = (*o)[n-1].ID + 1
	}
	*o = append(*o, d)
	return d.ID
}

// queued returns a channel's queued deliveries, in order. The pointers are valid until the next add
// or trim.
func (o *outbox) queued(channel string) (queue []*alert.Delivery) {
	for i := range *o {
		if d := &(*o)[i]; d.Outcome == alert.Queued && d.Notice.Notified.Channel == channel {
			queue = append(queue, d)
		}
	}
	return queue
}

// queue returns those of queued that are for one mailbox, or for the whole channel if it is empty.
func (o *outbox) queue(channel, mailbox string) []*alert.Delivery {
	return slices.DeleteFunc(o.queued(channel), func(d *alert.Delivery) bool { return d.Notice.Mailbox != mailbox })
}

// mailboxes returns a channel's recipients that have a queue of their own.
func (o *outbox) mailboxes(channel string) (mailboxes []string) {
	for _, d := range o.queued(channel) {
		if mailbox := d.Notice.Mailbox; mailbox != "" && !slices.Contains(mailboxes, mailbox) {
			mailboxes = append(mailboxes, mailbox)
		}
	}
	return mailboxes
}

// trim drops the oldest finished deliveries beyond maxFinished.
func (o *outbox) trim() {
	excess := -maxFinished
	for i := range *o {
		if (*o)[i].Outcome != alert.Queued {
			excess++
		}
	}
	*o = slices.DeleteFunc(*o, func(d alert.Delivery) bool {
		if d.Outcome == alert.Queued {
			return false
		}
		excess--
		return excess >= 0
	})
}
