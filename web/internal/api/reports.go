package api

import (
	"context"
	"errors"

	"github.com/rackpulse/rackpulse/internal/report"
)

type reportsResponse struct {
	paging
	Reports []archivedReport `json:"reports"`
}

type archivedReport struct {
	report.Entry
	URL string `json:"url"`
}

var errNoReports = notFound("this server keeps no reports")

func (a api) reports(ctx context.Context, r request) (reportsResponse, error) {
	if a.Reports == nil {
		return reportsResponse{}, errNoReports
	}
	entries, err := a.Reports.Reports(ctx, r.cluster.Name)
	return reportsResponse{r.paging(len(entries)), mapSlice(pageItems(r, entries), func(e *report.Entry) archivedReport {
		entry := archivedReport{*e, r.prefix + report.Path(r.cluster.Name, e.Period.FirstDay, e.Revision)}
		entry.Deliveries = nonNil(e.Deliveries)
		return entry
	})}, err
}

// report responds with the archive's own JSON format, which is already stable.
func (a api) report(ctx context.Context, r request) (*report.Report, error) {
	if a.Reports == nil {
		return nil, errNoReports
	}
	found, err := a.Reports.Find(ctx, r.Whole, report.Request{
		Which: r.id, Revision: r.query.Get("revision"), From: r.query.Get("first_day"), To: r.query.Get("last_day"), Team: r.Team,
	}, r.now)
	if _, ok := errors.AsType[*report.MissingError](err); ok {
		return nil, notFound("%v", err)
	}
	if _, ok := errors.AsType[*report.RequestError](err); ok {
		return nil, badRequest("%v", err)
	}
	return found, err
}
