package synthetic

import (
	"bufio"
	"fmt"
	"net/http"
	"time"
)

// ClientMetrics serves the heartbeat, poll and fetch metrics of each group's first
// member, seven series each, as a Prometheus server would by federation.
func (c Cluster) ClientMetrics(w http.ResponseWriter, _ *http.Request) {
	now := time.Now()
	step := c.stepAt(now)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	page := bufio.NewWriter(w)
	defer page.Flush()

	write := func(name, moreLabels string, value func(group int) int64) {
		for group := range c.Groups {
			m := memberOf(group, 0)
			fmt.Fprintf(page, "kafka_consumer_%s{client_id=%q,instance=\"%s:9404\",job=\"applications\"%s} %d %d\n",
				name, m.clientID, m.host[1:], moreLabels, value(group), now.UnixMilli())
		}
	}
	below := func(limit int64) func(int) int64 {
		return func(group int) int64 { return noise(limit, int64(group), step) }
	}
	write("coordinator_last_heartbeat_seconds_ago", "", below(3))
	write("last_poll_seconds_ago", "", below(2))
	write("time_between_poll_avg", "", below(500))
	write("time_between_poll_max", "", below(2000))
	for broker := range Zones {
		write("node_incoming_byte_total", fmt.Sprintf(`,node_id="node-%d"`, broker), func(group int) int64 {
			read := c.Commit(group, group, 0, now) * int64(c.commitsPerGroup()) * recordBytes
			switch m := memberOf(group, 0); {
			case m.rack == nil:
				return read / Zones
			case m.zone == broker:
				return read
			}
			return 0
		})
	}
}
