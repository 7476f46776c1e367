//go:build lab

package litestream_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/proc"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// machine runs a deployment under a directory of its own.
type machine struct {
	deployment
	t    *testing.T
	ctx  context.Context
	root string

	litestream *proc.Process
	server     *product.Server
}

// newMachine returns a machine whose volume is as the container that restores leaves it.
func newMachine(ctx context.Context, t *testing.T, d deployment) *machine {
	t.Helper()
	root, err := os.MkdirTemp("", "machine") // t.TempDir's path is too long for a socket
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })
	m := &machine{deployment: d, t: t, ctx: ctx, root: root}
	must(t, os.Mkdir(m.moved("/data/"), 0o700))
	m.write(litestreamConfig, d.litestreamYAML)
	if output, err := m.command(d.restore).CombinedOutput(); err != nil {
		t.Fatalf("restore: %v\n%s", err, output)
	}
	return m
}

// moved changes the containers' paths in text to the machine's.
func (m *machine) moved(text string) string {
	return strings.NewReplacer("/data/", m.root+"/data/", "/etc/", m.root+"/etc/").Replace(text)
}

func (m *machine) allMoved(texts []string) (moved []string) {
	for _, text := range texts {
		moved = append(moved, m.moved(text))
	}
	return moved
}

func (m *machine) write(path, text string) {
	path = m.moved(path)
	must(m.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(m.moved(text)), 0o600)))
}

// command gives Litestream no variable but the container's, and so no credentials of the user's.
func (m *machine) command(c container) *exec.Cmd {
	cmd := exec.CommandContext(m.ctx, "litestream", m.allMoved(c.args)...)
	cmd.Env = append([]string{"HOME=" + m.root, "TMPDIR=" + m.root}, c.env...)
	return cmd
}

func (m *machine) startLitestream() {
	log := filepath.Join(m.t.TempDir(), "litestream.log")
	process, err := proc.Start(m.command(m.replicate), log)
	must(m.t, err)
	m.litestream = process
	m.t.Cleanup(func() {
		process.Kill()
		m.showIfFailed(log)
	})
}

func (m *machine) start(config string, env ...string) {
	m.startLitestream()
	m.write(rackpulseConfig, config)
	server, err := product.Start(m.ctx, product.Config{
		Args: m.allMoved(m.rackpulse.args), Env: append(m.allMoved(m.rackpulse.env), env...),
		DB: m.moved(dbPath), Dir: m.t.TempDir(), Token: readToken,
	})
	must(m.t, err)
	m.server = server
	m.t.Cleanup(func() {
		_ = server.Close() // it may have been killed
		m.showIfFailed(server.LogPath())
	})
}

func (m *machine) showIfFailed(log string) {
	if m.t.Failed() {
		m.t.Logf("%s:\n%s", log, readFile(m.t, log))
	}
}

// lose kills both processes and deletes the volume. It returns the time of the kill.
func (m *machine) lose() time.Time {
	must(m.t, syscall.Kill(m.server.PID(), syscall.SIGKILL))
	at := time.Now()
	m.litestream.Kill()
	_ = m.server.Stop(m.ctx) // waits for the exit, and reports the kill
	must(m.t, os.RemoveAll(m.moved("/data/")))
	return at
}

func eventually(ctx context.Context, t *testing.T, what string, holds func() bool) {
	t.Helper()
	for !holds() {
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
