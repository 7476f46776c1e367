package clients

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"

	"github.com/rackpulse/rackpulse/lab/internal/clients/wire"
	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

// hostConn sends commands to a host process and stores what the host reports.
type hostConn struct {
	process *proc.Process
	lastSeq atomic.Int64
	stdin   io.WriteCloser // an *os.File, so concurrent writes do not interleave

	mu      sync.Mutex
	answers map[int64]string // the error text, empty for success
	states  map[string]State
	changed chan struct{} // closed and replaced on every event
}

func startHostProcess(cmd *exec.Cmd, logPath string) (*hostConn, error) {
	c := &hostConn{answers: map[int64]string{}, states: map[string]State{}, changed: make(chan struct{})}
	var err error
	c.stdin, err = cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	events, stdout := io.Pipe()
	cmd.Stdout = stdout
	c.process, err = proc.Start(cmd, logPath)
	if err != nil {
		return nil, err
	}
	go c.readEvents(events)
	go func() {
		<-c.process.Done()
		_ = stdout.Close()
	}()
	return c, nil
}

func (c *hostConn) readEvents(r io.Reader) {
	lines := bufio.NewReader(r)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var event wire.Event
		if json.Unmarshal(line, &event) != nil {
			continue // not an event: a Java agent's banner, for example
		}
		c.mu.Lock()
		if event.State != nil {
			c.states[event.Client] = *event.State
		} else {
			c.answers[event.Ack] = event.Error
		}
		close(c.changed)
		c.changed = make(chan struct{})
		c.mu.Unlock()
	}
}

// call sends a command and waits for its answer.
func (c *hostConn) call(ctx context.Context, command wire.Command) error {
	command.Seq = c.lastSeq.Add(1)
	if err := json.NewEncoder(c.stdin).Encode(command); err != nil {
		return errors.Join(err, c.process.Exited())
	}
	for {
		c.mu.Lock()
		failure, answered := c.answers[command.Seq]
		delete(c.answers, command.Seq)
		changed := c.changed
		c.mu.Unlock()

		switch {
		case failure != "":
			return errors.New(failure)
		case answered:
			return nil
		}
		if err := c.wait(ctx, changed); err != nil {
			return fmt.Errorf("no answer: %w", err)
		}
	}
}

// state returns a client's last report, and a channel that closes when there
// may be a newer one.
func (c *hostConn) state(client string) (State, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.states[client], c.changed
}

func (c *hostConn) wait(ctx context.Context, changed <-chan struct{}) error {
	select {
	case <-changed:
		return nil
	case <-c.process.Done():
		return c.process.Exited()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *hostConn) closeInput() { _ = c.stdin.Close() }
