package app

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// ingest holds each cluster's handler of pushed client metrics, by name.
type ingest map[string]http.Handler

// ServeHTTP takes /v1/metrics, and all below /ingest/.
func (in ingest) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, route, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/ingest/"), "/")
	switch {
	case r.URL.Path == "/v1/metrics" && len(in) == 1:
		slices.Collect(maps.Values(in))[0].ServeHTTP(w, r)
	case r.URL.Path == "/v1/metrics":
		http.Error(w, "there are several clusters: push to /ingest/CLUSTER/v1/metrics", http.StatusNotFound)
	case route != "v1/metrics" && route != "librdkafka" && route != "text":
		http.Error(w, "the push routes are /ingest/CLUSTER/v1/metrics, /ingest/CLUSTER/librdkafka and /ingest/CLUSTER/text", http.StatusNotFound)
	case in[name] == nil:
		http.Error(w, `no cluster has that name: use the one in the config file, or "default" with --brokers`, http.StatusNotFound)
	default:
		in[name].ServeHTTP(w, r)
	}
}
