package dispatch

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
)

// Status is a copy of one cluster's alerts, and of what they depend on.
type Status struct {
	alert.Tracker
	Policy     alert.Policy
	Channels   []ChannelStatus
	Deliveries []alert.Delivery // latest first
	// DeadMan is nil if no ping is configured.
	DeadMan *PingStatus
	// StoreFailure says why a restart would lose all this.
	StoreFailure string
}

// ChannelStatus says how a channel is doing, for all clusters.
type ChannelStatus struct {
	alert.Channel
	Queued  int
	Tried   time.Time // zero if it has not been used lately
	Failure string    // of the latest attempt
}

// PingStatus is the latest dead-man ping.
type PingStatus struct {
	Every   time.Duration
	Tried   time.Time
	Failure string
}

// Status returns the present state of a cluster's alerts.
func (d *Dispatcher) Status(cluster string) *Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := &Status{Tracker: d.book(cluster).Clone(), Policy: d.settings.Policy, StoreFailure: d.storing.failure}
	for _, delivery := range slices.Backward(d.outbox.deliveries) {
		if delivery.Notice.Cluster == cluster {
			s.Deliveries = append(s.Deliveries, delivery)
		}
	}
	for _, c := range d.settings.Channels {
		s.Channels = append(s.Channels, d.channelStatus(c))
	}
	if d.settings.Ping != nil {
		s.DeadMan = &PingStatus{d.settings.PingEvery, d.deadMan.began, d.deadMan.failure}
	}
	return s
}

func (d *Dispatcher) channelStatus(c alert.Channel) ChannelStatus {
	l := d.line(c.Name)
	s := ChannelStatus{Channel: c, Queued: len(d.outbox.queue(c.Name))}
	if !l.busy || l.failure != "" { // a first attempt under way says nothing yet
		s.Tried, s.Failure = l.began, l.failure
	}
	// The outbox also knows of tests, and of attempts before a restart.
	for i := range d.outbox.deliveries {
		if delivery := &d.outbox.deliveries[i]; delivery.Notice.Told.Channel == c.Name && delivery.Tried.After(s.Tried) {
			s.Tried, s.Failure = delivery.Tried, delivery.Failure
		}
	}
	return s
}
