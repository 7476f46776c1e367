package app

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	// Rates need two collections, so the second does not wait a whole interval.
	secondCycleAfter = 3 * time.Second
	// retryAfter keeps a long interval from prolonging an outage.
	retryAfter = 10 * time.Second
)

type source interface {
	Collect(context.Context) (*cluster.Snapshot, error)
}

type analyzer interface {
	Step(*cluster.Snapshot, analysis.Settings) *insight.Cluster
	checkpointer
}

// monitor watches one cluster. Other goroutines may use only latest and stored.
type monitor struct {
	source   source
	analyzer analyzer
	recorder *recorder
	settings analysis.Settings
	log      *slog.Logger

	latest atomic.Pointer[insight.Cluster]
	stored atomic.Bool
}

func newMonitor(source source, analyzer analyzer, db cycleStore, settings analysis.Settings, log *slog.Logger) *monitor {
	m := &monitor{
		source:   source,
		analyzer: analyzer,
		recorder: &recorder{db: db, state: analyzer, cluster: settings.Cluster},
		settings: settings,
		log:      log,
	}
	m.publish(insight.Cluster{Name: settings.Cluster, Interval: settings.Interval})
	return m
}

// showUntilCollected publishes the findings that were open before a restart, since Kafka
// may be unreadable for as long as they last. Call it before run.
func (m *monitor) showUntilCollected(open []insight.Finding) {
	c := *m.latest.Load()
	c.Findings, c.Teams = open, m.settings.Teams
	m.publish(c)
}

// run collects at once and then every interval, until ctx ends.
func (m *monitor) run(ctx context.Context) {
	for ctx.Err() == nil {
		began, first := time.Now(), m.latest.Load().At.IsZero()
		period := m.settings.Interval
		if !m.cycle(ctx) {
			period = min(period, retryAfter)
		} else if first {
			period = min(period, secondCycleAfter)
		}
		// Missed cycles are skipped, and there is always a pause between two cycles.
		select {
		case <-time.After(max(period-time.Since(began), period/10)):
		case <-ctx.Done():
		}
	}
	if err := m.recorder.flush(ctx); err != nil {
		m.log.Error("the latest state could not be stored before stopping", "error", err)
	}
}

// cycle reports whether Kafka could be read.
func (m *monitor) cycle(ctx context.Context) bool {
	snap, err := m.source.Collect(ctx)
	if ctx.Err() != nil {
		return false // a collection that was cut short would look like dead brokers
	}
	previous := m.latest.Load()
	if err != nil {
		m.publishOutage(*previous, err)
		return false
	}
	if previous.Outage != nil || previous.At.IsZero() {
		m.log.Info("connected to Kafka", "brokers", len(snap.Brokers), "topics", len(snap.Topics), "groups", len(snap.Groups))
	}

	// The result is published before it is stored, so that a slow disk does not delay it.
	current := *m.analyzer.Step(snap, m.settings)
	current.StoreFailure = previous.StoreFailure
	m.publish(current)
	m.store(ctx, current)
	return true
}

func (m *monitor) store(ctx context.Context, current insight.Cluster) {
	var failure string
	if err := m.recorder.record(ctx, current); err != nil {
		failure = err.Error()
	} else {
		m.stored.Store(true)
	}
	switch failure {
	case current.StoreFailure:
		return
	case "":
		m.log.Info("history is being stored again")
	default:
		m.log.Error("history cannot be stored; live figures are still shown", "error", failure)
	}
	current.StoreFailure = failure
	m.publish(current)
}

func (m *monitor) publishOutage(last insight.Cluster, err error) {
	outage := insight.Outage{Since: time.Now(), Cause: err.Error(), Remedy: cluster.RemedyOf(err)}
	if last.Outage != nil {
		if last.Outage.Cause == outage.Cause {
			return
		}
		outage.Since = last.Outage.Since
	}
	m.log.Error("Kafka cannot be read; still trying", "error", outage.Cause, "remedy", outage.Remedy)
	last.Outage = &outage
	m.publish(last)
}

// publish takes a copy, because readers rely on an insight never changing.
func (m *monitor) publish(c insight.Cluster) { m.latest.Store(&c) }

// monitorList holds every cluster's monitor, in the config's order. It is a web.Present.
type monitorList []*monitor

func (l monitorList) Clusters() []*insight.Cluster {
	clusters := make([]*insight.Cluster, len(l))
	for i, m := range l {
		clusters[i] = m.latest.Load()
	}
	return clusters
}

// Ready reports whether any cluster has been stored, so that one failing cluster
// does not fail the probe.
func (l monitorList) Ready() bool {
	return slices.ContainsFunc(l, func(m *monitor) bool { return m.stored.Load() })
}
