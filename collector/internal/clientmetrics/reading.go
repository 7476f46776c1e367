// Package clientmetrics turns the metrics that Kafka clients report, in any
// exporter's spelling, into [cluster.Client]. It knows nothing of how they
// arrive: a decoder adds samples to a [Reading], which sorts them into a [Report]
// for each client.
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
}

// Reading gathers the samples of one page or push. Its zero value is ready to use.
type Reading struct {
	reports   map[Key]*Report
	processes map[string]Labels // by instance
	series    int

	nameless, oversized int // samples skipped
}

// Add takes one sample. An error is a [LimitError], after which the reading is
// incomplete.
func (r *Reading) Add(m Metric, about Labels, sample Sample) error {
	about.tidy()
	about.Library = cmp.Or(about.Library, m.Library)
	kprom := m.Library == cluster.FranzGo
	switch {
	case m.Measure == processLabels:
		r.describe(about)
		return nil
	case kprom && about.Node == "" && about.Topic == "":
		return nil // another program's metric, with a like name
	case m.Measure == RequestLatencyAvgMillis && about.Node != "":
		return nil // one broker's, which some exporters name as they do the whole
	case about.oversized:
		r.oversized++
		return nil
	case about.ClientID == "" && !kprom && about.pluginInstance == "":
		r.nameless++
		return nil
	}

	key := Key{about.process(), Path(about.Handle, m.namespace), about.ClientID, m.Role}
	report := r.reports[key]
	if report == nil {
		if len(r.reports) >= MaxClients {
			return &LimitError{MaxClients, "clients"}
		}
		if r.reports == nil {
			r.reports = map[Key]*Report{}
		}
		report = &Report{Key: key, about: about, series: make(map[series]Sample, 16)}
		r.reports[key] = report
	}
	perNode := m.Measure == NodeBytesIn || m.Measure == NodeBytesOut
	// Every kprom client reads and writes, so its role shows only in the rest.
	report.certain = report.certain || !kprom || !perNode
	if !perNode && !kprom {
		about.Node = ""
	}
	r.series -= len(report.series)
	report.add(series{m.Measure, about.Node, about.Topic}, &about, sample)
	r.series += len(report.series)
	switch {
	case len(report.series) > MaxSeriesPerClient:
		return &LimitError{MaxSeriesPerClient, "series for one client"}
	case r.series > MaxSeries:
		return &LimitError{MaxSeries, "series"}
	}
	return nil
}

func (r *Reading) describe(process Labels) {
	if r.processes == nil {
		r.processes = map[string]Labels{}
	}
	if len(r.processes) < MaxClients {
		r.processes[process.Instance] = process
	}
}

// Reports returns a report for each client, in the order of their keys.
func (r *Reading) Reports() []*Report {
	reports := make([]*Report, 0, len(r.reports))
	for _, report := range r.reports {
		if process, ok := r.processes[report.about.Instance]; ok {
			report.about.fill(&process)
		}
		if report.certain {
			reports = append(reports, report)
		}
	}
	slices.SortFunc(reports, func(a, b *Report) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Handle, b.Handle))
	})
	return reports
}

// Strays counts the samples that could not be given to a client.
func (r *Reading) Strays() int { return r.nameless + r.oversized }

// Skipped says, in sentences, which samples could not be given to a client.
func (r *Reading) Skipped() (sentences []string) {
	if r.nameless > 0 {
		sentences = append(sentences, fmt.Sprintf("Skipped %s with no client id.", human.Count(r.nameless, "sample")))
	}
	if r.oversized > 0 {
		sentences = append(sentences, fmt.Sprintf("Skipped %s with a label longer than the limit of %d bytes.", human.Count(r.oversized, "sample"), MaxLabelBytes))
	}
	return sentences
}
