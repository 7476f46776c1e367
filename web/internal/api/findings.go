package api

import (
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
	Outcome  *string    `json:"outcome" doc:"Why it ended: recovered, continued (in another finding), deleted or ignored"`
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

func (r request) findings() (findingsResponse, error) {
	by, err := r.filter()
	if err != nil {
		return findingsResponse{}, err
	}
	find := r.openFindings
	if r.query.Get("state") == "all" {
		find = r.storedFindings
	}
	found, err := find(by)
	return findingsResponse{r.age(), r.paging(found.Total), found.Truncated, mapSlice(found.Items, r.newFinding)}, err
}

func (r request) openFindings(by query.Filter) (found query.Filtered[insight.Finding], err error) {
	if r.query.Has("from") || r.query.Has("to") {
		return found, badRequest("from and to apply only to past findings: add state=all")
	}
	group, search := r.query.Get("group"), strings.ToLower(r.query.Get("search"))
	open := slices.DeleteFunc(slices.Clone(r.cluster.Findings), func(f insight.Finding) bool {
		return !by.KeepsFinding(&f) || group != "" && !slices.Contains(f.Groups, group) ||
			!strings.Contains(strings.ToLower(by.SearchText(f)), search)
	})
	found.Items, found.Total = query.OnPage(r.page, open), len(open)
	return found, nil
}

func (r request) storedFindings(by query.Filter) (found query.Filtered[insight.Finding], err error) {
	span, err := r.timeRange()
	if err != nil {
		return found, err
	}
	q := history.FindingQuery{Cluster: r.cluster.Name, Range: span, Group: r.query.Get("group"), Search: r.query.Get("search"), Page: r.page}
	found, err = by.Findings(r.http.Context(), r.Past, q)
	if err != nil {
		return found, fmt.Errorf("the stored findings cannot be read: %w", err)
	}
	return found, nil
}

func (r request) finding() (finding, error) {
	c := r.Whole
	if open := c.Finding(r.id); open != nil {
		return r.newFinding(open), nil
	}
	stored, err := r.Past.Finding(r.http.Context(), c.Name, r.id)
	switch {
	case errors.Is(err, history.ErrNotFound):
		return finding{}, notFound("cluster %q has no finding %q; it may be past retention", c.Name, r.id)
	case err != nil:
		return finding{}, fmt.Errorf("the stored finding cannot be read: %w", err)
	}
	return r.newFinding(&stored), nil
}

func (r request) newFinding(f *insight.Finding) finding {
	diagnosis := f.Diagnosis
	diagnosis.Facts = f.AllFacts()
	return finding{
		ID:                f.ID,
		URL:               r.prefix + link.Finding(r.Whole.Name, f.ID),
		Cause:             string(f.Cause),
		Title:             f.Title,
		headline:          newHeadline(&f.Diagnosis),
		OpenedAt:          nullTime(f.Opened),
		EndedAt:           nullTime(f.End),
		reasoning:         newReasoning(&diagnosis),
		Outcome:           nullString(f.Outcome),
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
