package api

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
	"github.com/rackpulse/rackpulse/web/internal/timermap"
)

// timerRoutes are those of Heartbeats or Poll gaps.
func timerRoutes(path string, kind summary.TimerKind, from, to parameter) []route {
	return []route{
		get("/clusters/{cluster}/"+path, "How near each group came to its "+kind.Limit+", worst first",
			func(r request) (timerMapResponse, error) { return r.timerMap(kind) }, from, to),
		get("/clusters/{cluster}/"+path+"/group", "How near one group's members came to their "+kind.Limit+", past ones included",
			func(r request) (timerMembersResponse, error) { return r.timerMembers(kind) }, stringParam("name", "The group").required(), from, to),
	}
}

// timerGrid describes the cells that all rows of a response share.
type timerGrid struct {
	dataAge
	From        time.Time `json:"from" doc:"The start of the first cell. The range is widened to whole cells, and begins no earlier than history"`
	To          time.Time `json:"to"`
	CellSeconds float64   `json:"cell_seconds"`
	Summary     string    `json:"summary"`
}

type timerMapResponse struct {
	timerGrid
	paging
	Groups []timerGroup `json:"groups"`
}

type timerMembersResponse struct {
	timerGrid
	Group timerGroup `json:"group"`
	paging
	Members   []timerMember `json:"members"`
	Evictions []departure   `json:"evictions" doc:"The latest 500, newest first"`
}

type timerRow struct {
	Name          string       `json:"name"`
	Status        string       `json:"status" doc:"good, plain, unknown, warning or critical: now, or over the range if to was given and has passed"`
	StatusText    string       `json:"status_text" doc:"The status in words"`
	Worst         timerReading `json:"worst"`
	WorstFrom     *time.Time   `json:"worst_from" doc:"The start of the cell that has the worst reading"`
	EvictionCount int          `json:"eviction_count"`
	Trend         *string      `json:"trend" doc:"rising, falling or none; null with too few readings"`
	TrendChange   *float64     `json:"trend_change" doc:"How much the worst reading changed over the range, by a linear fit, as a share of the limit from -1 to 1"`
	Cells         []*timerCell `json:"cells" doc:"Oldest first. Null where Rackpulse did not collect"`
}

type timerGroup struct {
	timerRow
	Team   string   `json:"team"`
	Member *string  `json:"member" doc:"The member that had the worst reading, if that was near the limit"`
	Pod    *string  `json:"pod"`
	Advice []advice `json:"advice" doc:"How to keep the group further from its limit"`
}

type timerMember struct {
	timerRow
	Pod  *string    `json:"pod"`
	Left *time.Time `json:"left" doc:"Null if it was in the group at the end of the range"`
}

type timerReading struct {
	Seconds       *float64 `json:"seconds"`
	Evidence      evidence `json:"evidence"`
	LimitSeconds  *float64 `json:"limit_seconds"`
	LimitEvidence evidence `json:"limit_evidence"`
	Share         *float64 `json:"share" doc:"The reading as a share of the limit. Null for an upper bound"`
}

type timerCell struct {
	Seconds       *float64 `json:"seconds" doc:"The longest time that was seen"`
	AtMostSeconds *float64 `json:"at_most_seconds" doc:"An upper bound, where nothing more is known"`
	Share         *float64 `json:"share" doc:"seconds as a share of the limit at that time"`
	HadMembers    bool     `json:"had_members"`
	EvictionCount int      `json:"eviction_count"`
	Rebalanced    bool     `json:"rebalanced"`
	RolledOut     bool     `json:"rolled_out"`
}

func (r request) timerQuery(kind summary.TimerKind) (timermap.Query, error) {
	span, err := r.timeRange()
	return timermap.Query{Kind: kind, View: r.View, Range: span, Ended: span.To.Before(r.now)}, err
}

func (r request) timerMap(kind summary.TimerKind) (timerMapResponse, error) {
	q, err := r.timerQuery(kind)
	if err != nil {
		return timerMapResponse{}, err
	}
	m, err := timermap.Load(r.http.Context(), r.Past, q)
	if err == nil {
		err = m.LoadCells(r.http.Context(), r.Past, query.OnPage(r.page, m.Rows))
	}
	if err != nil {
		return timerMapResponse{}, fmt.Errorf("the stored history cannot be read: %w", err)
	}
	groups := mapPage(r, m.Rows, func(row **timermap.Row) timerGroup { return newTimerGroup(m, *row) })
	return timerMapResponse{r.timerGrid(m, m.Headline().Text), r.paging(len(m.Rows)), groups}, nil
}

func (r request) timerMembers(kind summary.TimerKind) (timerMembersResponse, error) {
	q, err := r.timerQuery(kind)
	if err != nil {
		return timerMembersResponse{}, err
	}
	if !r.query.Has("name") {
		return timerMembersResponse{}, badRequest("name must be given")
	}
	name := r.query.Get("name")
	m, err := timermap.LoadGroup(r.http.Context(), r.Past, q, name)
	switch {
	case err != nil:
		return timerMembersResponse{}, fmt.Errorf("the stored history cannot be read: %w", err)
	case m.Group == nil:
		return timerMembersResponse{}, notFound("no member of group %.80q is known in this range", name)
	}
	members := mapPage(r, m.Members, func(row **timermap.Row) timerMember {
		return timerMember{newTimerRow(m.Map, *row), nullString((*row).Pod), nullTime((*row).Left)}
	})
	evictions := mapSlice(m.Evictions, func(d *history.GroupDeparture) departure { return newDeparture(&d.Departure) })
	return timerMembersResponse{r.timerGrid(m.Map, m.Answer(name, r.now).Text), newTimerGroup(m.Map, m.Group), r.paging(len(m.Members)), members, evictions}, nil
}

func (r request) timerGrid(m *timermap.Map, summary string) timerGrid {
	return timerGrid{r.age(), m.From, m.Range().To, m.Step.Seconds(), summary}
}

func newTimerGroup(m *timermap.Map, row *timermap.Row) timerGroup {
	worst := row.Total.Member
	return timerGroup{newTimerRow(m, row), m.Query.Whole.TeamOfGroup(row.Name), nullString(worst.Name), nullString(worst.Pod), mapSlice(m.Advice(row), newAdvice)}
}

func newTimerRow(m *timermap.Map, row *timermap.Row) timerRow {
	t := timermap.Timer(row.Total.Reading)
	converted := timerRow{
		Name: row.Name, Status: row.State.Status.String(), StatusText: row.State.Label,
		Worst: timerReading{
			nullSeconds(t.Worst.Get()), evidenceOf(t.Worst), nullSeconds(t.Limit.Get()), evidenceOf(t.Limit), nullable(row.Total.Share()),
		},
		WorstFrom: nullable(row.WorstAt, t.Worst.Known()), EvictionCount: row.Total.Evictions,
		Trend: nullString(row.Direction), TrendChange: nullable(row.Change, row.Direction != ""),
		Cells: make([]*timerCell, m.Cells),
	}
	for i, c := range row.Cells {
		if m.Observed[i] {
			converted.Cells[i] = &timerCell{
				nullSeconds(c.Value, c.Reached()), nullSeconds(c.Value, c.Bound == cluster.AtMost), nullable(c.Share()),
				c.HadMembers, c.Evictions, c.Rebalanced, c.RolledOut,
			}
		}
	}
	return converted
}
