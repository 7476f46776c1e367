package dispatch

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rackpulse/rackpulse/internal/alert"
)

var (
	channelUp      = metric("channel_up", "1 if the latest attempt at the channel reached anyone, else 0.", "channel", "type")
	failedAttempts = metric("failed_attempts_total", "Attempts at the channel that reached nobody.", "channel", "type")
	queued         = metric("queued_messages", "Messages that wait for the channel.", "channel", "type")
	finished       = metric("messages_total", "Messages that were sent, or failed for good.", "channel", "type", "outcome")
	deadManUp      = metric("dead_man_up", "1 if the latest dead-man ping was sent and taken, else 0.")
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
		sample(queued, prometheus.GaugeValue, len(d.outbox.queue(c.Name)), c.Name, service)
		for _, outcome := range []alert.Outcome{alert.Sent, alert.Failed} {
			sample(finished, prometheus.CounterValue, state.finished[outcome], c.Name, service, string(outcome))
		}
	}
	if d.settings.Ping != nil && d.deadMan.ran {
		sample(deadManUp, prometheus.GaugeValue, up[d.deadMan.failure == ""])
	}
}
