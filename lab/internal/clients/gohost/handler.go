package gohost

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients/wire"
)

const retryBackoff = 500 * time.Millisecond

// handler is the application's side of a consumer: it handles records, with the
// faults that were asked for, and keeps the state to report.
type handler struct {
	closing <-chan struct{}

	mu          sync.Mutex
	state       wire.State
	toPause     map[wire.Partition]bool
	handlerTime time.Duration
	healed      chan struct{} // nil unless the handler is to hang
	poison      *position
}

type position struct {
	partition wire.Partition
	offset    int64
}

func (h *handler) execute(command wire.Command) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch command.Op {
	case wire.SetHandlerTime:
		h.handlerTime = duration(command.Millis)
	case wire.Hang:
		if h.healed == nil {
			h.healed = make(chan struct{})
		}
	case wire.Poison:
		h.poison = &position{command.Partition, command.Offset}
	case wire.Heal:
		if h.healed != nil {
			close(h.healed)
		}
		h.healed, h.poison = nil, nil
	case wire.Pause:
		h.toPause[command.Partition] = true
	case wire.Resume:
		delete(h.toPause, command.Partition)
	default:
		return fmt.Errorf("this client cannot %s", command.Op)
	}
	return nil
}

func (h *handler) currentState() wire.State {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.state
	state.Paused = slices.DeleteFunc(slices.Clone(state.Assigned), func(p wire.Partition) bool { return !h.toPause[p] })
	return state
}

func (h *handler) setAssigned(partitions []wire.Partition) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.Assigned = partitions
}

// handle retries a record until it is handled, and returns false if ctx ends first.
func (h *handler) handle(ctx context.Context, record position) bool {
	for !h.attempt(ctx, record) {
		if !sleep(ctx, retryBackoff) {
			return false
		}
	}
	return true
}

func (h *handler) attempt(ctx context.Context, record position) bool {
	h.hangIfAsked()
	h.mu.Lock()
	poisoned := h.poison != nil && *h.poison == record
	if poisoned {
		h.state.Failures++
	}
	handlerTime := h.handlerTime
	h.mu.Unlock()

	if poisoned || !sleep(ctx, handlerTime) {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.Consumed++
	return true
}

// hangIfAsked takes no context: a stuck call continues after a rebalance.
func (h *handler) hangIfAsked() {
	h.mu.Lock()
	defer h.mu.Unlock()
	healed := h.healed
	if healed == nil {
		return
	}
	h.state.Blocked = true
	h.mu.Unlock()
	select {
	case <-healed:
	case <-h.closing:
	}
	h.mu.Lock()
	h.state.Blocked = false
}

// sleep waits for d, and returns false if ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}

func duration(millis float64) time.Duration { return time.Duration(millis * float64(time.Millisecond)) }
