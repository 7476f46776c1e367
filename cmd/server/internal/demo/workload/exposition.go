package workload

import (
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// exposition is one client's metrics as Prometheus text.
type exposition struct {
	clientID string
	text     strings.Builder
}

// labels are those of a service that runs in Kubernetes.
func (e *exposition) labels() string {
	return fmt.Sprintf(`client_id=%q,namespace="shop",pod="%s-%05x"`, e.clientID, e.clientID, crc32.ChecksumIEEE([]byte(e.clientID))>>12)
}

// gauge writes one sample. Each of moreLabels is a formatted name="value" pair.
func (e *exposition) gauge(name string, v float64, moreLabels ...string) {
	fmt.Fprintf(&e.text, "# TYPE %[1]s gauge\n%[1]s{%s} %g\n", name, strings.Join(append([]string{e.labels()}, moreLabels...), ","), v)
}

func (e *exposition) counterByNode(name string, counts map[int32]int64) {
	fmt.Fprintf(&e.text, "# TYPE %s counter\n", name)
	for _, node := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&e.text, "%s{%s,node_id=\"node-%d\"} %d\n", name, e.labels(), node, counts[node])
	}
}

func (e *exposition) serve(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	fmt.Fprint(w, e.text.String())
}
