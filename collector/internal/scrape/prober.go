package scrape

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
)

const maxConcurrentProbes = 16

// prober scrapes endpoints once each, a few at a time, in the background.
type prober struct {
	client  *http.Client
	memory  *clientmetrics.Budget
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	waiting []probe
	begun   map[string]bool // by UID, until the result is taken
	workers int
	results []probeResult
}

type probe struct {
	uid      string
	endpoint Endpoint
}

type probeResult struct {
	uid     string
	clients int
	failure string // as from cause; empty if a page was read
}

func newProber(memory *clientmetrics.Budget) *prober {
	p := &prober{client: newHTTPClient(), memory: memory, begun: map[string]bool{}}
	p.client.Transport.(*http.Transport).DisableKeepAlives = true // or thousands of pods would each keep a connection
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p
}

// queue replaces the probes that have not begun.
func (p *prober) queue(probes []probe) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = slices.DeleteFunc(probes, func(next probe) bool { return p.begun[next.uid] })
	for range min(len(p.waiting), maxConcurrentProbes-p.workers) {
		p.workers++
		p.running.Go(p.work)
	}
}

func (p *prober) work() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.waiting) > 0 && p.ctx.Err() == nil {
		next := p.waiting[0]
		p.waiting, p.begun[next.uid] = p.waiting[1:], true
		p.mu.Unlock()
		result := p.ask(next)
		p.mu.Lock()
		p.results = append(p.results, result)
	}
	p.workers--
}

func (p *prober) ask(next probe) probeResult {
	ctx, cancel := context.WithTimeout(p.ctx, minTimeout)
	defer cancel()
	t := &target{Endpoint: next.endpoint, memory: p.memory}
	defer t.returnMemory()
	found, err := t.fetch(ctx, p.client)
	if err != nil {
		return probeResult{uid: next.uid, failure: cause(err)}
	}
	return probeResult{uid: next.uid, clients: len(found.clients)}
}

// take returns the results that have arrived since it was last called.
func (p *prober) take() []probeResult {
	p.mu.Lock()
	defer p.mu.Unlock()
	results := p.results
	p.results = nil
	for _, result := range results {
		delete(p.begun, result.uid)
	}
	return results
}

func (p *prober) close() {
	p.stop()
	p.running.Wait()
}
