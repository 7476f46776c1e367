// Package scrape reads Kafka clients' metrics from Prometheus endpoints, and
// from Prometheus servers by federation.
//
// Scrapes run in the background. A fast target is scraped when a cycle begins. A slow
// one is started early, by a little more than its last scrape took, so the cycle gets
// fresh metrics from both without waiting for the slow one.
package scrape

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/routing"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// maxWait is how long after its start a cycle waits for targets. A target whose
	// last scrape took longer counts as slow, and is not waited for.
	maxWait = 250 * time.Millisecond

	minTimeout           = 10 * time.Second
	minFederationTimeout = 30 * time.Second

	// maxScrapedBytes limits the memory for the clients and series of all targets together.
	maxScrapedBytes = 256 << 20
)

// Config says what to scrape.
type Config struct {
	Targets  []string // URLs
	Files    []string // patterns of file_sd files
	Federate []string // base URLs of Prometheus servers
	Discover bool     // also scrape the pods that [Scraper.Discover] is given
	// Router leaves out other clusters' clients. Nil takes all.
	Router *routing.Router
}

// Scraper scrapes a changing list of targets. One goroutine at a time may use it.
type Scraper struct {
	interval time.Duration
	client   *http.Client
	memory   *clientmetrics.Budget
	fixed    []Endpoint
	files    *files
	targets  []*target

	discovery *discovery // nil if it is off

	filesSource string
	router      *routing.Router
	leftOut     routing.LeftOut // in the latest cycle

	began   time.Time       // when the current cycle began
	awaited []chan struct{} // closed as the fast targets' scrapes finish
	running sync.WaitGroup
}

// target is an endpoint with a goroutine that scrapes it.
type target struct {
	Endpoint
	timeout    time.Duration
	labelNames []string // those that decide a client's cluster
	memory     *clientmetrics.Budget
	stop       context.CancelFunc
	// cycles tells the goroutine that a cycle has begun. The goroutine closes the
	// received channel once it has a result for that cycle.
	cycles chan chan struct{}

	// Only the goroutine uses these.
	heldBytes int // of memory
	hosts     hostCache
	cadences  map[string]clientmetrics.Cadence // by source

	last atomic.Pointer[result] // never nil
	busy atomic.Bool            // a scrape is in progress
}

// result is the outcome of a target's latest scrape.
type result struct {
	page
	err    error
	took   time.Duration // zero before the first scrape ends
	lastOK time.Time
}

// New returns a scraper for a collector that cycles every interval. It starts
// nothing until [Scraper.Begin].
func New(config Config, interval time.Duration) (*Scraper, error) {
	listed, err := ParseEndpoints(cluster.ScrapeFeed, config.Targets)
	if err != nil {
		return nil, err
	}
	servers, err := ParseEndpoints(cluster.FederationFeed, config.Federate)
	if err != nil {
		return nil, err
	}
	files, err := newFiles(config.Files)
	if err != nil {
		return nil, err
	}
	s := &Scraper{interval: interval, client: newHTTPClient(), fixed: append(listed, servers...), files: files, filesSource: config.filesSource(), router: config.Router}
	s.memory = &clientmetrics.Budget{Limit: maxScrapedBytes}
	if s.router == nil {
		alone := &routing.Cluster{Sources: config.Sources()}
		s.router = routing.NewRouter(alone, []*routing.Cluster{alone})
	}
	if config.Discover {
		s.discovery = &discovery{prober: newProber(s.memory), pods: map[string]*annotatedPod{}}
	}
	return s, nil
}

func (s *Scraper) endpoints() []Endpoint {
	all := slices.Concat(s.fixed, s.files.endpoints())
	for i := len(s.fixed); i < len(all); i++ {
		all[i].source = s.filesSource
	}
	if s.discovery != nil {
		all = append(all, s.discovery.endpoints()...)
	}
	return all
}

// Discover follows a snapshot's pods. Call it before [Scraper.Clients], so that a pod which
// has ended is not credited with the clients of the next to have its address.
func (s *Scraper) Discover(snap *cluster.Snapshot) {
	if s.discovery != nil {
		s.discovery.update(snap, s.interval, time.Now())
		s.setTargets(s.endpoints())
	}
}

// Observe takes the cluster's members and topics, which tell its clients from other clusters'.
// Call it before [Scraper.Clients].
func (s *Scraper) Observe(snap *cluster.Snapshot) { s.router.Observe(snap) }

// LeftOut counts the clients that the latest [Scraper.Clients] did not return, as they
// are not known to be this cluster's.
func (s *Scraper) LeftOut() routing.LeftOut { return s.leftOut }

