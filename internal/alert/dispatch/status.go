package dispatch

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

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

// Marks calls [alert.Tracker.Marks]. It copies far less than Status.
func (d *Dispatcher) Marks(cluster string, now time.Time) *alert.Marks {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.tracker(cluster).Marks(now)
}

func (d *Dispatcher) channelStatus(c alert.Channel) ChannelStatus {
	state := d.channel(c.Name)
	s := ChannelStatus{Channel: c, Queued: len(d.outbox.queued(c.Name))}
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

var (
	channelUp      = metric("channel_up", "1 if the latest attempt to send to the channel reached anyone, else 0.", "channel", "type")
	failedAttempts = metric("failed_attempts_total", "Attempts to send to the channel that reached nobody.", "channel", "type")
	queued         = metric("queued_messages", "Messages queued for the channel.", "channel", "type")
	finished       = metric("messages_total", "Messages that were sent, or that failed and will not be retried.", "channel", "type", "outcome")
	deadManUp      = metric("dead_man_up", "1 if the latest dead-man ping was sent and accepted, else 0.")
)

func metric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("rackpulse_alert_"+name, help, labels, nil)
}

// Describe implements prometheus.Collector. It sends nothing, because the series depend on the
// settings.
func (*Dispatcher) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector. A channel or ping that has not been tried has no "up"
// series.
func (d *Dispatcher) Collect(out chan<- prometheus.Metric) {
	sample := func(desc *prometheus.Desc, kind prometheus.ValueType, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, kind, float64(value), labels...)
	}
	up := map[bool]int{true: 1}

	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range d.settings.Channels {
		state, service := d.channel(c.Name), string(c.Service)
		if state.ran {
			sample(channelUp, prometheus.GaugeValue, up[state.downSince.IsZero()], c.Name, service)
		}
		sample(failedAttempts, prometheus.CounterValue, state.failedAttempts, c.Name, service)
		sample(queued, prometheus.GaugeValue, len(d.outbox.queued(c.Name)), c.Name, service)
		for _, outcome := range []alert.Outcome{alert.Sent, alert.Failed} {
			sample(finished, prometheus.CounterValue, state.finished[outcome], c.Name, service, string(outcome))
		}
	}
	if d.settings.Ping != nil && d.deadMan.ran {
		sample(deadManUp, prometheus.GaugeValue, up[d.deadMan.failure == ""])
	}
}
