package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

type findingsResponse struct {
	dataAge
	paging
	Truncated bool      `json:"truncated"`
	Findings  []finding `json:"findings"`
}

type finding struct {
	ID    string `json:"id"`
	URL   string `json:"url"`
	Cause string `json:"cause"`
	Title string `json:"title"`
	headline
	OpenedAt *time.Time `json:"opened_at"`
	EndedAt  *time.Time `json:"ended_at"`
	reasoning
	Groups []string `json:"groups"`
	Teams  []string `json:"teams"`
	Broker *int32   `json:"broker"`

	Lag               *int64   `json:"lag"`
	LagEvidence       evidence `json:"lag_evidence"`
	BehindSeconds     *float64 `json:"behind_seconds"`
	BehindEvidence    evidence `json:"behind_evidence"`
	CatchUpSeconds    *float64 `json:"catch_up_seconds"`
	CatchUpEvidence   evidence `json:"catch_up_evidence"`
	UntilLossSeconds  *float64 `json:"until_loss_seconds"`
	UntilLossEvidence evidence `json:"until_loss_evidence"`
}

func (a api) findings(ctx context.Context, r request) (findingsResponse, error) {
	by, err := r.filter(query.FindingKinds)
	if err != nil {
		return findingsResponse{}, err
	}
	var found query.Filtered[insight.Finding]
	switch state := r.query.Get("state"); state {
	case "", "open":
		found, err = openFindings(r, by)
	case "all":
		found, err = a.storedFindings(ctx, r, by)
	default:
		err = badRequest("state must be open or all, not %q", state)
	}
	return findingsResponse{
		dataAge:   r.age(),
		paging:    r.paging(found.Total),
		Truncated: found.Truncated,
		Findings:  mapSlice(found.Items, r.newFinding),
	}, err
}

func openFindings(r request, by query.Filter) (found query.Filtered[insight.Finding], err error) {
	if r.query.Has("from") || r.query.Has("to") {
		return found, badRequest("from and to select among past findings: add state=all")
	}
	group, search := r.query.Get("group"), strings.ToLower(r.query.Get("search"))
	open := slices.DeleteFunc(slices.Clone(r.cluster.Findings), func(f insight.Finding) bool {
		return !by.KeepsFinding(&f) || group != "" && !slices.Contains(f.Groups, group) ||
			!strings.Contains(strings.ToLower(f.Title+"\n"+f.Summary), search)
	})
	found.Items, found.Total = pageItems(r, open), len(open)
	return found, nil
}

func (a api) storedFindings(ctx context.Context, r request, by query.Filter) (found query.Filtered[insight.Finding], err error) {
	span, err := r.timeRange()
	if err != nil {
		return found, err
	}
	q := history.FindingQuery{Cluster: r.cluster.Name, Range: span, Group: r.query.Get("group"), Search: r.query.Get("search"), Page: r.page}
	found, err = by.Findings(ctx, a.Past, q)
	if err != nil {
		return found, fmt.Errorf("the stored findings cannot be read: %w", err)
	}
	return found, nil
}

func (a api) finding(ctx context.Context, r request) (finding, error) {
	c := r.Whole
	if i := slices.IndexFunc(c.Findings, func(f insight.Finding) bool { return f.ID == r.id }); i >= 0 {
		return r.newFinding(&c.Findings[i]), nil
	}
	stored, err := a.Past.Finding(ctx, c.Name, r.id)
	switch {
	case errors.Is(err, history.ErrNotFound):
		return finding{}, notFound("cluster %q has no finding %q; it may be past retention", c.Name, r.id)
	case err != nil:
		return finding{}, fmt.Errorf("the stored finding cannot be read: %w", err)
	}
	return r.newFinding(&stored), nil
}

func (r request) newFinding(f *insight.Finding) finding {
	return finding{
		ID:                f.ID,
		URL:               r.prefix + link.Finding(r.Whole.Name, f.ID),
		Cause:             string(f.Cause),
		Title:             f.Title,
		headline:          newHeadline(&f.Diagnosis),
		OpenedAt:          nullTime(f.Opened),
		EndedAt:           nullTime(f.End),
		reasoning:         newReasoning(&f.Diagnosis),
		Groups:            nonNil(f.Groups),
		Teams:             r.Whole.TeamsOfFinding(f),
		Broker:            nullable(f.Broker.Get()),
		Lag:               nullable(f.Lag.Get()),
		LagEvidence:       evidenceOf(f.Lag),
		BehindSeconds:     nullSeconds(f.Behind.Get()),
		BehindEvidence:    evidenceOf(f.Behind),
		CatchUpSeconds:    nullSeconds(f.CatchUp.Get()),
		CatchUpEvidence:   evidenceOf(f.CatchUp),
		UntilLossSeconds:  nullSeconds(f.UntilLoss.Get()),
		UntilLossEvidence: evidenceOf(f.UntilLoss),
	}
}
