package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
)

type findingsResponse struct {
	age
	paging
	Findings []finding `json:"findings"`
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
	var (
		page  []insight.Finding
		total int
		err   error
	)
	switch state := r.query.Get("state"); state {
	case "", "open":
		page, total, err = openFindings(r)
	case "all":
		page, total, err = a.storedFindings(ctx, r)
	default:
		err = badRequest("state must be open or all, not %q", state)
	}
	if err != nil {
		return findingsResponse{}, err
	}
	return findingsResponse{
		age:      r.age(),
		paging:   r.paging(total),
		Findings: each(page, func(f *insight.Finding) finding { return newFinding(r.cluster.Name, f) }),
	}, nil
}

func openFindings(r request) ([]insight.Finding, int, error) {
	if r.query.Has("from") || r.query.Has("to") {
		return nil, 0, badRequest("from and to select among past findings: add state=all")
	}
	open := r.cluster.Findings
	if group := r.query.Get("group"); group != "" {
		open = slices.DeleteFunc(slices.Clone(open), func(f insight.Finding) bool { return !slices.Contains(f.Groups, group) })
	}
	return window(r, open), len(open), nil
}

func (a api) storedFindings(ctx context.Context, r request) ([]insight.Finding, int, error) {
	span, err := r.timeRange()
	if err != nil {
		return nil, 0, err
	}
	query := history.FindingQuery{Cluster: r.cluster.Name, Range: span, Group: r.query.Get("group"), Page: r.page}
	page, total, err := a.Past.Findings(ctx, query)
	if err != nil {
		return nil, 0, fmt.Errorf("the stored findings cannot be read: %w", err)
	}
	return page, total, nil
}

func (a api) finding(ctx context.Context, r request) (finding, error) {
	c := r.Whole
	if i := slices.IndexFunc(c.Findings, func(f insight.Finding) bool { return f.ID == r.id }); i >= 0 {
		return newFinding(c.Name, &c.Findings[i]), nil
	}
	stored, err := a.Past.Finding(ctx, c.Name, r.id)
	switch {
	case errors.Is(err, history.ErrNotFound):
		return finding{}, notFound("cluster %q has no finding %q; it may be past retention", c.Name, r.id)
	case err != nil:
		return finding{}, fmt.Errorf("the stored finding cannot be read: %w", err)
	}
	return newFinding(c.Name, &stored), nil
}

func newFinding(cluster string, f *insight.Finding) finding {
	return finding{
		ID:                f.ID,
		URL:               link.Finding(cluster, f.ID),
		Cause:             string(f.Cause),
		Title:             f.Title,
		headline:          newHeadline(&f.Diagnosis),
		OpenedAt:          instant(f.Opened),
		EndedAt:           instant(f.End),
		reasoning:         newReasoning(&f.Diagnosis),
		Groups:            list(f.Groups),
		Broker:            nullable(f.Broker.Get()),
		Lag:               nullable(f.Lag.Get()),
		LagEvidence:       evidenceOf(f.Lag),
		BehindSeconds:     seconds(f.Behind.Get()),
		BehindEvidence:    evidenceOf(f.Behind),
		CatchUpSeconds:    seconds(f.CatchUp.Get()),
		CatchUpEvidence:   evidenceOf(f.CatchUp),
		UntilLossSeconds:  seconds(f.UntilLoss.Get()),
		UntilLossEvidence: evidenceOf(f.UntilLoss),
	}
}
