package alert_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/alert/alerttest"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestAResolutionSaysWhyTheAlertEnded(t *testing.T) {
	const long = 10 * time.Minute
	for want, story := range map[string]func(*fixture){
		"The group has recovered. The group billing is healthy.": func(f *fixture) { f.runWith(long) },
		"This warning has been replaced by a critical alert.":    func(f *fixture) { f.runWith(long, stalled("billing")) },
		"The group was deleted before any recovery was seen.": func(f *fixture) {
			f.run(long, func(time.Duration) *insight.Cluster { return alerttest.Cluster(f.now) })
		},
		"The alert has been muted in the config. The trouble may still be there.": func(f *fixture) {
			f.policy.Rules = []alert.Rule{{Groups: []string{"*"}, Mute: true}}
			f.runWith(long, slow("billing"))
		},
		"The cluster is no longer in Rackpulse's config, so its state is unknown.": func(f *fixture) { f.notices = f.Close(&f.policy, f.now) },
		"Rackpulse can read the cluster again.": func(f *fixture) {
			f.runOutage(long)
			f.runWith(long, slow("billing"))
		},
		"The broker is no longer down. Brokers up: 1 of 1.": func(f *fixture) {
			f.run(long, func(time.Duration) *insight.Cluster { return brokerDown(f.now, insight.Critical) })
			f.runWith(long)
		},
	} {
		f := newFixture(t, alert.Channel{Name: "manager", Service: alert.Alertmanager})
		f.runWith(long, slow("billing"))
		story(f)
		if n := f.notices[len(f.notices)-1]; n.State != alert.Resolved || n.Summary != want || len(n.Facts)+len(n.Advice) > 0 {
			t.Errorf("want %q, got %+v", want, n)
		}
	}
}

func TestAFailingStoreAlerts(t *testing.T) {
	f := newFixture(t, chat)
	f.run(time.Hour, func(passed time.Duration) *insight.Cluster {
		c := f.cluster()
		if passed < 10*time.Minute {
			c.StoreFailure = "disk is full"
		}
		return c
	})
	f.wantNotices("1m0s chat firing Rackpulse's database", "15m0s chat resolved Rackpulse's database")
	if !strings.HasSuffix(f.notices[0].Summary, "disk is full") || f.notices[1].Summary != "The database works again." {
		t.Errorf("%+v", f.notices)
	}
}
