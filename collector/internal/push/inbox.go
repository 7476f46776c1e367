package push

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// remembered is how long a quiet client's period and totals are kept. It outlasts
// two pushes at KIP-714's default of five minutes.
const remembered = 15 * time.Minute

// inbox holds what has been pushed.
type inbox struct {
	maxClients, maxSeries int

	mu      sync.Mutex
	entries map[entryKey]*entry
	series  int
	swept   time.Time
	routes  map[cluster.FeedKind]*route
}

type entryKey struct {
	source, id string
	role       cluster.Role
	kind       cluster.FeedKind
}

// receipt says what became of a push.
type receipt struct {
	clients  int
	rejected int // data points
	skipped  []string
}

func newInbox() *inbox {
	return &inbox{
		maxClients: clientmetrics.MaxClients,
		maxSeries:  clientmetrics.MaxSeries,
		entries:    map[entryKey]*entry{},
		routes:     map[cluster.FeedKind]*route{},
	}
}

// deliver files a push. When the inbox is full, the clients in it still update.
func (in *inbox) deliver(p *parcel) (receipt, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	got := receipt{rejected: p.strays, skipped: p.skipped}
	for _, report := range p.reports {
		if in.file(p, report) {
			got.clients++
		} else {
			got.rejected += report.Series()
		}
	}
	if refused := len(p.reports) - got.clients; refused > 0 {
		full := fmt.Sprintf("the cluster is at its limit of %s pushing clients or %s series", human.Int(int64(in.maxClients)), human.Int(int64(in.maxSeries)))
		if got.clients == 0 {
			return got, refuse(http.StatusTooManyRequests, "%s", full)
		}
		got.skipped = append(got.skipped, fmt.Sprintf("Skipped %s: %s.", human.Count(refused, "client"), full))
	}
	in.route(p).accepted(p, got)
	return got, nil
}

func (in *inbox) file(p *parcel, report *clientmetrics.Report) bool {
	host, named := report.Host()
	if !named && !report.Forwarded() { // a broker's address is not its client's
		host = p.sender
	}
	key := entryKey{clientmetrics.Path(cmp.Or(report.Process, host), report.Handle), report.ID, report.Role, p.kind}
	if !in.hasRoom(key, report) && p.at.Sub(in.swept) > time.Second {
		in.sweep(p.at, 0)
	}
	if !in.hasRoom(key, report) {
		return false
	}
	e := in.entries[key]
	if e != nil {
		in.series -= e.report.Series()
	}
	// A quiet client whose times run backwards has had its clock set.
	if e == nil || e.quietFor(p.at) > 0 && report.At.Before(e.report.At) {
		e = &entry{report: report}
		in.entries[key] = e
	} else {
		e.report.Merge(report)
	}
	e.host = host
	e.date(p.at)
	in.series += e.report.Series()
	return true
}

func (in *inbox) hasRoom(key entryKey, report *clientmetrics.Report) bool {
	if e := in.entries[key]; e != nil {
		return in.series <= in.maxSeries || e.report.Covers(report)
	}
	return len(in.entries) < in.maxClients && in.series+report.Series() <= in.maxSeries
}

// sweep forgets the clients that have been quiet for longer than keep.
func (in *inbox) sweep(now time.Time, keep time.Duration) {
	in.swept = now
	for key, e := range in.entries {
		if e.quietFor(now) > keep {
			in.series -= e.report.Series()
			delete(in.entries, key)
		}
	}
}

func (in *inbox) noteRefusal(p *parcel, reason string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.route(p).complain(p.at, fmt.Sprintf("Refused a push from %s: %s.", p.sender, reason))
}

func (in *inbox) route(p *parcel) *route {
	if in.routes[p.kind] == nil {
		in.routes[p.kind] = &route{path: p.route, drops: map[string]drops{}}
	}
	return in.routes[p.kind]
}

func (in *inbox) read(now time.Time) (clients []cluster.Client, feeds []cluster.Feed) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.sweep(now, remembered)
	keys := slices.SortedFunc(maps.Keys(in.entries), func(a, b entryKey) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.id, b.id), cmp.Compare(a.role, b.role), cmp.Compare(a.kind, b.kind))
	})
	clients = slices.Grow(clients, len(keys))
	counts := map[cluster.FeedKind]int{}
	for _, key := range keys {
		e := in.entries[key]
		if e.quietFor(now) > 0 {
			continue
		}
		c := e.report.Client()
		c.Source, c.At, c.Period = key.source, e.at, e.cadence.Period()
		if e.host != "" {
			c.Hosts = []string{e.host}
		}
		clients = append(clients, c)
		counts[key.kind]++
	}
	for _, kind := range slices.Sorted(maps.Keys(in.routes)) {
		feeds = append(feeds, in.routes[kind].feed(kind, counts[kind], now))
	}
	return clients, feeds
}
