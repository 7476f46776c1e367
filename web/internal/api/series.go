package api

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

const (
	defaultPoints = 360
	maxPoints     = 5000
	// maxKeyedPoints is the limit for a metric that has a series for each member or partition.
	maxKeyedPoints = 1000
)

type seriesResponse struct {
	period
	paging
	Series []series `json:"series"`
}

// evidenceResponse is the history that was saved with a finding.
type evidenceResponse struct {
	Group *string `json:"group"`
	paging
	Series []series `json:"series"`
}

type series struct {
	Metric string  `json:"metric"`
	Key    *string `json:"key" doc:"The member or partition, where the metric has a series for each"`
	Points []point `json:"points" doc:"Oldest first. What was unknown or unobserved has no point"`
}

type point struct {
	At          time.Time `json:"at"`
	SpanSeconds float64   `json:"span_seconds" doc:"How long the point lasts. If the next point begins later than its end, there is a gap"`
	Min         float64   `json:"min"`
	Mean        float64   `json:"mean"`
	Max         float64   `json:"max"`
}

// metric is the public name of a stored series.
type metric struct {
	id            history.Metric
	subject, name string
	keyed         bool // it has a series for each member or partition
}

var metrics = []metric{
	{history.ClusterLag, "cluster", "lag", false},
	{history.ClusterGroupsInTrouble, "cluster", "troubled_group_count", false},
	{history.ClusterProduceRate, "cluster", "produced_records_per_second", false},

	{history.GroupLag, "group", "lag", false},
	{history.GroupBehind, "group", "behind_seconds", false},
	{history.GroupProduceRate, "group", "produced_records_per_second", false},
	{history.GroupConsumeRate, "group", "consumed_records_per_second", false},
	{history.GroupPollGap, "group", "poll_gap_seconds", false},
	{history.GroupHeartbeatAge, "group", "heartbeat_age_seconds", false},
	{history.GroupMembers, "group", "member_count", false},
	{history.GroupSeverity, "group", "severity", false},
	{history.MemberPollGap, "group", "member_poll_gap_seconds", true},
	{history.MemberHeartbeatAge, "group", "member_heartbeat_age_seconds", true},
	{history.MemberPollBound, "group", "member_poll_gap_bound_seconds", true},
	{history.MemberHeartbeatBound, "group", "member_heartbeat_age_bound_seconds", true},
	{history.PartitionLag, "group", "partition_lag", true},
	{history.PartitionCommit, "group", "partition_commit", true},

	{history.TopicProduceRate, "topic", "produced_records_per_second", false},
	{history.TopicByteRate, "topic", "bytes_per_second", false},
	{history.TopicRecordsPerBatch, "topic", "records_per_batch", false},
	{history.TopicBytesPerBatch, "topic", "bytes_per_batch", false},
	{history.TopicBatchRate, "topic", "batches_per_second", false},
	{history.TopicSingleRecordShare, "topic", "single_record_share", false},
}

func metricNames() []string {
	return slices.Compact(slices.Sorted(slices.Values(mapSlice(metrics, func(m *metric) string { return m.name }))))
}

func (r request) series() (seriesResponse, error) {
	subject := "cluster"
	switch group, topic := r.query.Has("group"), r.query.Has("topic"); {
	case group && topic:
		return seriesResponse{}, badRequest("give a group or a topic, not both")
	case group:
		subject = "group"
	case topic:
		subject = "topic"
	case r.Team != "":
		return seriesResponse{}, badRequest("a team has no history of its own: name one of its groups or topics")
	}
	wanted, metricsErr := metricsOf(subject, r.query["metric"])
	most := maxPoints
	if slices.ContainsFunc(wanted, func(m metric) bool { return m.keyed }) {
		most = maxKeyedPoints
	}
	points, pointsErr := query.Int(r.query, "points", defaultPoints, 1, most)
	span, spanErr := r.timeRange()
	if err := cmp.Or(metricsErr, pointsErr, spanErr); err != nil {
		return seriesResponse{}, err
	}

	found, err := r.Past.Series(r.http.Context(), history.SeriesQuery{
		Cluster: r.cluster.Name, Subject: r.query.Get(subject), Range: span, MaxPoints: points, Page: r.page,
		Metrics: mapSlice(wanted, func(m *metric) history.Metric { return m.id }),
	})
	if err != nil {
		return seriesResponse{}, fmt.Errorf("the stored history cannot be read: %w", err)
	}
	return seriesResponse{newPeriod(&span), r.paging(len(found)), mapPage(r, found, newSeries)}, nil
}

// metricsOf returns the named metrics of a subject, or without names those that
// have a single series.
func metricsOf(subject string, names []string) ([]metric, error) {
	own := slices.DeleteFunc(slices.Clone(metrics), func(m metric) bool { return m.subject != subject })
	known := mapSlice(own, func(m *metric) string { return m.name })
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, query.NotOneOf("a "+subject+"'s metric", name, known)
		}
	}
	return slices.DeleteFunc(own, func(m metric) bool {
		return !slices.Contains(names, m.name) && (len(names) > 0 || m.keyed)
	}), nil
}

func (r request) findingSeries() (evidenceResponse, error) {
	points, err := query.Int(r.query, "points", defaultPoints, 1, maxPoints)
	if err != nil {
		return evidenceResponse{}, err
	}
	f, err := r.finding()
	if err != nil || len(f.Groups) == 0 {
		return evidenceResponse{paging: r.paging(0), Series: []series{}}, err
	}
	group := cmp.Or(r.query.Get("group"), f.Groups[0])
	if !slices.Contains(f.Groups, group) {
		return evidenceResponse{}, badRequest("group must be one that the finding affects, not %.80q", group)
	}
	found, err := r.Past.FindingSeries(r.http.Context(), f.ID, history.SeriesQuery{Cluster: r.cluster.Name, Subject: group, MaxPoints: points, Page: r.page})
	if err != nil {
		return evidenceResponse{}, fmt.Errorf("the stored evidence cannot be read: %w", err)
	}
	return evidenceResponse{&group, r.paging(len(found)), mapPage(r, found, newSeries)}, nil
}

func newSeries(s *history.Series) series {
	converted := series{Key: nullString(s.Key), Points: mapSlice(s.Points, func(p *history.Point) point {
		return point{p.At.UTC(), p.Span.Seconds(), p.Min, p.Mean, p.Max}
	})}
	for _, m := range metrics {
		if m.id == s.Metric {
			converted.Metric = m.name
		}
	}
	return converted
}
