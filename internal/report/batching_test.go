package report_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/form"
)

func TestBatchingIsRankedWithZoneSavingsButNotAddedToThem(t *testing.T) {
	// The zone savings are $14.60 and $1.46 a month. Each byte written to clicks crosses
	// once, so the 500 GiB a month that compression would save are worth $10.
	writing := reading("", "web", 700, 700)
	writing.Kind, writing.Topic, writing.Cause = insight.Produce, "clicks", ""
	small := reading("search", "b", 0, 0)
	small.Volume = insight.Volume{Bytes: 168 * pricing.GiB / 10, CrossZone: 168 * pricing.GiB / 10}
	f := newFixture(t)
	f.observe(monday, week, reading("billing", "a", 168, 168), small, writing)

	now := monday.Add(week)
	clicks := insight.Topic{Topic: cluster.Topic{Name: "clicks"}, Team: "web"}
	clicks.Batching.Problems = []insight.BatchProblem{{Cause: insight.NoCompression, Summary: "Records are uncompressed."}}
	clicks.Batching.Waste.BytesPerSecond = cluster.Infer(500*pricing.GiB/pricing.Month.Seconds(), cluster.Exact, "")
	sampled := &insight.Cluster{Name: "prod", At: now, Topics: []insight.Topic{clicks}}
	draft := func(c *insight.Cluster, team string, now time.Time) (r *report.Report, actions []string) {
		r, err := f.Draft(t.Context(), c, f.Schedule.WeekOf(monday), team, now)
		f.ok(err)
		for _, a := range r.Actions {
			actions = append(actions, fmt.Sprintf("%s %s %s %s", a.Kind, a.Owner, r.MonthlySaving(&a), a.Evidence))
		}
		return r, actions
	}

	with, actions := draft(sampled, "", now)
	expect(t, actions, "zone a $14.60 inferred", "batching web $10.00 inferred", "zone b $1.46 inferred")
	_, actions = draft(sampled, "a", now)
	expect(t, actions, "zone a $14.60 inferred")
	_, actions = draft(sampled, "", now.Add(time.Hour)) // the sample is stale
	expect(t, actions, "zone a $14.60 inferred", "zone b $1.46 inferred")
	without, actions := draft(&insight.Cluster{Name: "prod", At: now}, "", now)
	expect(t, actions, "zone a $14.60 inferred", "zone b $1.46 inferred")
	expect(t, []string{with.Outlook()}, without.Outlook())

	inRank := regexp.MustCompile(`(?s)rack on billing.*Compress the writes to clicks.*rack on search`)
	for name, format := range form.ByName {
		write := func(r *report.Report) string {
			file, err := format.Write(r)
			f.ok(err)
			return string(file)
		}
		if file := write(with); !inRank.MatchString(file) || strings.Contains(file, "26.06") {
			t.Errorf("the %s has the actions out of order, or adds them up:\n%s", name, file)
		}
		for _, phrase := range []string{"so they are not added", "not from the reported period"} {
			if !strings.Contains(write(with), phrase) || strings.Contains(write(without), phrase) {
				t.Errorf("the %s must say %q only when it lists a batching action", name, phrase)
			}
		}
	}
}
