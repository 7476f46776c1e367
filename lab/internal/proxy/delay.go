package proxy

import (
	"context"
	"time"
)

// route is the way from one client id to one broker.
type route struct {
	clientID string
	broker   int32
}

// Delay holds back each of a broker's answers to a client id, from the next one
// on. Zero ends that, but does not release an answer that is already held.
func (p *Proxy) Delay(clientID string, broker int32, delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delays[route{clientID, broker}] = delay
}

// waitDelay waits out a path's delay, and reports whether the connection is still open.
func (p *Proxy) waitDelay(ctx context.Context, key route) bool {
	p.mu.Lock()
	delay := p.delays[key]
	p.mu.Unlock()
	if delay == 0 {
		return true
	}
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}
