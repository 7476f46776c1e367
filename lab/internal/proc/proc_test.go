package proc_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

func TestExitedGivesStatusAndLog(t *testing.T) {
	p, err := proc.Start(exec.Command("sh", "-c", "echo no quorum >&2; exit 3"), filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	<-p.Done()
	if got := p.Exited().Error(); !strings.Contains(got, "exit status 3") || !strings.Contains(got, "no quorum") {
		t.Errorf("got %q, want the status and the log", got)
	}
}

// The test runs itself as a parent, whose child holds a pipe open while it lives.
func TestChildDiesWithAKilledParent(t *testing.T) {
	const parentEnv = "PROC_TEST_PARENT"
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a parent-death signal")
	}
	if os.Getenv(parentEnv) != "" {
		cmd := exec.Command("sh", "-c", "echo; exec sleep 120")
		cmd.Stdout = os.Stdout
		child, err := proc.Start(cmd, os.DevNull)
		if err != nil {
			t.Fatal(err)
		}
		<-child.Done()
		return
	}

	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if err := r.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdout = append(os.Environ(), parentEnv+"=1"), w
	parent, err := proc.Start(cmd, os.DevNull)
	w.Close()
	if err != nil {
		t.Fatal(err)
	}
	greeting := make([]byte, 1)
	_, err = r.Read(greeting)
	parent.Kill()
	if err != nil || greeting[0] != '\n' {
		t.Fatalf("the child did not start: %q, %v", greeting, err)
	}
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("the child outlived its parent: %v", err)
	}
}
