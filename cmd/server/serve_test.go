package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/rackpulse/rackpulse/internal/testkit"
)

// awaitPage polls url until its body contains all the phrases, and returns that body.
func awaitPage(t *testing.T, url string, phrases ...string) string {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		response, err := http.Get(url)
		testkit.Must(t, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		testkit.Must(t, err)
		page := string(body)
		if !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(page, phrase) }) {
			return page
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s never contained all of %q:\n%s", url, phrases, page)
		}
	}
}

func TestHangupReloads(t *testing.T) {
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	testkit.Must(t, err)
	defer kafka.Close()
	dir := t.TempDir()
	file := filepath.Join(dir, "rackpulse.yaml")
	save := func(text string) {
		testkit.Must(t, os.WriteFile(file, []byte(text+"\nclusters: {brokers: '"+kafka.ListenAddrs()[0]+"'}"), 0o600))
	}
	hangUp := func(text string) {
		save(text)
		testkit.Must(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	testkit.Must(t, err)
	defer log.Close()

	save("interval: 100ms\nteams: {name: Old, topics: orders}\nprice: {per_gib: 1}")
	ctx, stop := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- run(ctx, []string{"--config", file, "--db", filepath.Join(dir, "r.db"), "--listen", "127.0.0.1:0"}, noVariables, stdout, log)
	}()
	line, _ := bufio.NewReader(printed).ReadString('\n')
	_, address, _ := strings.Cut(strings.TrimSpace(line), "http://")

	await := func(path, want string) {
		t.Helper()
		awaitPage(t, "http://"+address+path, want)
	}
	wantSettings := func(team, price string) {
		t.Helper()
		await("/api/v1/clusters/default/topic?name=orders", `"team":"`+team+`"`)
		await("/api/v1/clusters/default/cost", `"per_gib":`+price+",")
		await("/api/v1/clusters/default/reports/so-far", `"per_gib":`+price+",")
	}
	wantSettings("Old", "1")

	hangUp("interval: 100ms\nteams: {name: Bad, topics: orders}\nprice: {per_gib: dear}")
	await("/metrics", "\nrackpulse_config_last_reload_successful 0\n") // the sample, not its HELP line
	wantSettings("Old", "1")

	hangUp("interval: 1h\nteams: {name: New, topics: orders}\nprice: {per_gib: 2}")
	await("/metrics", "rackpulse_config_last_reload_successful 1")
	await("/metrics", "rackpulse_config_keys_awaiting_restart 1")
	wantSettings("New", "2")

	stop()
	if got := <-status; got != exitOK {
		t.Errorf("a stop ended with %d", got)
	}
	logged, err := os.ReadFile(log.Name())
	testkit.Must(t, err)
	for _, want := range []string{"the old settings stay", "rackpulse.yaml:3: price.per_gib", "after a restart\" keys=[interval]"} {
		if !strings.Contains(string(logged), want) {
			t.Errorf("the log lacks %q:\n%s", want, logged)
		}
	}
}
