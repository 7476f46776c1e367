package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/store/internal/series"
)

// SaveReport archives a revision of a week, or returns report.ErrIssued if it exists.
// Old reports expire only here, relative to the new week, so the latest one always
// remains to show where the next week begins.
func (s *Store) SaveReport(ctx context.Context, r *report.Report, withheld string) error {
	p := r.Period
	operation := fmt.Sprintf("archive revision %d of the week of %s", r.Revision, p.FirstDay)
	var cost *pricing.Cents
	if r.Total != nil {
		cost = &r.Total.Cost
	}
	return wrap(operation, s.write(ctx, func(t txn) error {
		if err := refuseAfterClockJump(t, r.MadeAt); err != nil && r.Revision == 1 {
			return err
		}
		cluster, _, err := addCluster(t, r.Cluster)
		if err != nil {
			return err
		}
		added, err := t.change(`INSERT INTO reports VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
			cluster, p.FirstDay, p.LastDay, p.TimeZone, p.From.UnixMilli(), p.To.UnixMilli(), r.Revision, string(r.Reason),
			r.MadeAt.UnixMilli(), cost, r.Price.Currency, r.Coverage.Observed(), withheld, asJSON{r})
		switch {
		case err != nil:
			return err
		case added == 0:
			return report.ErrIssued
		case r.Revision > 1:
			return nil
		}
		return t.exec(`DELETE FROM reports WHERE cluster_id = ? AND ended < ?`, cluster, p.To.Add(-s.retention.LongTerm).UnixMilli())
	}))
}

// Report returns a revision of a week, or its latest for 0.
func (s *Store) Report(ctx context.Context, cluster string, week report.Date, revision int) (r *report.Report, err error) {
	err = s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		var body []byte
		found, err := t.get(`SELECT body FROM reports WHERE cluster_id = ? AND first_day = ? AND ? IN (revision, 0) ORDER BY revision DESC`,
			args{c.id, week, revision}, &body)
		if found {
			r, err = report.Decode(body)
		}
		return err
	})
	if err == nil && r == nil {
		err = history.ErrNotFound
	}
	return r, wrap("read the report of the week of "+string(week), err)
}

// Reports lists the archive, the latest week and its latest revision first.
func (s *Store) Reports(ctx context.Context, cluster string) ([]report.Entry, error) {
	var entries []report.Entry
	err := s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		deliveries, err := readDeliveries(t, c.id)
		if err != nil {
			return err
		}
		var id, since, ended, madeAt int64
		e := report.Entry{Period: report.Period{Kind: report.Week}}
		p := &e.Period
		return t.each(`SELECT id, first_day, last_day, time_zone, since, ended, revision, reason, made_at, cost_cents, currency, observed, withheld
			FROM reports WHERE cluster_id = ? ORDER BY first_day DESC, revision DESC`, args{c.id}, func() {
			p.From, p.To, e.MadeAt = timeOf(since), timeOf(ended), timeOf(madeAt)
			e.Superseded = len(entries) > 0 && entries[len(entries)-1].Period.FirstDay == p.FirstDay
			e.Deliveries = append([]report.Delivery{}, deliveries[id]...)
			entries = append(entries, e)
		}, &id, &p.FirstDay, &p.LastDay, &p.TimeZone, &since, &ended, &e.Revision, &e.Reason, &madeAt, &e.Cost, &e.Currency, &e.Observed, &e.Withheld)
	})
	return entries, wrap("list reports", err)
}

func readDeliveries(t txn, cluster int64) (map[int64][]report.Delivery, error) {
	byReport := map[int64][]report.Delivery{}
	var id, at int64
	var d report.Delivery
	return byReport, t.each(`SELECT report_id, channel, state, attempts, at, failure
		FROM report_deliveries JOIN reports ON id = report_id WHERE cluster_id = ? ORDER BY channel`, args{cluster}, func() {
		d.At = timeOf(at)
		byReport[id] = append(byReport[id], d)
	}, &id, &d.Channel, &d.State, &d.Attempts, &at, &d.Failure)
}

// SaveDelivery replaces the state of a report's delivery on one channel.
func (s *Store) SaveDelivery(ctx context.Context, cluster string, week report.Date, revision int, d report.Delivery) error {
	err := s.write(ctx, func(t txn) error {
		saved, err := t.change(`INSERT OR REPLACE INTO report_deliveries
			SELECT r.id, ?, ?, ?, ?, ? FROM reports r JOIN clusters c ON c.id = cluster_id WHERE name = ? AND first_day = ? AND revision = ?`,
			d.Channel, d.State, d.Attempts, d.At.UnixMilli(), string(d.Failure), cluster, week, revision)
		if err == nil && saved == 0 {
			return history.ErrNotFound
		}
		return err
	})
	return wrap("record a delivery", err)
}

// TrafficBegan returns the start of the first UTC day or hour with traffic, or zero.
func (s *Store) TrafficBegan(ctx context.Context, cluster string) (began time.Time, err error) {
	err = s.readCluster(ctx, cluster, func(t txn, c storedCluster) error {
		var first sql.NullInt64
		_, err := t.get(`SELECT min(at) FROM (
			SELECT min(start) AS at FROM cost_totals WHERE cluster_id = ?1 AND step = ?2
			UNION ALL SELECT min(hour) FROM open_cost WHERE cluster_id = ?1)`, args{c.id, series.Day}, &first)
		began = timeOrZero(first)
		return err
	})
	return began, wrap("find the first traffic", err)
}

// ReportedClusters returns the names of the clusters that have anything stored.
func (s *Store) ReportedClusters(ctx context.Context) (names []string, err error) {
	err = s.read(ctx, func(t txn) error {
		var name string
		return t.each(`SELECT name FROM clusters ORDER BY name`, nil, func() { names = append(names, name) }, &name)
	})
	return names, wrap("list clusters", err)
}
