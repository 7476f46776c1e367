package api

import (
	"math"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

type groupsResponse struct {
	dataAge
	paging
	Groups []groupRow `json:"groups"`
}

type groupRow struct {
	Name        string  `json:"name"`
	URL         string  `json:"url"`
	Team        string  `json:"team"`
	Type        *string `json:"type"`
	State       *string `json:"state"`
	Coordinator *int32  `json:"coordinator"`
	MemberCount *int    `json:"member_count"`
	headline
	Symptoms  []symptom `json:"symptoms" doc:"Every verdict that is at least a notice, the primary one first"`
	FindingID *string   `json:"finding_id"`

	Lag                    *int64   `json:"lag"`
	LagEvidence            evidence `json:"lag_evidence"`
	ExpiredRecords         *int64   `json:"expired_records"`
	ExpiredRecordsEvidence evidence `json:"expired_records_evidence"`
	MarkerOffsets          *int64   `json:"marker_offsets"`
	BehindSeconds          *float64 `json:"behind_seconds"`
	BehindEvidence         evidence `json:"behind_evidence"`

	Heartbeat groupTimer `json:"heartbeat"`
	Poll      groupTimer `json:"poll"`
}

type timer struct {
	CurrentSeconds  *float64 `json:"current_seconds"`
	CurrentEvidence evidence `json:"current_evidence"`
	WorstSeconds    *float64 `json:"worst_seconds"`
	WorstEvidence   evidence `json:"worst_evidence"`
	LimitSeconds    *float64 `json:"limit_seconds"`
	LimitEvidence   evidence `json:"limit_evidence"`
}

// groupTimer is the timer of the member that is nearest its limit.
type groupTimer struct {
	Member *string `json:"member"`
	timer
}

func (r request) groups() (groupsResponse, error) {
	verdict := insight.Verdict(r.query.Get("verdict"))
	const anyBroker = -1
	coordinator, err := query.Int(r.query, "coordinator", anyBroker, 0, math.MaxInt32)
	if err != nil {
		return groupsResponse{}, err
	}
	var kept []*insight.Group
	for i := range r.cluster.Groups {
		g := &r.cluster.Groups[i]
		if (verdict == "" || g.Verdict == verdict) && (coordinator == anyBroker || g.Coordinator == cluster.Some(int32(coordinator))) {
			kept = append(kept, g)
		}
	}
	return groupsResponse{
		dataAge: r.age(),
		paging:  r.paging(len(kept)),
		Groups:  mapPage(r, kept, func(g **insight.Group) groupRow { return r.newGroupRow(*g) }),
	}, nil
}

func (r request) newGroupRow(g *insight.Group) groupRow {
	return groupRow{
		Name:                   g.Name,
		URL:                    r.prefix + link.Group(r.Whole.Name, g.Name),
		Team:                   r.Whole.TeamOfGroup(g.Name),
		Type:                   nullString(g.Type),
		State:                  nullString(g.State),
		Coordinator:            nullable(g.Coordinator.Get()),
		MemberCount:            nullable(g.MemberCount.Get()),
		headline:               newHeadline(&g.Diagnosis),
		Symptoms:               mapSlice(g.Symptoms, newSymptom),
		FindingID:              nullString(g.FindingID),
		Lag:                    nullable(g.Records.Get()),
		LagEvidence:            evidenceOf(g.Records),
		ExpiredRecords:         nullable(g.Expired.Get()),
		ExpiredRecordsEvidence: evidenceOf(g.Expired),
		MarkerOffsets:          nullable(g.Markers, g.Records.Known()),
		BehindSeconds:          nullSeconds(g.Behind.Get()),
		BehindEvidence:         evidenceOf(g.Behind),
		Heartbeat:              groupTimer{nullString(g.Heartbeat.Member), newTimer(g.Heartbeat)},
		Poll:                   groupTimer{nullString(g.Poll.Member), newTimer(g.Poll)},
	}
}

func newTimer(t insight.Timer) timer {
	return timer{
		CurrentSeconds:  nullSeconds(t.Current.Get()),
		CurrentEvidence: evidenceOf(t.Current),
		WorstSeconds:    nullSeconds(t.Worst.Get()),
		WorstEvidence:   evidenceOf(t.Worst),
		LimitSeconds:    nullSeconds(t.Limit.Get()),
		LimitEvidence:   evidenceOf(t.Limit),
	}
}
