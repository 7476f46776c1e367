package dispatch

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
)

// Status is a copy of one cluster's alerts, with the state of their delivery and storage.
type Status struct {
	alert.Tracker
	Policy     alert.Policy
	Channels   []ChannelStatus
	Deliveries []alert.Delivery // latest first
	// DeadMan is nil if no ping is configured.
	DeadMan *PingStatus
	// StoreFailure is the error of the latest save. While it is set, a restart would lose changes.
	StoreFailure string
}

// ChannelStatus is a channel's state across all clusters.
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
	s := &Status{Tracker: d.tracker(cluster).Clone(), Policy: d.settings.Policy, StoreFailure: d.saving.failure}
	for _, delivery := range slices.Backward(d.outbox) {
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
	state := d.channel(c.Name)
	s := ChannelStatus{Channel: c, Queued: len(d.outbox.queue(c.Name))}
	if !state.busy || state.failure != "" { // an attempt in progress has no result yet
		s.Tried, s.Failure = state.began, state.failure
	}
	// The outbox also records test messages, and attempts from before a restart.
	for i := range d.outbox {
		if delivery := &d.outbox[i]; delivery.Notice.Notified.Channel == c.Name && delivery.Tried.After(s.Tried) {
			s.Tried, s.Failure = delivery.Tried, delivery.Failure
		}
	}
	return s
}
