// Package metrics serves the latest analysis as Prometheus metrics, under Rackpulse's
// own names and under kafka_exporter's. An unknown figure has no series.
package metrics

import (
	"bufio"
	"cmp"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// Present provides the latest analysis of each cluster.
type Present interface {
	Clusters() []*insight.Cluster
}

// Handler serves the clusters' metrics and those of the extra collectors. A scrape reads
// memory and never calls Kafka. Without a publicURL, links use the host that was scraped.
func Handler(present Present, version, publicURL string, extra ...prometheus.Collector) http.Handler {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "rackpulse_build_info", Help: "1, for the running version.", ConstLabels: prometheus.Labels{"version": version},
	})
	build.Set(1)
	process := prometheus.NewRegistry()
	process.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	process.MustRegister(extra...)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		views, err := selectViews(present.Clusters(), r.URL.RawQuery, time.Now())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		families, _ := process.Gather() // one bad series must not hide the rest

		w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
		out := bufio.NewWriterSize(w, 32<<10)
		for _, family := range families {
			_, _ = expfmt.MetricFamilyToText(out, family) // fails only if the scraper has disconnected
		}
		writeClusters(&textWriter{out: out, views: views}, cmp.Or(publicURL, "http://"+r.Host))
		out.Flush()
	})
}

func writeClusters(w *textWriter, baseURL string) {
	writeHealth(w, baseURL)
	writeSpend(w)
	w = w.only(func(v *view) bool { return v.current })
	writeOverview(w)
	writeGroups(w)
	writeTopics(w)
	writeConnectors(w)
	writeMembers(w)
	writeKafkaExporter(w)
}
