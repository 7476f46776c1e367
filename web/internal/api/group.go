package api

import (
	"github.com/rackpulse/rackpulse/internal/insight"
)

type groupResponse struct {
	dataAge
	groupRow
	reasoning
	ProtocolType *string `json:"protocol_type"`
	Assignor     *string `json:"assignor"`
	Epoch        *int32  `json:"epoch"`

	ProducedPerSecond *float64 `json:"produced_records_per_second"`
	ProducedEvidence  evidence `json:"produced_evidence"`
	ConsumedPerSecond *float64 `json:"consumed_records_per_second"`
	ConsumedEvidence  evidence `json:"consumed_evidence"`
	CatchUpSeconds    *float64 `json:"catch_up_seconds"`
	CatchUpEvidence   evidence `json:"catch_up_evidence"`
	UntilLossSeconds  *float64 `json:"until_loss_seconds"`
	UntilLossEvidence evidence `json:"until_loss_evidence"`

	Hotspot                 *hotspot `json:"hotspot"`
	SpareConsumers          *int     `json:"spare_consumers"`
	CommitResolutionSeconds float64  `json:"commit_resolution_seconds"`

	Members    []member         `json:"members"`
	Departures []departure      `json:"departures"`
	Partitions []groupPartition `json:"partitions"`
}

type hotspot struct {
	Topic          string   `json:"topic"`
	Partition      int32    `json:"partition"`
	PartitionShare float64  `json:"partition_share"`
	Member         *string  `json:"member"`
	MemberShare    *float64 `json:"member_share"`
}

type groupPartition struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Owner     *string `json:"owner"`
	Commit    *int64  `json:"commit"`
	End       *int64  `json:"end"`

	Lag            *int64   `json:"lag"`
	LagEvidence    evidence `json:"lag_evidence"`
	ExpiredRecords *int64   `json:"expired_records"`
	MarkerOffsets  *int64   `json:"marker_offsets"`
	BehindSeconds  *float64 `json:"behind_seconds"`
	BehindEvidence evidence `json:"behind_evidence"`
	WaitingSeconds *float64 `json:"waiting_seconds"`

	Unsubscribed    bool `json:"unsubscribed"`
	BeyondEnd       bool `json:"beyond_end"`
	OpenTransaction bool `json:"open_transaction"`
}

func (r request) group() (groupResponse, error) {
	if !r.query.Has("name") {
		return groupResponse{}, badRequest("name the group in the query, as in group?name=billing")
	}
	name := r.query.Get("name")
	g := r.Whole.Group(name)
	switch {
	case r.cluster.At.IsZero():
		return groupResponse{}, notFound("nothing has been collected from cluster %q yet; /api/v1/clusters shows any outage", r.cluster.Name)
	case g == nil:
		return groupResponse{}, notFound("cluster %q has no group %q", r.cluster.Name, name)
	}
	return groupResponse{
		dataAge:                 r.age(),
		groupRow:                r.newGroupRow(g),
		reasoning:               newReasoning(&g.Diagnosis),
		ProtocolType:            nullString(g.ProtocolType),
		Assignor:                nullString(g.Assignor),
		Epoch:                   nullable(g.Epoch.Get()),
		ProducedPerSecond:       nullable(g.ProduceRate.Get()),
		ProducedEvidence:        evidenceOf(g.ProduceRate),
		ConsumedPerSecond:       nullable(g.ConsumeRate.Get()),
		ConsumedEvidence:        evidenceOf(g.ConsumeRate),
		CatchUpSeconds:          nullSeconds(g.CatchUp.Get()),
		CatchUpEvidence:         evidenceOf(g.CatchUp),
		UntilLossSeconds:        nullSeconds(g.UntilLoss.Get()),
		UntilLossEvidence:       evidenceOf(g.UntilLoss),
		Hotspot:                 nullable(newHotspot(g.Hotspot.Value), g.Hotspot.Known),
		SpareConsumers:          nullable(g.SpareConsumers.Get()),
		CommitResolutionSeconds: g.Resolution.Seconds(),
		Members:                 mapSlice(g.Members, newMember),
		Departures:              mapSlice(g.Departures, newDeparture),
		Partitions:              mapSlice(g.Partitions, newGroupPartition),
	}, nil
}

func newHotspot(h insight.Hotspot) hotspot {
	return hotspot{
		Topic:          h.Partition.Topic,
		Partition:      h.Partition.Partition,
		PartitionShare: h.PartitionShare,
		Member:         nullString(h.Member),
		MemberShare:    nullable(h.MemberShare, h.Member != ""),
	}
}

func newGroupPartition(p *insight.Partition) groupPartition {
	known := p.Lag.Known()
	return groupPartition{
		Topic:           p.Topic,
		Partition:       p.Partition,
		Owner:           nullString(p.Owner),
		Commit:          nullable(p.Commit.Get()),
		End:             nullable(p.End.Get()),
		Lag:             nullable(p.Lag.Value, known),
		LagEvidence:     evidenceOf(p.Lag.Figure()),
		ExpiredRecords:  nullable(p.Expired, known),
		MarkerOffsets:   nullable(p.Markers, known),
		BehindSeconds:   nullSeconds(p.Behind.Figure().Get()),
		BehindEvidence:  evidenceOf(p.Behind.Figure()),
		WaitingSeconds:  nullSeconds(p.Waiting, known),
		Unsubscribed:    p.Unsubscribed,
		BeyondEnd:       p.BeyondEnd,
		OpenTransaction: p.OpenTransaction,
	}
}
