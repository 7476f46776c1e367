package dispatch

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/send"
)

// Acknowledge calls [alert.Tracker.Acknowledge] and queues its notices.
func (d *Dispatcher) Acknowledge(cluster, id string, note alert.Note) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	notices, err := d.tracker(cluster).Acknowledge(&d.settings.Policy, id, note, time.Now())
	d.enqueue(notices)
	d.unsaved = true
	return err
}

// Unacknowledge calls [alert.Tracker.Unacknowledge].
func (d *Dispatcher) Unacknowledge(cluster, id string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsaved = true
	return d.tracker(cluster).Unacknowledge(id)
}

// SilenceOnce calls [alert.Tracker.SilenceOnce].
func (d *Dispatcher) SilenceOnce(cluster string, s alert.Silence, alertID string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsaved = true
	return d.tracker(cluster).SilenceOnce(s, alertID, time.Now())
}

// Silence calls [alert.Tracker.Silence].
func (d *Dispatcher) Silence(cluster string, s alert.Silence, alertID string) (alert.Silence, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsaved = true
	return d.tracker(cluster).Silence(s, alertID, time.Now())
}

// EndSilence calls [alert.Tracker.EndSilence].
func (d *Dispatcher) EndSilence(cluster, id, by string) (alert.Silence, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unsaved = true
	return d.tracker(cluster).EndSilence(id, by, time.Now())
}

// Test sends a test message once, bypassing the queue, and returns its delivery. It returns an
// error only if the channel does not exist.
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
	delivery.Tried, delivery.Failure = time.Now(), errorText(err)

	d.mu.Lock()
	defer d.mu.Unlock()
	if send.Delivered(err) {
		delivery.Outcome = alert.Sent
		state := d.channel(channel)
		state.ran, state.downSince = true, time.Time{}
	}
	delivery.ID, d.unsaved = d.outbox.add(delivery), true
	return delivery, nil
}
