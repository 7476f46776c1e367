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

// link carries commands to a host and keeps what the host has reported.
type link struct {
	process *proc.Process
	lastSeq atomic.Int64
	stdin   io.WriteCloser // a pipe's file, which keeps concurrent writes whole

	mu      sync.Mutex
	answers map[int64]string // the error text, empty for success
	states  map[string]State
	changed chan struct{} // closed and replaced on every event
}

func startLinked(cmd *exec.Cmd, logPath string) (*link, error) {
	l := &link{answers: map[int64]string{}, states: map[string]State{}, changed: make(chan struct{})}
	var err error
	if l.stdin, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	events, stdout := io.Pipe()
	cmd.Stdout = stdout
	if l.process, err = proc.Start(cmd, logPath); err != nil {
		return nil, err
	}
	go l.readEvents(events)
	go func() {
		<-l.process.Done()
		_ = stdout.Close()
	}()
	return l, nil
}

func (l *link) readEvents(r io.Reader) {
	lines := bufio.NewReader(r)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var event wire.Event
		if json.Unmarshal(line, &event) != nil {
			continue // a Java agent's banner, say
		}
		l.mu.Lock()
		if event.State != nil {
			l.states[event.Client] = *event.State
		} else {
			l.answers[event.Ack] = event.Error
		}
		close(l.changed)
		l.changed = make(chan struct{})
		l.mu.Unlock()
	}
}

// call sends a command and waits for its answer.
func (l *link) call(ctx context.Context, command wire.Command) error {
	command.Seq = l.lastSeq.Add(1)
	if err := json.NewEncoder(l.stdin).Encode(command); err != nil {
		return errors.Join(err, l.process.Exited())
	}
	for {
		l.mu.Lock()
		failure, answered := l.answers[command.Seq]
		delete(l.answers, command.Seq)
		changed := l.changed
		l.mu.Unlock()

		switch {
		case failure != "":
			return errors.New(failure)
		case answered:
			return nil
		}
		if err := l.wait(ctx, changed); err != nil {
			return fmt.Errorf("no answer: %w", err)
		}
	}
}

// state returns a client's last report, and a channel that closes when there
// may be a newer one.
func (l *link) state(client string) (State, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.states[client], l.changed
}

func (l *link) wait(ctx context.Context, changed <-chan struct{}) error {
	select {
	case <-changed:
		return nil
	case <-l.process.Done():
		return l.process.Exited()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *link) hangUp() { _ = l.stdin.Close() }
