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

// plannedWeek has two groups that read across zones, 1 and 0.1 GiB an hour, and 1 GiB an hour of
// writes to clicks that compression would halve. A day before the end, the writes to logs were batched.
func plannedWeek(t *testing.T, team string, bound cluster.Bound) *report.Report {
	writing := reading("", "web", 168, 168)
	writing.Kind, writing.Topic, writing.Cause = insight.Produce, "clicks", ""
	f := newFixture(t)
	f.observe(monday, week, reading("billing", "a", 168, 168), cents("search", "b", 33.6), writing)

	now := monday.Add(week)
	clicks := insight.Topic{Topic: cluster.Topic{Name: "clicks"}, Team: "web", BytesPerSecond: cluster.Infer(1000.0, cluster.Exact, "")}
	clicks.Batching.Problems = []insight.BatchProblem{{Cause: insight.NoCompression, Summary: "Records are uncompressed."}}
	clicks.Batching.Waste = insight.Waste{BytesPerSecond: cluster.Infer(500.0, bound, ""), Share: 0.5}
	c := &insight.Cluster{
		Name: "prod", At: now, Topics: []insight.Topic{clicks, {Topic: cluster.Topic{Name: "logs"}, Team: "web"}},
		Improvements: []insight.Improvement{{
			Kind: insight.BetterBatching, Topic: "logs", Since: now.Add(-day), Before: 200, After: 120, SavedByClients: pricing.GiB / time.Hour.Seconds(),
		}},
	}
	r, err := f.Draft(t.Context(), c, f.Schedule.WeekOf(monday), team, now)
	f.ok(err)
	return r
}

func listActions(r *report.Report, actions []report.Action) (lines []string) {
	for _, a := range actions {
		lines = append(lines, a.Numbered(fmt.Sprintf("%s %s %s", a.PlanKind, a.Owner, r.MonthlySaving(&a))))
	}
	return lines
}

func TestThePlanIsInEveryFormatWithWhatWasAchieved(t *testing.T) {
	r := plannedWeek(t, "", cluster.Exact)
	expect(t, append(listActions(r, r.Actions), r.Outlook()),
		"1. follower-fetching a $14.60", "2. compression web $7.30", "3. follower-fetching b $1.46",
		"At this rate a month costs $30.66, of which $23.36 could be saved. Changes already made saved $0.48.")

	inOrder := regexp.MustCompile(`(?s)on billing.*Compress the writes to clicks.*on search.*logs`)
	for name, format := range form.ByName {
		file, err := format.Write(r)
		if err != nil || !inOrder.Match(file) || !strings.Contains(string(file), "365.00 GiB × 0.02 USD = $7.30") {
			t.Errorf("the %s lacks an action, its calculation or what was achieved: %v\n%s", name, err, file)
		}
	}
}

func TestActionsKeepTheirReleasedKindsAndSections(t *testing.T) {
	r := plannedWeek(t, "", cluster.AtLeast)
	expect(t, []string{r.Actions[0].Kind, r.Actions[1].Kind, r.MonthlySaving(&r.Actions[1])}, "zone", "batching", "at least $7.30")

	file, err := form.CSV.Write(r)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, regexp.MustCompile(`,(batching-)?action,`).FindAllString(string(file), -1), ",action,", ",batching-action,", ",action,")
}

func TestATeamsReportHasOnlyItsPartOfThePlan(t *testing.T) {
	web, b := plannedWeek(t, "web", cluster.Exact), plannedWeek(t, "b", cluster.Exact)
	expect(t, append(listActions(web, web.Actions), web.Achieved[0].Effect()), "2. compression web $7.30", "200 B → 120 B a record")
	expect(t, append(listActions(b, b.Actions), b.Outlook()),
		"3. follower-fetching b $1.46", "At this rate a month costs $1.46. The team's actions would save $1.46 a month.")
}

func TestASummaryHidesNoLargeOpportunity(t *testing.T) {
	r := &report.Report{Price: report.Price{Currency: "USD"}, Actions: []report.Action{
		{Rank: 1, Unlocks: 900}, {Rank: 2, Needs: []int{1}, Monthly: 900}, {Rank: 3, Monthly: 300}, {Rank: 4, Monthly: 200}, {Rank: 5, Monthly: 1, Possible: 799}, {Rank: 6, Possible: 1},
	}}
	shown, rest := r.Highlights(2)
	what, saving := r.More(rest)
	expect(t, append(listActions(r, shown), what, saving), "1.   enables $9.00", "2.   $9.00", "3.   $3.00", "5.   $0.01, possibly $8.00",
		"2 more actions (possibly $0.01 more, which is not counted)", "$2.00")
}

func TestASavingOmitsANegligibleRange(t *testing.T) {
	r := &report.Report{Price: report.Price{Currency: "USD"}}
	expect(t, []string{r.MonthlySaving(&report.Action{Monthly: 245527, Possible: 5})}, "at least $2,455.27")
}

func TestBatchingInAReportFromBeforeThePlanIsNotAdded(t *testing.T) {
	r, err := report.Decode([]byte(`{"format": 1, "price": {"currency": "USD"}, "total": {"cost_per_month_cents": 900},
		"actions": [{"kind": "zone", "saving_per_month_cents": 500}, {"kind": "batching", "saving_per_month_cents": 450}]}`))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, []string{r.Outlook()}, "At this rate a month costs $9.00, of which $5.00 could be saved.")
}
