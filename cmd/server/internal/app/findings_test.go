package app_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
)

func TestAFindingOverALimitIsStillShownAfterARestartInAnOutage(t *testing.T) {
	t.Parallel()
	k := startKafka(t)
	k.produce()
	k.commit("billing", 1)
	cfg := testConfig(t, k.addr)
	cfg.Alerts.Rules = []alert.Rule{{Groups: []string{"billing"}, MaxBehind: time.Millisecond}}
	s := start(t, cfg)
	offset := int64(1)
	before := s.await("/default/findings", func(a apiResponse) bool {
		offset++
		k.produce()
		k.commit("billing", offset)
		return len(a.Findings) > 0
	}).Findings[0]
	if before.Verdict != "over-limit" || before.Severity != "critical" {
		t.Errorf("the finding is %+v", before)
	}
	s.awaitStoredCycle()
	s.stop()

	cfg.Clusters[0].Brokers = []string{listener(t).Addr().String()} // it never answers
	s = start(t, cfg)
	if after := s.getJSON("/default/findings").Findings; len(after) != 1 || after[0].ID != before.ID {
		t.Errorf("after the restart, the findings are %+v", after)
	}
	for path, want := range map[string]string{"/triage": "1 finding was open", "/findings/" + before.ID: "Nothing newer is known"} {
		if _, page := s.get("/clusters/default" + path); !bytes.Contains(page, []byte(want)) {
			t.Errorf("%s does not say %q", path, want)
		}
	}
}
