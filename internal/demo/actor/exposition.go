package actor

import (
	"fmt"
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

func (e *exposition) gauge(name string, v float64) {
	fmt.Fprintf(&e.text, "# TYPE %[1]s gauge\n%[1]s{client_id=%q} %g\n", name, e.clientID, v)
}

func (e *exposition) counterByNode(name string, counts map[int32]int64) {
	fmt.Fprintf(&e.text, "# TYPE %s counter\n", name)
	for _, node := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&e.text, "%s{client_id=%q,node_id=\"node-%d\"} %d\n", name, e.clientID, node, counts[node])
	}
}

func (e *exposition) serve(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	fmt.Fprint(w, e.text.String())
}
