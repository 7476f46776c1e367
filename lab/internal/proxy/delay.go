package proxy

import (
	"context"
	"time"
)

// route identifies the traffic between one client id and one broker.
type route struct {
	clientID string
	broker   int32
}

// Delay delays each of a broker's responses to a client id, starting with the next.
// Zero turns that off, but does not release a response that is already delayed.
func (p *Proxy) Delay(clientID string, broker int32, delay time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delays[route{clientID, broker}] = delay
}

// waitDelay sleeps for a route's delay, and reports whether the connection is still open.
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
