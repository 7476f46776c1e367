package api

import (
	"context"
	"errors"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/report"
)

type reportsResponse struct {
	paging
	Reports []reportEntry `json:"reports"`
}

type reportEntry struct {
	report.Entry
	URL string `json:"url"`
}

// reportRoutes serves reports in the archive's own format, which is fixed already.
func (a api) reportRoutes(r chi.Router, desk *report.Desk) {
	if desk == nil {
		return
	}
	r.Get("/clusters/{cluster}/reports", serve(a, func(ctx context.Context, req request) (reportsResponse, error) {
		entries, err := desk.Reports(ctx, req.cluster.Name)
		return reportsResponse{req.paging(len(entries)), each(window(req, entries), func(e *report.Entry) reportEntry {
			return reportEntry{*e, report.Path(req.cluster.Name, e.Period.FirstDay, e.Revision)}
		})}, err
	}))
	r.Get("/clusters/{cluster}/reports/{id}", serve(a, func(ctx context.Context, req request) (*report.Report, error) {
		found, err := desk.Find(ctx, req.Whole, report.Request{
			Which: req.id, Revision: req.query.Get("revision"), From: req.query.Get("first_day"), To: req.query.Get("last_day"), Team: req.Team,
		}, req.now)
		if _, ok := errors.AsType[*report.MissingError](err); ok {
			return nil, notFound("%v", err)
		}
		if _, ok := errors.AsType[*report.RequestError](err); ok {
			return nil, badRequest("%v", err)
		}
		return found, err
	}))
}
