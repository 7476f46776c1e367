package dispatch

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/alert"
)

const (
	mostQueued   = 5000 // for each channel
	mostFinished = 500
)

// outbox holds the queued deliveries, and the latest that are finished.
type outbox struct {
	deliveries []alert.Delivery // by ID
	lastID     int64
}

func resume(saved []alert.Delivery) outbox {
	o := outbox{deliveries: saved}
	if len(saved) > 0 {
		o.lastID = saved[len(saved)-1].ID
	}
	return o
}

func (o *outbox) add(d alert.Delivery) {
	o.lastID++
	d.ID = o.lastID
	o.deliveries = append(o.deliveries, d)
}

// queue returns what waits for a channel, in order. The pointers last until the
// outbox next grows or shrinks.
func (o *outbox) queue(channel string) (queue []*alert.Delivery) {
	for i := range o.deliveries {
		if d := &o.deliveries[i]; d.Outcome == alert.Queued && d.Notice.Told.Channel == channel {
			queue = append(queue, d)
		}
	}
	return queue
}

// trim forgets the earliest of too many finished deliveries.
func (o *outbox) trim() {
	excess := -mostFinished
	for i := range o.deliveries {
		if o.deliveries[i].Outcome != alert.Queued {
			excess++
		}
	}
	if excess > 0 {
		o.deliveries = slices.DeleteFunc(o.deliveries, func(d alert.Delivery) bool {
			if d.Outcome == alert.Queued {
				return false
			}
			excess--
			return excess >= 0
		})
	}
}
