package report_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/form"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
	"github.com/rackpulse/rackpulse/store"
)

func (f *fixture) issue(from time.Time) *report.Report {
	f.t.Helper()
	issued, err := f.Draft(f.t.Context(), prod, f.Schedule.WeekOf(from), "", from.Add(week))
	f.ok(err)
	issued.Revision = 1
	f.ok(f.SaveReport(f.t.Context(), issued, ""))
	return issued
}

func TestTheChangeIsSplitIntoVolumePlacementAndPrice(t *testing.T) {
	f := newFixture(t)
	f.observe(monday, week, reading("grows", "a", 1000, 500), reading("fixed", "b", 1000, 600), reading("gone", "c", 100, 100))
	f.issue(monday)
	f.observe(monday.Add(week), week, reading("grows", "a", 2000, 1000), reading("fixed", "b", 1000, 0))
	f.Price = awsAt(0.03)
	got := f.issue(monday.Add(week))

	var lines []string
	for _, p := range got.Parts() {
		lines = append(lines, p.Name+" "+got.Signed(p.Amount))
	}
	for _, l := range got.Teams {
		lines = append(lines, fmt.Sprintf("%s %s from %s", l.Name, got.Cost(&l), got.Money(*l.Previous)))
	}
	for _, m := range got.Movers {
		lines = append(lines, fmt.Sprintf("%s %s", m.Name, got.Signed(m.Cost-m.Previous)))
	}
	expect(t, append(lines, got.Headline(), got.Outlook()),
		"Volume +$8.00", "Placement −$12.00", "Price +$10.00",
		"a $30.00 from $10.00", "b $0.00 from $12.00", "c $0.00 from $2.00",
		"grows +$20.00", "fixed −$12.00", "gone −$2.00",
		"Traffic between zones cost $30.00 this week, 25% more than the week before.",
		"At this rate a month costs $130.36, of which $130.36 could be saved. Changes already made saved $18.00.")
}

// cents is a group's reading that costs that many cents at $0.02 for each GiB.
func cents(group, team string, amount float64) insight.Traffic {
	traffic, bytes := reading(group, team, 0, 0), int64(amount/2*pricing.GiB)
	traffic.Volume = insight.Volume{Bytes: bytes, CrossZone: bytes, CrossZoneLow: bytes, CrossZoneHigh: bytes}
	return traffic
}

func TestTheChangeComesFromUnroundedAmounts(t *testing.T) {
	f := newFixture(t)
	f.observe(monday, week, cents("billing", "a", 5.495))
	f.observe(monday.Add(week), week, cents("billing", "a", 5.506))
	got := f.issue(monday.Add(week))
	expect(t, []string{got.CostBefore(got.Total), got.Headline(), got.Trend(&got.Groups[0]), fmt.Sprint(got.Movers)},
		"$0.05", "Traffic between zones cost $0.06 this week, about the same as the week before.", "0%", "[]")
}

func TestACostBelowACentIsNotShownAsZero(t *testing.T) {
	f := newFixture(t)
	f.observe(monday, week, cents("billing", "a", 0.05))
	f.observe(monday.Add(week), week, cents("billing", "a", 0.05))
	got := f.issue(monday.Add(week))
	expect(t, []string{got.Cost(&got.Groups[0]), got.CostBefore(&got.Groups[0]), got.TotalBefore(), got.TotalOfMonths(1), got.TotalOfMonths(12)},
		"<$0.01", "<$0.01", "<$0.01", "<$0.01", "<$0.12")
	if !strings.Contains(got.Headline(), "cost <$0.01 this week") {
		t.Errorf("the headline is %q", got.Headline())
	}
}

func TestAMoverHasTheCentsOfItsLine(t *testing.T) {
	f := newFixture(t)
	f.observe(monday, week, cents("a", "x", 1), cents("b", "x", 1), cents("c", "x", 1))
	f.observe(monday.Add(week), week, cents("a", "x", 7.45), cents("b", "x", 4.4), cents("c", "x", 3.3))
	got := f.issue(monday.Add(week))
	if mover, line := got.Movers[0], got.Groups[0]; mover.Name != "a" || mover.Cost != 8 || line.Cost != 8 {
		t.Errorf("the mover is %+v, and its line %+v", mover, line)
	}
}

