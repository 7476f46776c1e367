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

// retention is how long a stale client's period and totals are kept. It covers two
// pushes at KIP-714's default interval of five minutes.
const retention = 15 * time.Minute

// maxHeldBytes is the memory up to which a registry takes new clients. The clients that it
// has may grow to take a quarter more, so that they keep updating when it is full.
const maxHeldBytes = 128 << 20

// registry holds each pushing client's latest report, and is goroutine-safe.
type registry struct {
	maxClients, maxBytes int

	mu           sync.Mutex
	entries      map[entryKey]*entry
	bytes        int
	lastEviction time.Time
	routes       map[cluster.FeedKind]*route
}

type entryKey struct {
	source, id string
	role       cluster.Role
	kind       cluster.FeedKind
}

func newRegistry() *registry {
	return &registry{
		maxClients: clientmetrics.MaxClients,
		maxBytes:   maxHeldBytes,
		entries:    map[entryKey]*entry{},
		routes:     map[cluster.FeedKind]*route{},
	}
}

// add stores a push's reports. A full registry still updates the clients that it has.
func (reg *registry) add(p *payload) error {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	for _, report := range p.reports {
		if reg.addReport(p, report) {
			p.accepted++
		} else {
			p.rejected += report.Series()
		}
	}
	if refused := len(p.reports) - p.accepted; refused > 0 {
		full := fmt.Sprintf("the cluster is at its limit of %s pushing clients or %d MiB of their series", human.Int(int64(reg.maxClients)), reg.maxBytes>>20)
		if p.accepted == 0 {
			return refuse(http.StatusTooManyRequests, "%s", full)
		}
		p.skipped = append(p.skipped, fmt.Sprintf("Skipped %s: %s.", human.Count(refused, "client"), full))
	}
	reg.route(p).recordAccepted(p)
	return nil
}

// addReport stores one report, and returns false if there is no room for it.
func (reg *registry) addReport(p *payload, report *clientmetrics.Report) bool {
	host, isAddress := report.Host()
	if !isAddress && !report.Forwarded() { // a broker's address is not its client's
		host = p.sender
	}
	key := entryKey{clientmetrics.Path(cmp.Or(report.Process, host), report.Handle), report.ID, report.Role, p.kind}
	stored := reg.store(key, host, report, p.at)
	if !stored && p.at.Sub(reg.lastEviction) > time.Second {
		reg.evictStale(p.at, 0)
		stored = reg.store(key, host, report, p.at)
	}
	return stored
}

// store changes nothing if it returns false.
func (reg *registry) store(key entryKey, host string, report *clientmetrics.Report, arrived time.Time) bool {
	e := reg.entries[key]
	others, limit := reg.bytes, reg.maxBytes
	switch {
	case e != nil:
		others, limit = others-e.bytes, limit+limit/4
	case len(reg.entries) >= reg.maxClients:
		return false
	}
	// A stale client whose timestamps go backwards has had its clock set back.
	if e == nil || e.staleFor(arrived) > 0 && report.At.Before(e.report.At) {
		e = &entry{}
	} else {
		report = e.report.Merged(report)
	}
	bytes := entryBytes + len(key.source) + len(host) + report.Bytes()
	if others+bytes > limit {
		return false
	}
	e.report, e.bytes, e.host = report, bytes, host
	e.updateTime(arrived)
	reg.entries[key], reg.bytes = e, others+bytes
	return true
}

// evictStale drops the clients that have been stale for longer than keep.
func (reg *registry) evictStale(now time.Time, keep time.Duration) {
	reg.lastEviction = now
	for key, e := range reg.entries {
		if e.staleFor(now) > keep {
			reg.bytes -= e.bytes
			delete(reg.entries, key)
		}
	}
}

func (reg *registry) recordRefusal(p *payload, reason string) {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	reg.route(p).setProblem(p.at, fmt.Sprintf("Refused a push from %s: %s.", p.sender, reason))
}

func (reg *registry) route(p *payload) *route {
	if reg.routes[p.kind] == nil {
		reg.routes[p.kind] = &route{path: p.route, drops: map[string]drops{}}
	}
	return reg.routes[p.kind]
}

// Clients returns the clients that are not stale, and a feed for each route that has
// been used.
func (reg *registry) Clients() (clients []cluster.Client, feeds []cluster.Feed) {
	now := time.Now()
	reg.mu.Lock()
	defer reg.mu.Unlock()
	reg.evictStale(now, retention)
	keys := slices.SortedFunc(maps.Keys(reg.entries), func(a, b entryKey) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.id, b.id), cmp.Compare(a.role, b.role), cmp.Compare(a.kind, b.kind))
	})
	clients = slices.Grow(clients, len(keys))
	counts := map[cluster.FeedKind]int{}
	for _, key := range keys {
		e := reg.entries[key]
		if e.staleFor(now) > 0 {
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
	for _, kind := range slices.Sorted(maps.Keys(reg.routes)) {
		feeds = append(feeds, reg.routes[kind].feed(kind, counts[kind], now))
	}
	return clients, feeds
}

// delaysKept spans a brief network delay, but still follows clock drift.
const delaysKept = 4

// entryBytes is the memory of an entry and its key, apart from the report and their text.
const entryBytes = 320

// entry is one client in the registry.
type entry struct {
	report   *clientmetrics.Report
	bytes    int // of memory
	host     string
	cadence  clientmetrics.Cadence
	at       time.Time // the report's time on the local clock
	senderAt time.Time // the report's time on the sender's clock
	// delays holds the arrival time minus the sender's time for the latest reports.
	// The smallest is taken as the clock offset, and any excess as transit time.
	delays []time.Duration
}

// updateTime converts the report's time to the local clock, if the report is new.
func (e *entry) updateTime(arrived time.Time) {
	switch senderAt := e.report.At; {
	case senderAt.IsZero():
		e.at = arrived
		e.cadence.Observe(arrived)
	case senderAt.After(e.senderAt):
		delay := arrived.Sub(senderAt)
		if len(e.delays) == delaysKept {
			e.delays = slices.Delete(e.delays, 0, 1)
		}
		e.delays = append(e.delays, delay)
		e.at, e.senderAt = arrived.Add(slices.Min(e.delays)-delay), senderAt
		e.cadence.Observe(senderAt)
	}
}

// staleFor returns how long the client has been stale; negative if it is not.
func (e *entry) staleFor(now time.Time) time.Duration {
	return now.Sub(e.at.Add(e.cadence.StaleAfter()))
}
