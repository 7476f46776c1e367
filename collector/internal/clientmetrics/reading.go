// Package clientmetrics converts the metrics of Kafka clients, as named by any
// supported exporter, into [cluster.Client]. It is independent of the transport: a
// decoder adds samples to a [Reading], which groups them into one [Report] per client.
package clientmetrics

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// Sample is one value of a series.
type Sample struct {
	Value float64
	At    time.Time // on the sender's clock; zero if it does not say
	Delta bool      // Value is the growth since the previous sample
}

// Key identifies a client within a reading.
type Key struct {
	Process, Handle string // either may be empty
	ID              string
	Role            cluster.Role

	kept string // the labels in Reading.Keep
}

// Reading gathers the samples of one page or push. Its zero value is ready to use.
type Reading struct {
	// Keep names more labels, which [Report.Label] returns. Samples that differ in them are
	// of different clients.
	Keep []string

	// MaxBytes limits the memory that the reading holds. It is MaxReadingBytes if zero.
	MaxBytes int
	// Budget, if set, is charged for that memory too.
	Budget *Budget

	reports   map[Key]*Report
	processes map[string]clientLabels // by instance
	places    map[place]*place
	bytes     int

	withoutID, oversized int // samples skipped
}

// Add adds one sample. Any error is a [LimitError], and leaves the reading incomplete.
func (r *Reading) Add(m Metric, labels Labels, sample Sample) error {
	labels.clean()
	labels.Library = cmp.Or(labels.Library, m.Library)
	used := labels.statistic == statUnstated // a statistic of sarama's may have one of Java's names
	if m.Library == cluster.Sarama {
		used = m.fromSarama(&labels, &sample)
	}
	partition, hasPartition := labels.partitionOf(m.Measure)
	switch {
	case m.Measure == processLabels:
		return r.addProcess(&labels.clientLabels)
	case !used:
		return nil
	case m.namespaced() && m.Measure.ofNode() && labels.Node == "":
		return nil // an unrelated metric with a similar name
	case m.Measure == RequestLatencyAvgMillis && labels.Node != "":
		return nil // some exporters give the per-broker latency the overall one's name
	case m.Measure.ofPartition() && !hasPartition:
		return nil
	case labels.oversized:
		r.oversized++
		return nil
	case labels.ClientID == "" && !m.namespaced() && labels.pluginInstance == "":
		r.withoutID++
		return nil
	}

	key := Key{labels.process(), labels.Handle, labels.ClientID, m.Role, labels.kept}
	if m.namespaced() {
		key.Handle = Path(labels.Handle, labels.scope, m.namespace)
	}
	report, before := r.reports[key], 0
	if report != nil {
		before = report.bytesWithoutPlaces()
	} else {
		if len(r.reports) >= MaxClients {
			return &LimitError{MaxClients, "clients"}
		}
		if r.reports == nil {
			r.reports = map[Key]*Report{}
		}
		report = &Report{Key: key, labels: labels.clientLabels}
		r.reports[key] = report
	}
	report.evidence.add(&m, &labels, sample.Value)
	if !m.Measure.ofNode() && !m.namespaced() {
		labels.Node = ""
	}
	at, placeGrowth := r.placeOf(&labels)
	report.relabel(&labels.clientLabels, sample.At)
	report.put(newPoint(series{at, partition, m.Measure}, sample))
	if len(report.points) > MaxSeriesPerClient {
		return &LimitError{MaxSeriesPerClient, "series for one client"}
	}
	return r.grow(report.bytesWithoutPlaces() - before + placeGrowth)
}

// placeOf returns the reading's one copy of a sample's place, and the memory that this added.
func (r *Reading) placeOf(labels *Labels) (shared *place, growth int) {
	at := place{labels.Node, labels.Topic}
	if at == *wholeClient {
		return wholeClient, 0
	}
	if known := r.places[at]; known != nil {
		return known, 0
	}
	if r.places == nil {
		r.places = map[place]*place{}
	}
	shared = new(at)
	r.places[at] = shared
	return shared, shared.bytes() + 2*placeBytes
}

func (r *Reading) addProcess(process *clientLabels) error {
	if r.processes == nil {
		r.processes = map[string]clientLabels{}
	}
	if len(r.processes) >= MaxClients {
		return nil
	}
	growth := processBytes + process.textBytes()
	if earlier, known := r.processes[process.Instance]; known {
		growth -= processBytes + earlier.textBytes()
	}
	r.processes[process.Instance] = *process
	return r.grow(growth)
}

// Reports returns a report for each client, in the order of their keys.
func (r *Reading) Reports() []*Report {
	reports := make([]*Report, 0, len(r.reports))
	for _, report := range r.reports {
		if process, ok := r.processes[report.labels.Instance]; ok {
			report.labels.fill(&process)
		}
		if r.hasRole(report) {
			sortPoints(report.points)
			report.index = nil
			reports = append(reports, report)
		}
	}
	slices.SortFunc(reports, func(a, b *Report) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Handle, b.Handle), cmp.Compare(a.kept, b.kept))
	})
	return reports
}

// SkippedSamples counts the samples that could not be attributed to a client.
func (r *Reading) SkippedSamples() int { return r.withoutID + r.oversized }

// Skipped returns sentences that explain those samples.
func (r *Reading) Skipped() (sentences []string) {
	if r.withoutID > 0 {
		sentences = append(sentences, fmt.Sprintf("Skipped %s with no client id.", human.Count(r.withoutID, "sample")))
	}
	if r.oversized > 0 {
		sentences = append(sentences, fmt.Sprintf("Skipped %s with a label longer than the limit of %d bytes.", human.Count(r.oversized, "sample"), MaxLabelBytes))
	}
	return sentences
}
