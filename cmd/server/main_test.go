package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

func noVariables(string) string { return "" }

// invocation is a command line, and how it should end.
type invocation struct {
	args   string
	status int
	want   string // on standard output if it succeeds, and else on standard error
}

// tryEach runs the command lines in order, each after prefix.
func tryEach(t *testing.T, prefix string, invocations []invocation) {
	t.Helper()
	for _, c := range invocations {
		var stdout, stderr strings.Builder
		status := run(t.Context(), strings.Fields(prefix+c.args), noVariables, &stdout, &stderr)
		output, otherOutput := stdout.String(), stderr.String()
		if c.status != exitOK {
			output, otherOutput = otherOutput, output
		}
		if status != c.status || !strings.Contains(output, c.want) || otherOutput != "" {
			t.Errorf("rackpulse %s: status %d, want %d and %q\nstdout: %s\nstderr: %s", prefix+c.args, status, c.status, c.want, &stdout, &stderr)
		}
	}
}

func TestCommandsThatEndAtOnce(t *testing.T) {
	tryEach(t, "", []invocation{
		{"", exitUsage, "rackpulse --demo"},
		{"version", exitOK, "rackpulse " + version()},
		{"-version", exitOK, "rackpulse " + version()},
		{"--brokers first --brokers=b:1", exitUsage, `--brokers: "first" is not`},
		{"--help", exitOK, "--brokers=HOST:PORT"},
		{"--borkers a:1", exitUsage, `unknown flag --borkers, did you mean "--brokers"?`},
		{"verison", exitUsage, `did you mean "version"?`},
		{"--brokers", exitUsage, "--brokers: a value must follow"},
		{"--brokers --demo", exitUsage, `--brokers: a value must follow, not "--demo"`},
		{"--demo --db x.db", exitUsage, "--demo cannot be combined with --db"},
		{"doctor", exitUsage, "rackpulse --demo"},
		{"doctor --config absent.yaml", exitUsage, "absent.yaml"},
		{"doctor --config-only --brokers a:1", exitOK, "The settings are valid."},
		{"doctor --config-only --interval soon --brokers a:1", exitUsage, "--interval"},
		{"doctor --config-only --brokers a:1 --listen 0.0.0.0:80", exitUsage, "there is no sign-in"},
		{"doctor --config-only --brokers a:1 --listen :80 --allow-anonymous", exitOK, "valid"},
		{"inspect", exitUsage, "<dump>"},
		{"inspect absent.prom", exitFailed, "cannot inspect absent.prom: "},
		{"--config absent.yaml", exitUsage, "absent.yaml"},
	})
}

func TestServesUntilStopped(t *testing.T) {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	defer kafka.Close()
	args := []string{"--brokers", kafka.ListenAddrs()[0], "--db", filepath.Join(t.TempDir(), "r.db"), "--listen"}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- run(ctx, append(args, "127.0.0.1:0"), noVariables, stdout, t.Output())
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	_, address, found := strings.Cut(strings.TrimSpace(line), "http://")
	if !found {
		t.Fatalf("no address in %q", line)
	}

	response, err := http.Get("http://" + address + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("/healthz gave %s", response.Status)
	}
	if got := run(ctx, append(args, address), noVariables, io.Discard, t.Output()); got != exitFailed {
		t.Errorf("a second copy on the same port ended with %d", got)
	}
	stop()
	if got := <-status; got != exitOK {
		t.Errorf("a stop ended with %d", got)
	}
}
