package report

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// The values of Request.Which other than a date.
const (
	Latest  = "latest"
	SoFar   = "so-far"
	Between = "range"
)

// Request selects a report. Its fields are unchecked text from a URL or the command line.
type Request struct {
	Which    string // Latest, SoFar, Between, or any day of an issued week
	Revision string // of an issued week; its latest if empty
	From, To string // days, for Between; To is today if empty
	Team     string // any name that it has or had; empty for all
}

// RequestError is a part of a request that cannot be used.
type RequestError struct{ Name, Value, Want string }

func (e *RequestError) Error() string {
	return fmt.Sprintf("%s is %.80q, but must be %s", e.Name, e.Value, e.Want)
}

// MissingError is a valid request for a report that the archive does not hold.
type MissingError struct{ Reason string }

func (e *MissingError) Error() string { return e.Reason }

func missing(format string, args ...any) error { return &MissingError{fmt.Sprintf(format, args...)} }

const (
	wantDate = "a date such as 2026-03-31"
	// maxRangeDays is the longest range of a report made on demand.
	maxRangeDays = 400
)

// Find reads an issued report, or drafts one on demand.
func (g *Generator) Find(ctx context.Context, c *insight.Cluster, q Request, now time.Time) (*Report, error) {
	q.Which, q.Team = strings.ToLower(strings.TrimSpace(q.Which)), strings.TrimSpace(q.Team)
	switch onDemand := q.Which == SoFar || q.Which == Between; {
	case q.Which != Between && q.From+q.To != "":
		return nil, &RequestError{"the first or last day", cmp.Or(q.From, q.To), "left out for a week"}
	case onDemand && q.Revision != "":
		return nil, &RequestError{"the revision", q.Revision, "left out, since only an issued week has one"}
	case !onDemand:
		whole, err := g.findIssued(ctx, c.Name, q)
		if err != nil || q.Team == "" {
			return whole, err
		}
		return g.teamReport(ctx, c, whole, q.Team, now)
	case q.Which == SoFar:
		return g.Draft(ctx, c, g.Schedule.SoFar(now), q.Team, now)
	}

	today := dateOf(now.In(g.Schedule.zone()))
	first, ok := parseDate(q.From)
	if !ok || first > today {
		return nil, &RequestError{"the first day", q.From, wantDate + ", up to today"}
	}
	last, ok := parseDate(cmp.Or(q.To, string(today)))
	last = min(last, today)
	if !ok || last < first {
		return nil, &RequestError{"the last day", q.To, wantDate + ", from the first day on"}
	}
	if last >= first.plus(maxRangeDays) {
		return nil, &RequestError{"the first day", q.From, fmt.Sprintf("within %d days of the last", maxRangeDays)}
	}
	return g.Draft(ctx, c, periodOf(Range, first, last, g.Schedule.zone()), q.Team, now)
}

func (g *Generator) findIssued(ctx context.Context, cluster string, q Request) (*Report, error) {
	date, ok := parseDate(q.Which)
	if !ok && q.Which != Latest {
		return nil, &RequestError{"the week", q.Which, Latest + ", " + SoFar + " or " + wantDate}
	}
	revision, err := strconv.Atoi(cmp.Or(q.Revision, "1"))
	if err != nil || revision < 1 {
		return nil, &RequestError{"the revision", q.Revision, "a whole number from 1"}
	}
	entries, err := g.Reports(ctx, cluster)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		switch week := e.Period; {
		case q.Which != Latest && (date < week.FirstDay || date > week.LastDay):
		case revision > e.Revision:
			return nil, missing("the week of %s has no revision %d; its latest is %d", week.FirstDay, revision, e.Revision)
		case q.Revision == "":
			return g.Report(ctx, cluster, week.FirstDay, e.Revision)
		default:
			return g.Report(ctx, cluster, week.FirstDay, revision)
		}
	}
	if q.Which == Latest {
		return nil, missing("no week has been issued yet, but you can ask for the week so far at any time")
	}
	return nil, missing("no issued week includes %s, but you can ask for any range of days", date)
}
