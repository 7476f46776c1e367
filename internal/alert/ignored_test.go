package alert_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/findings"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestIgnoringAGroupEndsItsFindingAndAlertAtOnce(t *testing.T) {
	for _, ignored := range []cluster.Ignored{{GroupPatterns: []string{"bill*"}}, {Readers: []string{"billing"}}} {
		f := newFixture(t, chat)
		f.runWith(time.Minute, stalled("billing"))
		f.run(cycle, func(time.Duration) *insight.Cluster {
			c := &insight.Cluster{Name: "prod", At: f.now, Interval: cycle, Ignored: ignored}
			f.findings.Observe(c, findings.Input{Tick: timeseries.Tick{Now: f.now, Previous: f.now.Add(-cycle), Interval: cycle}})
			return c
		})
		f.wantNotices("0s chat firing billing", "1m0s chat resolved billing")
		if n := f.notices[1]; n.Deleted || !strings.Contains(n.Summary, "ignores the group") || f.latest.Ended[0].Outcome != insight.GroupIgnored {
			t.Errorf("%+v\n%+v", n, f.latest.Ended)
		}
	}
}
