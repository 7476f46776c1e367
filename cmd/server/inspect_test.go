package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	controlCharID = "a\x1b[2J\u009b\u202e"
	dump          = "\ufeff" + `kafka_consumer_last_poll_seconds_ago{client_id="` + controlCharID + `"} 7` + "\r\n" +
		"kafka_consumer_broken{ 1\r\n" +
		`kafka_consumer_time_between_poll_max{client_id="` + controlCharID + `"} 1500` + "\r\n" +
		`kafka_consumer_node_incoming_byte_total{client_id="` + controlCharID + `",node_id="node-2"} 4096` + "\r\n"
)

func inspect(t *testing.T, args ...string) string {
	t.Helper()
	var stdout strings.Builder
	if status := run(t.Context(), append([]string{"inspect"}, args...), noVariables, &stdout, t.Output()); status != exitOK {
		t.Fatalf("inspect %v ended with %d", args, status)
	}
	if strings.ContainsAny(stdout.String(), "\x1b\u009b\u202e") {
		t.Errorf("a name was printed without escaping: %q", &stdout)
	}
	return stdout.String()
}

func TestInspectReadsAFileAURLOrStandardInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dump.prom")
	if err := os.WriteFile(path, []byte(dump), 0o600); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, dump) }))
	defer server.Close()
	var piped strings.Builder
	if cli, _, err := parse([]string{"inspect", "-"}, io.Discard); err != nil {
		t.Fatal(err)
	} else if err := cli.Inspect.run(t.Context(), strings.NewReader(dump), &piped); err != nil {
		t.Fatal(err)
	}

	for _, text := range []string{inspect(t, path), inspect(t, server.URL), piped.String()} {
		for _, want := range []string{`consumer a\x1b[2J\u009b\u202e`, "heartbeat unknown", "last poll 7 s", "gap 1.5 s", "broker 2: 4 KiB", "line 2"} {
			if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
				t.Errorf("%q is not in:\n%s", want, text)
			}
		}
	}

	var got struct {
		Clients []map[string]any
		Skipped []string
	}
	if err := json.Unmarshal([]byte(inspect(t, path, "--json")), &got); err != nil || len(got.Clients) != 1 || len(got.Skipped) != 1 {
		t.Fatalf("got %+v: %v", got, err)
	}
	for field, want := range map[string]any{
		"client_id": controlCharID, "role": "consumer", "last_poll_seconds": 7.0, "poll_gap_max_seconds": 1.5,
		"last_heartbeat_seconds": nil, "batch_bytes_avg": nil,
	} {
		if value, present := got.Clients[0][field]; !present || value != want {
			t.Errorf("%s is %v, want %v", field, value, want)
		}
	}
	if bytes, _ := got.Clients[0]["bytes_in_by_broker"].(map[string]any); bytes["2"] != 4096.0 {
		t.Errorf("the bytes by broker are %v", bytes)
	}
}
