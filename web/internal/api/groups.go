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
	Name string `json:"name"`
	URL  string `json:"url"`
	Team string `json:"team"`
	ownService
	Kind        string  `json:"kind" doc:"What runs as the group: consumer-group, streams-application, connect-sink, connect-workers, share-group, self-assigned or other"`
	Type        *string `json:"type" doc:"Its protocol; none if Kafka does not list it"`
	State       *string `json:"state"`
	Coordinator *int32  `json:"coordinator" doc:"A broker id"`
	MemberCount *int    `json:"member_count"`
	headline
	Symptoms  []symptom `json:"symptoms" doc:"Every verdict that is at least a notice, the primary one first"`
	FindingID *string   `json:"finding_id" doc:"The open finding that covers it, which may be that of a shared cause"`

	Lag                    *int64   `json:"lag" doc:"With expired_records and marker_offsets, it adds up to the lag that kafka-consumer-groups.sh shows"`
	LagEvidence            evidence `json:"lag_evidence"`
	ExpiredRecords         *int64   `json:"expired_records" doc:"Records that were deleted unread"`
	ExpiredRecordsEvidence evidence `json:"expired_records_evidence"`
	MarkerOffsets          *int64   `json:"marker_offsets" doc:"Transaction markers and aborted records that directly follow the commit"`
	BehindSeconds          *float64 `json:"behind_seconds" doc:"The age of the oldest unread record"`
	BehindEvidence         evidence `json:"behind_evidence"`

	Heartbeat groupTimer `json:"heartbeat" doc:"The heartbeat age of the member that is nearest its session timeout"`
	Poll      groupTimer `json:"poll" doc:"The poll gap of the member that is nearest its poll limit"`

	Connector *groupConnector `json:"connector" doc:"null unless it is a Connect sink"`
	Streams   *streams        `json:"streams" doc:"null unless it is a Kafka Streams application"`
	Job       *job            `json:"job" doc:"null unless it runs on a schedule"`

	MembersFromMetrics bool `json:"members_from_metrics" doc:"Its clients assign their own partitions, and are known from their own metrics"`
	OffsetsFromMetrics bool `json:"offsets_from_metrics" doc:"It commits nothing, so each partition's commit is the position in its client's own metrics"`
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
	verdict, service := insight.Verdict(r.query.Get("verdict")), r.query.Get("service")
	const anyBroker = -1
	coordinator, err := query.Int(r.query, "coordinator", anyBroker, 0, math.MaxInt32)
	if err != nil {
		return groupsResponse{}, err
	}
	var kept []*insight.Group
	for i := range r.cluster.Groups {
		g := &r.cluster.Groups[i]
		if (verdict == "" || g.Verdict == verdict) && (coordinator == anyBroker || g.Coordinator == cluster.Some(int32(coordinator))) &&
			matchesService(g.Service, service) {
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
		ownService:             newOwnService(g.Service),
		Kind:                   string(g.ReaderKind()),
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
		Connector:              newGroupConnector(g.Sink),
		Streams:                newStreams(g.Streams),
		Job:                    newJob(g.Job),
		MembersFromMetrics:     g.FromMetrics.Members,
		OffsetsFromMetrics:     g.FromMetrics.Commits,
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
	CatchUpSeconds    *float64 `json:"catch_up_seconds" doc:"Null if it is unknown, or the group is not catching up"`
	CatchUpEvidence   evidence `json:"catch_up_evidence"`
	UntilLossSeconds  *float64 `json:"until_loss_seconds" doc:"The time until retention deletes unread records; null if that is unknown, or never"`
	UntilLossEvidence evidence `json:"until_loss_evidence"`

	RemoteRecords  *int64   `json:"remote_records" doc:"The part of the lag that is only in remote storage"`
	RemoteEvidence evidence `json:"remote_evidence"`

	Hotspot                 *hotspot `json:"hotspot" doc:"Where most of the backlog is"`
	SpareConsumers          *int     `json:"spare_consumers" doc:"How many more members would get a partition; null for a share group"`
	CommitResolutionSeconds float64  `json:"commit_resolution_seconds" doc:"How finely commits are timed: 0 with the offsets topic, or else the interval"`

	Members    []member         `json:"members"`
	Departures []departure      `json:"departures" doc:"The members that left in the last hour"`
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

	Unsubscribed    bool  `json:"unsubscribed" doc:"The group has left the topic, so the group's sums leave this partition out"`
	BeyondEnd       bool  `json:"beyond_end"`
	OpenTransaction bool  `json:"open_transaction"`
	Remote          *bool `json:"remote" doc:"Whether the next unread record is only in remote storage"`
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
		RemoteRecords:           nullable(g.Remote.Get()),
		RemoteEvidence:          evidenceOf(g.Remote),
		Hotspot:                 nullable(newHotspot(g.Hotspot.Value), g.Hotspot.Known),
		SpareConsumers:          nullable(g.SpareConsumers.Get()),
		CommitResolutionSeconds: g.Resolution.Seconds(),
		Members:                 mapSlice(g.Members, func(m *insight.Member) member { return newMember(m, r.Whole.OwnerOfMember(g, m)) }),
		Departures:              mapSlice(g.Departures, newDeparture),
		Partitions:              mapSlice(g.AllPartitions(), newGroupPartition),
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
		Remote:          nullable(p.Remote.Get()),
	}
}
