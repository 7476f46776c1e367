package app_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/store"
)

func TestAMissedWeekIsPostedAtTheStartAndTheWebhookIsNotStored(t *testing.T) {
	posted := make(chan []byte, 2)
	slack := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { posted <- must(io.ReadAll(r.Body)) }))
	defer slack.Close()

	cfg := testConfig(t, startKafka(t).addr)
	cfg.Price, _ = pricing.Preset("gcp")
	cfg.Teams = attribution.Teams{{Name: "Payments", Groups: []string{"bill*"}}}
	cfg.Report.SlackWebhook = config.Secret(slack.URL + "/s3cr3t")
	missed := time.Now().UTC().AddDate(0, 0, -3)
	cfg.Report.Schedule.Weekday = missed.AddDate(0, 0, 1).Weekday()

	db := must(store.Open(t.Context(), cfg.DB, store.Retention{}))
	const crossed = 500 * pricing.GiB
	if err := errors.Join(db.Save(t.Context(), &insight.Cluster{Name: "default", At: missed, Observed: time.Hour, Traffic: []insight.Traffic{{
		Route:  insight.Route{Kind: insight.Fetch, Group: "billing", Topic: "orders", Evidence: cluster.Inferred},
		Volume: insight.Volume{Bytes: crossed, CrossZone: crossed, CrossZoneLow: crossed, CrossZoneHigh: crossed},
	}}}, store.Checkpoint{}), db.Close()); err != nil {
		t.Fatal(err)
	}

	s := start(t, cfg)
	select {
	case message := <-posted:
		if !bytes.Contains(message, []byte("$5.00  Payments")) {
			t.Errorf("posted %s", message)
		}
	case <-time.After(4 * time.Minute):
		t.Fatal("nothing was posted")
	}
	s.stop()
	if bytes.Contains(must(os.ReadFile(cfg.DB)), []byte("s3cr3t")) {
		t.Error("the webhook is in the database")
	}
	if _, page := start(t, cfg).get("/clusters/default/reports"); !bytes.Contains(page, []byte("Slack sent")) {
		t.Errorf("after a restart the archive reads %s", page)
	}
}
