// Package scrape reads Kafka clients' metrics from Prometheus endpoints.
//
// Scrapes run beside the collector's cycle. A prompt target is scraped as the
// cycle begins, and a slow one ahead of it by about as long as it takes, so the
// cycle ends with fresh metrics from both without waiting for the slow one.
package scrape

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// grace is how long after it began a cycle may still wait for a target that
	// has not yet shown itself to be slow.
	grace      = 250 * time.Millisecond
	minTimeout = 10 * time.Second
)

// Scraper scrapes a list of targets. One goroutine at a time may use it.
type Scraper struct {
	interval time.Duration
	timeout  time.Duration
	client   *http.Client
	targets  []*target

	began   time.Time       // the current cycle
	awaited []chan struct{} // its scrapes of prompt targets

	stop    context.CancelFunc // nil until the first cycle
	running sync.WaitGroup
}

// target is an endpoint with a goroutine that scrapes it.
type target struct {
	endpoint
	// cycles tells the goroutine that a cycle began. It closes the channel that
	// it is sent once it has a result for that cycle.
	cycles chan chan struct{}

	mu   sync.Mutex
	last result
	busy bool
}

type result struct {
	page
	err  error
	took time.Duration // zero before the first scrape ends
}

// New returns a scraper for a collector that cycles every interval. It starts
// nothing until [Scraper.Begin].
func New(urls []string, interval time.Duration) (*Scraper, error) {
	endpoints, err := parseEndpoints(urls)
	if err != nil {
		return nil, err
	}
	s := &Scraper{interval: interval, timeout: max(interval, minTimeout), client: newHTTPClient()}
	for _, e := range endpoints {
		s.targets = append(s.targets, &target{endpoint: e, cycles: make(chan chan struct{}, 1)})
	}
	return s, nil
}

// Begin marks the start of a cycle, and returns at once.
func (s *Scraper) Begin() {
	if s.stop == nil {
		var ctx context.Context
		ctx, s.stop = context.WithCancel(context.Background())
		for _, t := range s.targets {
			s.running.Go(func() { s.serve(ctx, t) })
		}
	}
	s.began, s.awaited = time.Now(), s.awaited[:0]
	for _, t := range s.targets {
		last, busy := t.state()
		if busy {
			continue
		}
		done := make(chan struct{})
		select {
		case t.cycles <- done:
			if last.took <= grace {
				s.awaited = append(s.awaited, done)
			}
		default:
		}
	}
}

// serve scrapes t until ctx ends.
func (s *Scraper) serve(ctx context.Context, t *target) {
	var (
		early <-chan time.Time // when to start for the next cycle
		ahead bool             // that has been done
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
			if last, _ := t.state(); !ahead || last.took <= grace || time.Since(last.at) > s.interval/2 {
				s.scrape(ctx, t)
			}
			close(done)
			early, ahead = nil, false
			if last, _ := t.state(); last.took > grace {
				if wait := time.Until(next) - last.took*3/2; wait > 0 {
					early = time.After(wait)
				}
			}
		}
	}
}

func (s *Scraper) scrape(ctx context.Context, t *target) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	t.mu.Lock()
	t.busy = true
	t.mu.Unlock()

	began := time.Now()
	found, err := t.fetch(ctx, s.client)

	t.mu.Lock()
	defer t.mu.Unlock()
	t.last, t.busy = result{page: found, err: err, took: max(time.Since(began), 1)}, false
}

func (t *target) state() (last result, busy bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.last, t.busy
}

// Clients ends a cycle. It returns the clients of every target whose latest
// scrape worked and is recent, in the order of the targets.
func (s *Scraper) Clients(ctx context.Context) ([]cluster.Client, cluster.SourceStatus) {
	ctx, cancel := context.WithDeadline(ctx, s.began.Add(grace))
	defer cancel()
	for _, done := range s.awaited {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}

	var found summary
	for _, t := range s.targets {
		last, _ := t.state()
		found.add(t.name, last, time.Since(last.at) <= 2*s.interval+s.timeout)
	}
	return found.clients, found.status()
}

// Close stops scraping, and waits until it has stopped.
func (s *Scraper) Close() {
	if s.stop != nil {
		s.stop()
	}
	s.running.Wait()
	s.client.CloseIdleConnections()
}
