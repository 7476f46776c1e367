package app

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/collector"
)

// ingest maps each cluster's name to its handler of pushed client metrics.
type ingest map[string]http.Handler

// routes serves /v1/metrics, and everything below /ingest/. check authorises a request that
// matches no cluster.
func (in ingest) routes(check func(*http.Request) error) http.Handler {
	unknown := collector.StrayPushHandler(check, `no cluster has that name: use the one in the config file, or "default" with --brokers`)
	unnamed := collector.StrayPushHandler(check, "there are several clusters: push to /ingest/CLUSTER/v1/metrics")
	if len(in) == 1 {
		unnamed = slices.Collect(maps.Values(in))[0]
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, route, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/ingest/"), "/")
		switch {
		case r.URL.Path == "/v1/metrics":
			unnamed.ServeHTTP(w, r)
		case route != "v1/metrics" && route != "librdkafka" && route != "text":
			http.Error(w, "the push routes are /ingest/CLUSTER/v1/metrics, /ingest/CLUSTER/librdkafka and /ingest/CLUSTER/text", http.StatusNotFound)
		case in[name] == nil:
			unknown.ServeHTTP(w, r)
		default:
			in[name].ServeHTTP(w, r)
		}
	})
}