// setTargets starts and stops goroutines to match the endpoints. If several have the
// same name, the first is used.
func (s *Scraper) setTargets(endpoints []Endpoint) {
	old := map[Endpoint]*target{}
	for _, t := range s.targets {
		old[t.Endpoint] = t
	}
	s.targets = nil
	named := map[string]bool{}
	for _, e := range endpoints {
		if named[e.Name] {
			continue
		}
		named[e.Name] = true
		t := old[e]
		delete(old, e)
		if t == nil {
			t = s.start(e)
		}
		s.targets = append(s.targets, t)
	}
	for _, t := range old {
		t.stop()
	}
}

func (s *Scraper) start(e Endpoint) *target {
	ctx, stop := context.WithCancel(context.Background())
	t := &target{Endpoint: e, labelNames: s.router.LabelNames(), memory: s.memory, timeout: max(s.interval, minTimeout), stop: stop, cycles: make(chan chan struct{}, 1)}
	if e.kind == cluster.FederationFeed {
		t.timeout = max(t.timeout, minFederationTimeout)
	}
	t.last.Store(&result{})
	s.running.Go(func() { s.run(ctx, t) })
	return t
}

// Begin marks the start of a cycle, and waits for no target.
func (s *Scraper) Begin() {
	changed := s.files.refresh()
	if changed || s.began.IsZero() {
		s.setTargets(s.endpoints())
	}
	s.began, s.awaited = time.Now(), s.awaited[:0]
	for _, t := range s.targets {
		if t.busy.Load() {
			continue
		}
		last, done := t.last.Load(), make(chan struct{})
		select {
		case t.cycles <- done:
			if last.took <= maxWait {
				s.awaited = append(s.awaited, done)
			}
		default:
		}
	}
}

// run scrapes t until ctx ends.
func (s *Scraper) run(ctx context.Context, t *target) {
	defer t.returnMemory()
	var (
		early <-chan time.Time // when to start for the next cycle
		ahead bool             // the early scrape has run
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-early:
			s.scrape(ctx, t)
			early, ahead = nil, true
		case done := <-t.cycles:
			next := time.Now().Add(s.interval)
			if last := t.last.Load(); !ahead || last.took <= maxWait || time.Since(last.at) > s.interval/2 {
				s.scrape(ctx, t)
			}
			close(done)
			early, ahead = nil, false
			if last := t.last.Load(); last.took > maxWait {
				if wait := time.Until(next) - last.took*3/2; wait > 0 {
					early = time.After(wait)
				}
			}
		}
	}
}

func (s *Scraper) scrape(ctx context.Context, t *target) {
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	t.busy.Store(true)
	defer t.busy.Store(false)

	began := time.Now()
	found, err := t.fetch(ctx, s.client)
	lastOK := t.last.Load().lastOK
	if err == nil {
		lastOK = found.at
	}
	t.last.Store(&result{page: found, err: err, took: time.Since(began), lastOK: lastOK})
}

// Clients ends a cycle. It returns the clients of every target whose latest
// scrape worked and is recent, in the order of the targets, and a feed for each
// file, for each listed target, and for all pods together.
func (s *Scraper) Clients(ctx context.Context) (clients []cluster.Client, feeds []cluster.Feed) {
	ctx, cancel := context.WithDeadline(ctx, s.began.Add(maxWait))
	defer cancel()
	for _, done := range s.awaited {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}

	var scraped []routing.Client
	counts, results := map[string]int{}, map[string]*result{}
	for _, t := range s.targets {
		last := t.last.Load()
		feed := t.feed(last, time.Since(last.at) <= 2*s.interval+t.timeout)
		if feed.Clients > 0 {
			scraped = append(scraped, last.clients...)
		}
		counts[t.Name], results[t.Name] = feed.Clients, last
		if !t.discovered {
			feeds = append(feeds, feed)
		}
	}
	if s.discovery != nil {
		feeds = append(feeds, s.discovery.feed(results, counts, time.Now()))
	}
	clients, s.leftOut = s.router.Select(dedupeClients(scraped), time.Now())
	return clients, append(s.files.feeds(counts), feeds...)
}

// dedupeClients keeps the first report of a client that several Prometheus replicas
// return. Choosing the newest would make its counters move back and forth.
func dedupeClients(clients []routing.Client) []routing.Client {
	type identity struct {
		source, id string
		role       cluster.Role
		labels     cluster.Labels
		matched    string
	}
	seen := make(map[identity]bool, len(clients))
	return slices.DeleteFunc(clients, func(c routing.Client) bool {
		who := identity{c.Source, c.ID, c.Role, c.Client.Labels, ""}
		if c.Labels != nil {
			who.matched = fmt.Sprint(c.Labels)
		}
		repeated := seen[who]
		seen[who] = true
		return repeated
	})
}

// Close stops scraping, and waits until it has stopped.
func (s *Scraper) Close() {
	s.setTargets(nil)
	if s.discovery != nil {
		s.discovery.prober.close()
	}
	s.running.Wait()
	s.client.CloseIdleConnections()
}
