package app

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// ingest holds each cluster's handler of pushed client metrics, by name.
type ingest map[string]http.Handler

// beside serves the push routes, and leaves every other path to pages untouched.
func (in ingest) beside(pages http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rest, named := strings.CutPrefix(r.URL.Path, "/ingest/")
		name, route, _ := strings.Cut(rest, "/")
		switch {
		case r.URL.Path == "/v1/metrics" && len(in) == 1:
			slices.Collect(maps.Values(in))[0].ServeHTTP(w, r)
		case r.URL.Path == "/v1/metrics":
			http.Error(w, "there are several clusters: push to /ingest/CLUSTER/v1/metrics", http.StatusNotFound)
		case !named:
			pages.ServeHTTP(w, r)
		case route != "v1/metrics" && route != "librdkafka" && route != "text":
			http.Error(w, "the push routes are /ingest/CLUSTER/v1/metrics, /ingest/CLUSTER/librdkafka and /ingest/CLUSTER/text", http.StatusNotFound)
		case in[name] == nil:
			http.Error(w, `no cluster has that name: use the one in the config file, or "default" with --brokers`, http.StatusNotFound)
		default:
			in[name].ServeHTTP(w, r)
		}
	})
}