func TestServicesOfOneNameAreToldApartByNamespace(t *testing.T) {
	of := func(service string, gib int64) insight.Traffic {
		traffic := reading("billing-"+service, "a", gib, gib)
		traffic.Service = attribution.ParseService(service)
		return traffic
	}
	f := newFixture(t)
	f.observe(monday, week, of("live/billing", 100), of("test/billing", 50))
	f.observe(monday.Add(week), week, of("live/billing", 300), of("test/billing", 200), of("", 100))
	got := f.issue(monday.Add(week))

	var lines []string
	for _, l := range got.Services {
		lines = append(lines, fmt.Sprintf("%s in %q %s from %s", l.Name, l.Namespace, got.Cost(&l), got.CostBefore(&l)))
	}
	expect(t, lines, `billing in "live" $6.00 from $2.00`, `billing in "test" $4.00 from $1.00`, `unattributed in "" $2.00 from $0.00`)
	for name, want := range map[string]string{"csv": `,service,billing,a,USD,4\.00,.*,test,`, "text": `\$4\.00  test/billing`, "html": `>test/billing<`} {
		if file, err := form.ByName[name].Write(got); err != nil || !regexp.MustCompile(want).Match(file) {
			t.Errorf("the %s lacks %s: %v", name, want, err)
		}
	}
}

func TestAGapIsStatedAndIsNotASaving(t *testing.T) {
	f := newFixture(t)
	f.observe(monday, week, reading("billing", "a", 700, 700))
	f.observe(monday.Add(week), 5*day, reading("billing", "a", 500, 500))
	got := f.issue(monday.Add(week))

	expect(t, []string{got.Headline(), strings.SplitAfter(got.Reliability(), ". ")[0]},
		"Traffic between zones cost $10.00 this week (5 days observed), about the same as the week before, comparing equal observed time.",
		"71% of the period was observed; the other 2 days is left out, so the invoice may be higher. ")
	if diff := cmp.Diff([]report.Span{{From: monday.Add(week + 5*day), To: monday.Add(2 * week)}}, got.Coverage.Gaps); diff != "" {
		t.Error(diff)
	}
	if len(got.Movers)+len(got.Achieved) > 0 {
		t.Errorf("the gap moved %v and achieved %v", got.Movers, got.Achieved)
	}
}

func TestAnUnknownCostIsNotComparedAsZero(t *testing.T) {
	unsized := func(group string) insight.Traffic {
		traffic := reading(group, "a", 0, 0)
		traffic.Unsized = 1e9
		return traffic
	}
	f := newFixture(t)
	f.observe(monday, week, reading("steady", "a", 100, 100), reading("lost", "a", 500, 500), unsized("found"), unsized("never"))
	f.observe(monday.Add(week), week, reading("steady", "a", 100, 100), unsized("lost"), reading("found", "a", 300, 300), unsized("never"))
	got := f.issue(monday.Add(week))

	var lines []string
	for _, l := range append(got.Groups, report.Top(got.Groups, 3)[2]) {
		lines = append(lines, fmt.Sprintf("%s %s from %s [%s]", l.Name, got.Cost(&l), got.CostBefore(&l), got.Trend(&l)))
	}
	expect(t, lines, "found $6.00 from unknown []", "steady $2.00 from $2.00 [0%]",
		"lost unknown from $10.00 []", "never unknown from unknown []", "2 others unknown from $10.00 []")
	if len(got.Movers) > 0 {
		t.Errorf("the movers are %v", got.Movers)
	}
}

func TestEveryTableSumsToTheTotal(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		generator := report.Generator{
			Archive: &reporttest.Archive{Names: rapid.SliceOfN(rapid.StringMatching(`[a-z]{1,2}`), 1, 40).Draw(rt, "names")},
			Price:   pricing.Price{PerGiB: rapid.Float64Range(0, 0.1).Draw(rt, "price"), Currency: "EUR"},
		}
		r, err := generator.Draft(t.Context(), prod, generator.Schedule.WeekOf(reporttest.Monday.Add(week)), "", reporttest.Monday.Add(3*week))
		if err != nil {
			rt.Fatal(err)
		}
		for _, lines := range [][]report.Line{r.Teams, r.Services, r.Kinds, r.Groups, r.Topics, report.Top(r.Groups, 5)} {
			var cost, previous pricing.Cents
			for _, l := range lines {
				cost, previous = cost+l.Cost, previous+*l.Previous
			}
			if cost != r.Total.Cost || previous != r.Change.Previous {
				rt.Fatalf("lines sum to %d after %d, not %d after %d", cost, previous, r.Total.Cost, r.Change.Previous)
			}
		}
	})
}

