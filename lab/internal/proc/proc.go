// Package proc runs the lab's child processes so that none outlives it.
package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
)

// Process is a running or finished child. It is safe for concurrent use.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
	err  error // set before done closes
}

// Start runs cmd in its own process group, so that Ctrl-C reaches only the lab.
// Standard error is appended to logPath, as is standard output unless cmd.Stdout is
// set.
func Start(cmd *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stderr = log
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	cmd.SysProcAttr = childAttributes()

	p := &Process{cmd: cmd, log: logPath, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread exits, not the
		// process, so this thread must live as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done closes when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait blocks until the process exits, and returns why it failed, if it did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Exited returns nil while the process runs, and afterwards an error with its
// exit status and the end of its log.
func (p *Process) Exited() error {
	select {
	case <-p.done:
		return fmt.Errorf("process ended (%s); its log ends:\n%s", p.cmd.ProcessState, p.logTail())
	default:
		return nil
	}
}

// Suspend freezes the process with SIGSTOP. Its connections stay open.
func (p *Process) Suspend() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// Continue undoes Suspend.
func (p *Process) Continue() error { return p.cmd.Process.Signal(syscall.SIGCONT) }

// Kill sends SIGKILL and waits for the exit. It may be called again.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only when it has already exited
	<-p.done
}

// Terminate sends SIGTERM and waits for the exit, killing the process if ctx
// ends first.
func (p *Process) Terminate(ctx context.Context) error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.done:
		return nil
	case <-ctx.Done():
		p.Kill()
		return fmt.Errorf("killed after ignoring SIGTERM: %w", ctx.Err())
	}
}

func (p *Process) logTail() string {
	const lines = 25
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	all := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}
