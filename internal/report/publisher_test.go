package report_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/send"
)

var due = monday.Add(week + 8*time.Hour)

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// inWeek runs a test in fake time, on a database that holds a week worth $3.36.
func inWeek(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.observe(monday, week, reading("billing", "payments", 336, 168))
		test(t, f)
	})
}

func TestAWeekIsIssuedOnTimeAndOnceAcrossRestarts(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		f.run(due.Add(-time.Hour), 59*time.Minute)
		expect(t, f.archive())
		f.run(time.Now(), time.Hour)
		f.run(time.Now(), time.Hour)
		f.run(due.Add(3*day), time.Hour)
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail sent")
		expect(t, f.mail.attempts, "2026-03-02 r1 at 03-09 08:00")
	})
}

// lateReplica is an archive whose replica works from some time on.
type lateReplica struct {
	report.Archive
	from time.Time
}

func (r lateReplica) AwaitReplica(context.Context) error {
	if time.Now().Before(r.from) {
		return errors.New("not replicated")
	}
	return nil
}

func TestAReportWaitsForTheReplica(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		back := due.Add(10 * time.Minute)
		f.Archive = lateReplica{f.db, back}
		f.run(due, 5*time.Minute)
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail retrying (held back, so that a restore cannot send it twice: not replicated)")
		f.Archive = lateReplica{f.db, back}
		f.run(time.Now(), time.Hour)
		expect(t, f.mail.attempts, "2026-03-02 r1 at 03-09 08:15")
	})
}

func TestTheScheduleFollowsTheClockChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.Schedule.Zone, _ = time.LoadLocation("America/New_York")
		f.observe(monday.Add(5*time.Hour), 2*week, reading("billing", "payments", 336, 336)) // 1 GiB an hour
		f.run(due, 6*time.Hour)
		expect(t, f.archive(), "2026-03-02 r1 $3.34 at 03-09 12:00: mail sent")
	})
}

func TestDowntimeIsCaughtUpWithoutAFloodOfEmptyReports(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		back := due.Add(2*week + day)
		f.observe(back, time.Second)
		f.run(back, time.Hour)
		expect(t, f.archive(),
			"2026-03-16 r1 unknown at 03-24 08:00: mail sent",
			"2026-03-09 r1 unknown at 03-24 08:00: not sent: nothing was observed",
			"2026-03-02 r1 $3.36 at 03-24 08:00: mail sent")
		expect(t, f.mail.attempts, "2026-03-02 r1 at 03-24 08:00", "2026-03-16 r1 at 03-24 08:00")
	})
}

func TestAWeekWaitsAWhileForTheCollectionThatClosesIt(t *testing.T) {
	for name, want := range map[string]string{
		"it comes":      "2026-03-02 r1 $3.36 at 03-09 08:06: mail sent",
		"Kafka is down": "2026-03-02 r1 $2.88 at 03-09 08:15: mail sent",
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.observe(monday, 6*day, reading("billing", "payments", 144, 144))
				if name == "it comes" {
					time.AfterFunc(time.Until(due.Add(330*time.Second)), func() { f.observe(monday.Add(6*day), day, reading("billing", "payments", 24, 24)) })
				}
				f.run(due, time.Hour)
				expect(t, f.archive(), want)
			})
		})
	}
}

func TestAReportThatIsHeldForAPriceGoesOnceThereIsOne(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		f.Price = pricing.Price{}
		f.run(due, time.Hour)
		expect(t, f.mail.attempts)

		f.Price, _ = pricing.Preset("gcp")
		f.run(time.Now(), time.Hour)
		f.run(time.Now(), time.Hour)
		expect(t, f.archive(),
			"2026-03-02 r2 $1.68 at 03-09 09:00: mail sent",
			"2026-03-02 r1 $3.36 at 03-09 08:00: not sent: no price was chosen")
		expect(t, f.mail.attempts, "2026-03-02 r2 at 03-09 09:00")
	})
}

func TestAPriceThatIsChosenLateSendsOnlyTheRecentWeeks(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		f.observe(monday.Add(week), 5*week, reading("billing", "payments", 840, 840))
		f.Price = pricing.Price{}
		f.run(due.Add(5*week), 0)
		f.Price, _ = pricing.Preset("gcp")
		f.run(time.Now(), 0)
		const at = " r2 at 04-13 08:00"
		expect(t, f.mail.attempts, "2026-03-16"+at, "2026-03-23"+at, "2026-03-30"+at, "2026-04-06"+at)
	})
}

func TestEachChannelIsRetriedAloneAndAcrossRestarts(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		slack := &channel{name: "slack", fail: func(attempt int) error {
			if attempt < 5 {
				return errors.New("busy")
			}
			return nil
		}}
		f.run(due, 4*time.Minute, report.Destination{Channel: slack})
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail sent, slack retrying (busy)")
		f.run(time.Now(), 3*time.Hour, report.Destination{Channel: slack})
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail sent, slack sent")
		expect(t, f.mail.attempts, "2026-03-02 r1 at 03-09 08:00")
		const at = "2026-03-02 r1 at 03-09 "
		expect(t, slack.attempts, at+"08:00", at+"08:01", at+"08:03", at+"08:07", at+"08:15")
	})
}

func TestAMailThatMissesAReaderIsNotRepeatedToTheRest(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		f.mail.fail = func(int) error { return &send.PartialError{Missed: "nobody@example.com"} }
		f.run(due, time.Hour)
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail sent (sent, but not to nobody@example.com)")
		expect(t, f.mail.attempts, "2026-03-02 r1 at 03-09 08:00")
	})
}

func TestOnlyTheReadersThatWerePutOffAreTriedAgain(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		full := &send.PartialError{Missed: "full@example.com", Addresses: []string{"full@example.com"}, Temporary: true}
		f.mail.fail = func(attempt int) error { return []error{full, errors.New("the server is down"), nil}[attempt-1] }
		f.run(due, 0)
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail retrying (sent, but not to full@example.com)")
		f.run(time.Now(), time.Hour)
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail sent")
		const at, only = "2026-03-02 r1 at 03-09 ", " only to [full@example.com]"
		expect(t, f.mail.attempts, at+"08:00", at+"08:01"+only, at+"08:03"+only)
	})
}

func TestRetriesEndAfterAWeek(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		f.mail.fail = func(int) error { return errors.New("no such user") }
		f.run(due, 0)
		f.run(due.Add(week), time.Minute)
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail failed (no such user)")
	})
}

// crashingArchive loses every write that follows a send.
type crashingArchive struct{ report.Archive }

func (c crashingArchive) SaveDelivery(ctx context.Context, cluster string, week report.Date, revision int, d report.Delivery) error {
	if d.State != report.Unconfirmed {
		return errors.New("crashed")
	}
	return c.Archive.SaveDelivery(ctx, cluster, week, revision, d)
}

func TestACrashWhileSendingDoesNotSendAgain(t *testing.T) {
	inWeek(t, func(t *testing.T, f *fixture) {
		f.Archive = crashingArchive{f.db}
		f.run(due, 0)
		f.run(time.Now(), 2*time.Hour)
		expect(t, f.archive(), "2026-03-02 r1 $3.36 at 03-09 08:00: mail unconfirmed")
		expect(t, f.mail.attempts, "2026-03-02 r1 at 03-09 08:00")
	})
}
