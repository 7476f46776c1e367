package clients

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients/wire"
)

type (
	// State is what a client last reported about itself, at most 100 ms ago.
	State = wire.State
	// Partition names a partition of a topic.
	Partition = wire.Partition
)

// client is what consumers and producers share.
type client struct {
	id   string
	conn *hostConn
}

// ID returns the client id.
func (c client) ID() string { return c.id }

// State returns the client's last report.
func (c client) State() State {
	state, _ := c.conn.state(c.id)
	return state
}

// Await blocks until the client's state meets a condition. It fails at once
// if the client or its host dies first.
func (c client) Await(ctx context.Context, condition func(State) bool) error {
	for {
		state, changed := c.conn.state(c.id)
		if condition(state) {
			return nil
		}
		if state.Fatal != "" {
			return fmt.Errorf("%s failed: %s", c.id, state.Fatal)
		}
		if err := c.conn.wait(ctx, changed); err != nil {
			return fmt.Errorf("wait for %s, last at %+v: %w", c.id, state, err)
		}
	}
}

// Close shuts the client down cleanly: a consumer commits and leaves its group, and
// a producer flushes. The id may then be used again.
func (c client) Close(ctx context.Context) error {
	return c.do(ctx, wire.Command{Op: wire.Close})
}

func (c client) do(ctx context.Context, command wire.Command) error {
	command.Client = c.id
	if err := c.conn.call(ctx, command); err != nil {
		return fmt.Errorf("%s of %s: %w", command.Op, c.id, err)
	}
	return nil
}

// Assigned is met when a consumer holds exactly n partitions.
func Assigned(n int) func(State) bool {
	return func(s State) bool { return len(s.Assigned) == n }
}

// Paused is met when a consumer has paused exactly n partitions.
func Paused(n int) func(State) bool {
	return func(s State) bool { return len(s.Paused) == n }
}

// Consumed is met when a consumer has handled at least n records.
func Consumed(n int64) func(State) bool {
	return func(s State) bool { return s.Consumed >= n }
}

// Failed is met when a consumer has tried a poison record at least n times.
func Failed(n int64) func(State) bool {
	return func(s State) bool { return s.Failures >= n }
}

// Blocked is met while a consumer hangs or sleeps.
func Blocked(s State) bool { return s.Blocked }

// Produced is met when brokers have acknowledged at least n of a producer's records.
func Produced(n int64) func(State) bool {
	return func(s State) bool { return s.Produced >= n }
}

// properties are a library's settings. The setters skip zero values, which
// leaves the library's default.
type properties map[string]string

func (p properties) setText(key, value string) {
	if value != "" {
		p[key] = value
	}
}

func (p properties) setNumber(key string, value int) {
	if value != 0 {
		p[key] = strconv.Itoa(value)
	}
}

func (p properties) setMillis(key string, value time.Duration) {
	p.setNumber(key, int(value.Milliseconds()))
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
