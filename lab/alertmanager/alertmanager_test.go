//go:build lab

// Package alertmanager_test tests Rackpulse's alerts against a real Alertmanager. It
// needs no Kafka.
package alertmanager_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/alert/channel"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/send"
)

// configTemplate routes by the team label, to show that the label works for routing.
const configTemplate = `
route:
  receiver: nobody
  group_by: ["..."]
  group_wait: 0s
  group_interval: 1s
  routes: [{matchers: [team=Payments], receiver: test}, {matchers: [alertname=RackpulseTest], receiver: test}]
receivers:
  - name: nobody
  - {name: test, webhook_configs: [{url: %q}]}
`

type webhookAlert struct {
	Status, GeneratorURL string
	Labels, Annotations  map[string]string
}

var listening = regexp.MustCompile(`msg="Listening on" address=(\S+)`)

// start returns the address of an Alertmanager, and what it sends to its receiver.
func start(t *testing.T) (string, <-chan webhookAlert) {
	alerts := make(chan webhookAlert, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Alerts []webhookAlert }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		for _, a := range body.Alerts {
			alerts <- a
		}
	}))
	t.Cleanup(receiver.Close)

	dir := t.TempDir()
	file := filepath.Join(dir, "alertmanager.yml")
	if err := os.WriteFile(file, fmt.Appendf(nil, configTemplate, receiver.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "prometheus-alertmanager",
		"--config.file="+file, "--storage.path="+dir, "--web.listen-address=127.0.0.1:0", "--cluster.listen-address=")
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // killed as the test's context ends

	var lines []string
	for scanner := bufio.NewScanner(log); scanner.Scan(); lines = append(lines, scanner.Text()) {
		if match := listening.FindStringSubmatch(scanner.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return "http://" + match[1], alerts
		}
	}
	t.Fatalf("Alertmanager did not start:\n%s", strings.Join(lines, "\n"))
	return "", nil
}

func TestAlertLifecycleInAlertmanager(t *testing.T) {
	address, alerts := start(t)
	manager := &channel.Alertmanager{API: send.Endpoint{URL: address + "/api/v2/alerts"}, BaseURL: "https://rackpulse.example.com"}
	post := func(notices ...alert.Notice) {
		t.Helper()
		for _, n := range notices {
			if err := manager.Send(t.Context(), []alert.Notice{n}); err != nil {
				t.Fatal(err)
			}
		}
	}
	expect := func(wants ...string) (last webhookAlert) {
		t.Helper()
		for len(wants) > 0 {
			select {
			case last = <-alerts:
			case <-time.After(2 * time.Minute):
				t.Fatalf("%q never came", wants)
			}
			i := slices.Index(wants, last.Status+" "+last.Labels["alertname"]+" "+last.Labels["severity"])
			if i < 0 {
				t.Fatalf("got %+v, want %q", last, wants)
			}
			wants = slices.Delete(wants, i, i+1)
		}
		return last
	}

	const name, inTrouble = "заказы \"eu\"\n\xff", " KafkaConsumerGroupInTrouble "
	policy := &alert.Policy{Channels: []alert.Channel{{Name: "manager", Service: alert.Alertmanager}}}
	tracker := &alert.Tracker{Cluster: "prod"}
	step := func(groups ...insight.Group) {
		post(tracker.Step(policy, alerttest.Cluster(time.Now(), groups...), time.Now())...)
	}

	step(alerttest.Group(name, insight.SlowPoll, insight.Warning, time.Minute))
	got := expect("firing" + inTrouble + "warning")
	if got.Labels["consumergroup"] != `заказы "eu"\u000a\xff` || got.Labels["cluster"] != "prod" || !strings.Contains(got.Annotations["advice"], "max.poll.records") ||
		got.GeneratorURL != "https://rackpulse.example.com/clusters/prod/findings/f1" {
		t.Errorf("%+v", got)
	}

	// A change of verdict and team, and then a resend, must not create a second alert.
	moved := alerttest.Group(name, insight.FallingBehind, insight.Warning, time.Minute)
	moved.Team = "Search"
	step(moved)
	post(tracker.OpenNotices("manager", time.Now())...)
	if n := countActive(t, address); n != 1 {
		t.Errorf("Alertmanager holds %d alerts", n)
	}

	step(alerttest.Stalled(name))
	expect("firing"+inTrouble+"critical", "resolved"+inTrouble+"warning")
	step()
	expect("resolved" + inTrouble + "critical")
	if n := countActive(t, address); n != 0 {
		t.Errorf("Alertmanager still holds %d alerts", n)
	}

	post(alert.TestNotice("prod", "manager", "on-call", time.Now()))
	expect("firing RackpulseTest notice")
}

func countActive(t *testing.T, address string) int {
	response, err := http.Get(address + "/api/v2/alerts")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var alerts []json.RawMessage
	if err := json.NewDecoder(response.Body).Decode(&alerts); err != nil {
		t.Fatal(err)
	}
	return len(alerts)
}
