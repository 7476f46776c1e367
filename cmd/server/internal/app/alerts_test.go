package app_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/config"
)

func TestAnAlertReachesAChannelAddedByReloadAndIsResolvedAfterARestart(t *testing.T) {
	t.Parallel()
	type message struct{ ID, State, Kind, URL string }
	messages, pinged := make(chan message, 10), make(chan message, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Alerts []message }
		if r.Method == http.MethodGet {
			pinged <- message{}
		} else if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		for _, n := range body.Alerts {
			messages <- n
		}
	}))
	defer receiver.Close()
	receive := func(from <-chan message) message {
		select {
		case n := <-from:
			return n
		case <-time.After(4 * time.Minute):
			t.Fatal("no request arrived")
			return message{}
		}
	}

	silentBroker := listener(t) // it accepts, and never answers
	cfg := testConfig(t, silentBroker.Addr().String())
	cfg.Alerts.Timing = alert.Timing{}
	s := start(t, cfg)
	secret := config.Secret(receiver.URL + "/s3cr3t")
	cfg.Alerts.Channels = []config.AlertChannel{{Channel: alert.Channel{Name: "hook", Service: alert.Webhook}, URL: secret}}
	cfg.Alerts.DeadManURL = secret
	s.Reload(cfg, config.Digests{})
	receive(pinged)
	fired := receive(messages)
	if path, ok := strings.CutPrefix(fired.URL, s.URL()); fired.State != "firing" || fired.Kind != alert.LostSight || !ok || s.status(path) != http.StatusOK {
		t.Errorf("received %+v", fired)
	}
	if _, page := s.get("/metrics"); !bytes.Contains(page, []byte(`rackpulse_alert_failed_attempts_total{channel="hook",type="webhook"} 0`)) {
		t.Errorf("the channel is not among the metrics:\n%s", page)
	}
	s.stop()

	cfg.Clusters[0].Brokers = []string{startKafka(t).addr}
	s = start(t, cfg)
	if got := receive(messages); got.State != "resolved" || got.ID != fired.ID {
		t.Errorf("after a restart, received %+v", got)
	}
	s.stop()
	if bytes.Contains(must(os.ReadFile(cfg.DB)), []byte("s3cr3t")) {
		t.Error("the webhook is in the database")
	}
}
