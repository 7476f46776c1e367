package dispatch

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/send"
)

// Acknowledge is alert.Book.Acknowledge.
func (d *Dispatcher) Acknowledge(cluster, id string, note alert.Note) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	notices, err := d.book(cluster).Acknowledge(&d.settings.Policy, id, note, time.Now())
	d.enqueue(notices)
	d.unsaved = true
	return err
}

// Silence is alert.Book.Silence.
func (d *Dispatcher) Silence(cluster string, s alert.Silence, alertID string) (alert.Silence, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsaved = true
	return d.book(cluster).Silence(s, alertID, time.Now())
}

// EndSilence is alert.Book.EndSilence.
func (d *Dispatcher) EndSilence(cluster, id, by string) (alert.Silence, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsaved = true
	return d.book(cluster).EndSilence(id, by, time.Now())
}

// Test sends a message at once, past the queue, and returns how that went. It is
// not tried again. The error is for a channel that does not exist.
func (d *Dispatcher) Test(ctx context.Context, cluster, channel, by string) (alert.Delivery, error) {
	d.mu.Lock()
	sender := d.settings.Senders[channel]
	d.mu.Unlock()
	if sender == nil {
		return alert.Delivery{}, &alert.RequestError{Text: "there is no such channel", Missing: true}
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	delivery := alert.Delivery{Notice: alert.TestNotice(cluster, channel, by, time.Now()), Outcome: alert.Failed, Attempts: 1}
	err := sender.Send(ctx, []alert.Notice{delivery.Notice})
	delivery.Tried, delivery.Failure = time.Now(), describe(err)

	d.mu.Lock()
	defer d.mu.Unlock()
	if send.Arrived(err) {
		delivery.Outcome = alert.Sent
		l := d.line(channel)
		l.ran, l.downSince = true, time.Time{}
	}
	d.outbox.add(delivery)
	delivery.ID, d.unsaved = d.outbox.lastID, true
	return delivery, nil
}