func TestAnIssuedReportIsFrozenWithItsNamesIntact(t *testing.T) {
	f := newFixture(t)
	for i, name := range append([]string{"nul\x00"}, reporttest.Hostile...) {
		f.observe(monday.Add(time.Duration(i)*time.Hour), time.Hour, reading(name, name, 100, 50))
	}
	issued := f.issue(monday)
	f.observe(monday.Add(3*day), day, reading("late", "a", 100, 100))
	f.Price = awsAt(0.04)

	// Revise as the report command does, while the server has the file open.
	second, err := store.OpenForReports(t.Context(), f.path)
	f.ok(err)
	t.Cleanup(func() { f.ok(second.Close()) })
	command := report.Generator{Archive: second, Price: f.Price}
	_, err = command.Revise(t.Context(), prod, "2026-03-02", "late data", due)
	f.ok(err)

	first, err := f.Report(t.Context(), "prod", "2026-03-02", 1)
	f.ok(err)
	if diff := cmp.Diff(issued, first); diff != "" {
		t.Errorf("revision 1 changed:\n%s", diff)
	}
	expect(t, f.archive(), "2026-03-02 r2 $40.00 at 03-09 08:00: not sent", "2026-03-02 r1 $18.00 at 03-09 00:00: not sent")
	if err := f.SaveReport(t.Context(), issued, ""); !errors.Is(err, report.ErrIssued) {
		t.Errorf("issuing it again gave %v", err)
	}
	command.Price = pricing.Price{}
	if _, err := command.Revise(t.Context(), prod, "2026-03-02", "no config", due); err == nil {
		t.Error("a chosen price was revised to an assumed one")
	}
}

func TestReportsAreKeptForTheLongRetention(t *testing.T) {
	f := newFixture(t)
	f.issue(monday)
	f.issue(monday.Add(57 * week))
	_, err := f.Report(t.Context(), "prod", "2026-03-02", 0)
	f.ok(err)
	f.issue(monday.Add(58 * week))
	if _, err := f.Report(t.Context(), "prod", "2026-03-02", 0); !errors.Is(err, history.ErrNotFound) {
		t.Errorf("after 406 days: %v", err)
	}
}

func TestFind(t *testing.T) {
	f := newFixture(t)
	f.observe(monday, 9*day, reading("billing", "a", 900, 900), reading("search", "b", 450, 450))
	f.issue(monday)
	for q, want := range map[report.Request]string{
		{Which: "latest"}:                                      "2 to 8 March 2026 $21.00",
		{Which: " 2026-3-8 ", Revision: "1"}:                   "2 to 8 March 2026 $21.00",
		{Which: "so-far"}:                                      "9 to 11 March 2026 $6.00",
		{Which: "so-far", Team: "b"}:                           "9 to 11 March 2026 $2.00",
		{Which: "range", From: "2026-03-03", To: "2026-03-03"}: "3 March 2026 $3.00",
		{Which: "range", From: "2026-03-08", To: "9999-12-31"}: "8 to 11 March 2026 $9.00",
		{Which: "2026-03-09"}:                                  "no issued week includes 2026-03-09",
		{Which: "latest", Revision: "2"}:                       "has no revision 2",
		{Which: "latest", Revision: "0"}:                       "a whole number from 1",
		{Which: "latest", Team: "b"}:                           "2 to 8 March 2026 $7.00",
		{Which: "03/02/2026"}:                                  "a date such as",
		{Which: "range", From: "2026-02-30"}:                   "the first day is",
		{Which: "range", From: "2026-03-12"}:                   "up to today",
		{Which: "range", From: "2026-03-04", To: "2026-03-03"}: "from the first day on",
		{Which: "range", From: "2024-01-01"}:                   "within 400 days",
	} {
		found, err := f.Find(t.Context(), prod, q, monday.Add(9*day+time.Hour))
		got := fmt.Sprint(err)
		if err == nil {
			got = found.Period.String() + " " + found.Cost(found.Total)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%+v gave %q, want %q", q, got, want)
		}
	}
}
