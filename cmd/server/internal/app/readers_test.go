package app_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/config"
)

func (s server) wantPhrases(pages map[string][]string) {
	s.t.Helper()
	for path, phrases := range pages {
		_, page := s.get(path)
		for _, phrase := range phrases {
			if !bytes.Contains(page, []byte(phrase)) {
				s.t.Errorf("%s lacks %s:\n%s", path, phrase, page)
			}
		}
	}
}

func TestJobsAreReloaded(t *testing.T) {
	t.Parallel()
	k := startKafka(t)
	k.produce()
	k.commit("batch-export", 5)
	cfg := testConfig(t, k.addr)
	s := start(t, cfg)
	s.await("/default/groups", func(a apiResponse) bool { return len(a.Groups) == 1 && a.Groups[0].Lag != nil })
	const api = "/api/v1/clusters/default/group?name=batch-export"
	s.wantPhrases(map[string][]string{api: {`"job":null`}})

	cfg.Clusters = slices.Clone(cfg.Clusters)
	cfg.Clusters[0].Jobs = []analysis.Job{{Group: "batch-*", Every: time.Hour}}
	s.Reload(cfg, config.Digests{})
	s.awaitStoredCycle()
	s.wantPhrases(map[string][]string{
		api: {`"job":{"every_seconds":3600,"origin":"declared"`, `"verdict":"idle"`},
		"/clusters/default/group?name=batch-export": {"Runs every", "declared"},
		"/metrics": {`rackpulse_group_job_period_seconds{cluster="default",group="batch-export",origin="declared"} 3600`},
	})
}

// pushPosition reports a reader of "orders" that last polled that many seconds ago.
func (s server) pushPosition(clientID string, lead, lastPoll int) {
	text := fmt.Sprintf(`kafka_consumer_last_poll_seconds_ago{client_id=%[1]q} %[3]d
kafka_consumer_fetch_manager_records_lag{client_id=%[1]q,topic="orders",partition="0"} 0
kafka_consumer_fetch_manager_records_lead{client_id=%[1]q,topic="orders",partition="0"} %[2]d
`, clientID, lead, lastPoll)
	response, err := http.Post(s.URL()+"/ingest/default/text", "text/plain", strings.NewReader(text))
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("the push got %s", response.Status)
	}
}

func TestAHungReaderWithoutAGroupIsShown(t *testing.T) {
	t.Parallel()
	k := startKafka(t)
	k.produce()
	cfg := testConfig(t, k.addr)
	cfg.Interval = time.Second // a report stays current for two intervals
	s := start(t, cfg)
	s.await("/default/groups", func(a apiResponse) bool {
		s.pushPosition("indexer", 4, 198)
		return len(a.Groups) == 1 && a.Groups[0].Lag != nil
	})
	s.wantPhrases(map[string][]string{
		"/api/v1/clusters/default/group?name=indexer": {
			`"kind":"self-assigned","type":"none","state":null,"coordinator":null,"member_count":1,"verdict":"slow-poll","severity":"warning"`,
			`"lag":6,`, `"offsets_from_metrics":true`,
		},
		"/api/v1/clusters/default/unmatched":   {`"total":0`},
		"/clusters/default/group?name=indexer": {"Positions from client metrics"},
		"/metrics":                             {`rackpulse_group_lag_records{cluster="default",bound="exact",evidence="inferred",group="indexer"} 6`},
	})
}
