package store

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
)

const formatInterval = 2 * time.Minute

// A format's fixture has three short runs: one so old that it is kept by the hour and
// the day, one by five minutes, and one as detail whose last hour is unsealed.
var (
	formatRuns = []time.Time{midnight, midnight.Add(30 * day), midnight.Add(40*day + 56*time.Minute)}
	formatEnd  = formatRuns[2].Add(4 * formatInterval)
)

func filled[T any]() (value T) {
	fill(reflect.ValueOf(&value).Elem(), new(int64))
	return value
}

// saveFormatData puts something of every kind in every table, for a fixture.
func (f *fixture) saveFormatData() {
	ctx := f.tb.Context()
	for run, began := range formatRuns {
		for i := range 4 {
			n := int64(10*run + i + 1)
			c := cycle(began.Add(time.Duration(i+1)*formatInterval), formatInterval, n<<(13*i))
			if i != 2 {
				c.Groups[0].Partitions[0].Commit = cluster.Some(1<<52 + n)
			}
			c.Groups[0].Members = []insight.Member{{Name: awkward, Poll: insight.Timer{Cycle: measured(time.Second)}}}
			c.Topics = []insight.Topic{{Topic: cluster.Topic{Name: "orders", ID: "A"}, RecordsPerSecond: measured(float64(n) / 8)}}
			c.Traffic, c.Observed = []insight.Traffic{fetch("billing", 420*n), fetch(awkward, n<<30)}, formatInterval
			c.Traffic[0].Service = attribution.Service{Namespace: "payments", Name: "billing"}
			c.Findings = []insight.Finding{finding("open", midnight, "billing")}
			c.Ended, c.Events = []insight.Finding{filled[insight.Finding]()}, []insight.Event{filled[insight.Event]()}
			c.Groups = append(c.Groups, evictedGroup("evicted", began.Add(formatInterval)))
			f.save(c)
		}
	}
	f.ok(f.Save(ctx, &insight.Cluster{Name: "other", At: formatEnd}, Checkpoint{Ledger: []byte("ledger"), Memory: []byte(awkward), Base: []byte("base")}))
	f.maintain(formatEnd)

	issued := reporttest.Sample(f.tb, "billing", awkward)
	f.ok(f.SaveReport(ctx, issued, "", reporttest.Sample(f.tb, awkward)))
	f.ok(f.SaveDelivery(ctx, issued.Cluster, issued.Period.FirstDay, 1, filled[report.Delivery]()))
	f.ok(f.SaveSession(ctx, filled[auth.Session]()))
	f.ok(f.SaveAlerts(ctx, filled[alert.SavedState]()))
}

// answers reads the fixture's data back, as JSON. A question may be added here, but none
// changed: the fixtures hold the answers to each.
func (f *fixture) answers() []byte {
	ctx, all := f.tb.Context(), map[string]any{}
	record := func(question string) func(any, error) {
		return func(answer any, err error) {
			f.ok(err)
			all[question] = answer
		}
	}
	for run, began := range formatRuns {
		end := began.Add(4 * formatInterval)
		all[fmt.Sprint("group in run ", run)] = f.series("billing", began, end, 100,
			history.GroupLag, history.MemberPollGap, history.PartitionLag, history.PartitionCommit)
		all[fmt.Sprint("topic in run ", run)] = f.series("orders", began, end, 100, history.TopicProduceRate)
		for _, g := range f.polls(began, end).Groups {
			all[fmt.Sprint("polls of ", g.Name, " in run ", run)] = g.Total
		}
		traffic := f.traffic(began, end)
		all[fmt.Sprint("traffic in run ", run)] = []any{traffic.Routes, traffic.Buckets}
	}
	evidence := f.evidence("open")
	all["evidence of the first run"] = evidence[0].Points[:4]

	during := history.Range{From: midnight, To: formatEnd}
	events, _, err := f.Events(ctx, history.EventQuery{Cluster: "main", Range: during})
	record("events")(events, err)
	record("evictions")(f.Evictions(ctx, history.EvictionQuery{Cluster: "main", Kind: insight.PollTimer, Range: during}))
	findings, _, err := f.Findings(ctx, history.FindingQuery{Cluster: "main", Range: history.Range{From: midnight, To: midnight.Add(time.Hour)}})
	for i := range findings {
		if findings[i].ID == "open" {
			findings[i].End = time.Time{} // a later cycle ends it
		}
	}
	record("findings")(findings, err)
	record("checkpoint")(f.Checkpoint(ctx, "other"))
	record("reports")(f.Reports(ctx, "prod"))
	record("report")(f.Report(ctx, "prod", "2026-03-09", 1))
	record("team reports")(f.TeamReports(ctx, "prod", "2026-03-09", 1))
	record("sessions")(f.Sessions(ctx))
	ledger, _, err := f.Alerts(ctx)
	record("alerts")(ledger, err)
	all["memberships"] = f.number(`SELECT count(*) FROM memberships`)

	encoded, err := json.MarshalIndent(all, "", " ")
	f.ok(err)
	return append(encoded, '\n')
}
