package metrics

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// writeHealth writes what is true of a cluster even while its figures are stale.
func writeHealth(w *textWriter, baseURL string) {
	for v := range w.family("rackpulse_cluster_info", "1, for the URL of the cluster's pages.") {
		w.sample(1, "url", baseURL+link.Cluster(v.Name))
	}
	for v := range w.family("rackpulse_cluster_up", "1 while the cluster's figures are current, else 0.") {
		w.sample(boolValue(v.current))
	}
	w = w.only(func(v *view) bool { return !v.At.IsZero() })
	for v := range w.family("rackpulse_store_up", "1 if the latest collection was stored, else 0.") {
		w.sample(boolValue(v.StoreFailure == ""))
	}
	for v := range w.family("rackpulse_collection_timestamp_seconds", "When the latest successful collection was made.") {
		w.floatSample(float64(v.At.UnixMilli()) / 1000)
	}
	for v := range w.family("rackpulse_collection_duration_seconds", "How long the latest successful collection took.") {
		w.floatSample(v.Took.Seconds())
	}
	for v := range w.family("rackpulse_collection_requests", "Requests sent to Kafka for the latest successful collection.") {
		w.floatSample(float64(v.Requests))
	}
	for v := range w.family("rackpulse_collection_read_bytes", "Bytes read from Kafka for the latest successful collection.") {
		w.floatSample(float64(v.BytesRead))
	}
}

func writeSpend(w *textWriter) {
	account := func(s *insight.Spend) []string {
		return []string{"evidence", s.Evidence.String(), "group", s.Group, "kind", string(s.Kind), "team", s.Team}
	}
	for v := range w.family("rackpulse_traffic_bytes_total", "Bytes moved since Rackpulse started.") {
		for i := range v.Spent {
			w.sample(v.Spent[i].Bytes, account(&v.Spent[i])...)
		}
	}
	for v := range w.family("rackpulse_cross_zone_bytes_total", "Bytes that crossed zones since Rackpulse started.") {
		for i := range v.Spent {
			w.sample(v.Spent[i].CrossZone, account(&v.Spent[i])...)
		}
	}
	for v := range w.family("rackpulse_cross_zone_cost_total", "Cost of the bytes that crossed zones, each at the price of its time.") {
		for i := range v.Spent {
			w.floatSample(v.Spent[i].Cost, append([]string{"currency", v.Spent[i].Currency}, account(&v.Spent[i])...)...)
		}
	}
}

func writeOverview(w *textWriter) {
	for v := range w.family("rackpulse_source_state", "1 for the present state of each source of facts.") {
		for _, source := range v.Sources {
			w.sample(1, "source", string(source.Source), "state", string(source.State))
		}
	}
	for v := range w.family("rackpulse_open_findings", "Findings that are open.") {
		var open [insight.Critical + 1]int64
		for i := range v.Findings {
			open[v.Findings[i].Severity]++
		}
		for i, count := range open {
			if severity := insight.Severity(i); count > 0 || severity.NeedsAttention() {
				w.sample(count, "severity", severity.String())
			}
		}
	}
	for v := range w.family("rackpulse_topics_over_series_limit", "Topics that max_partition_series has left without a series for each partition.") {
		w.sample(int64(v.topicsOverLimit))
	}
	for v := range w.family("rackpulse_groups_over_series_limit", "Groups that max_partition_series has left without series for their members.") {
		w.sample(int64(v.groupsOverLimit))
	}
	for v := range w.family("rackpulse_inactive_groups", "Groups that have no members, need no attention and are not jobs. inactive_groups=omit leaves them out.") {
		w.sample(int64(v.inactiveGroups))
	}
}

func writeGroups(w *textWriter) {
	for v := range w.family("rackpulse_group_info", "1, for the group's team.") {
		for _, g := range v.groups {
			w.sample(1, "group", g.Name, "team", v.TeamOfGroup(g.Name))
		}
	}
	for v := range w.family("rackpulse_group_verdict", "1 for the group's present verdict and severity.") {
		for _, g := range v.groups {
			w.sample(1, "group", g.Name, "severity", g.Severity.String(), "verdict", string(g.Verdict))
		}
	}
	for v := range w.family("rackpulse_group_members", "Members of the group.") {
		for _, g := range v.groups {
			if count, known := g.MemberCount.Get(); known {
				w.sample(int64(count), "group", g.Name)
			}
		}
	}
	for v := range w.family("rackpulse_group_job_period_seconds", "The period of a group that runs on a schedule.") {
		for _, g := range v.groups {
			if job, isJob := g.Job.Get(); isJob {
				w.floatSample(job.Every.Value.Seconds(), "group", g.Name, "origin", job.Origin())
			}
		}
	}
	writeGroupFigure(w, "rackpulse_group_lag_records", "Records that the group has yet to read.",
		func(g *insight.Group) cluster.Figure[int64] { return g.Records }, 1)
	writeGroupFigure(w, "rackpulse_group_expired_records", "Records deleted before the group read them.",
		func(g *insight.Group) cluster.Figure[int64] { return g.Expired }, 1)
	writeGroupFigure(w, "rackpulse_group_behind_seconds", "Age of the group's oldest unread record.",
		func(g *insight.Group) cluster.Figure[time.Duration] { return g.Behind }, time.Second)
	writeGroupFigure(w, "rackpulse_group_poll_gap_seconds", "Longest recent poll gap of the member nearest its limit.",
		func(g *insight.Group) cluster.Figure[time.Duration] { return g.Poll.Worst }, time.Second)
	writeGroupFigure(w, "rackpulse_group_poll_gap_limit_seconds", "The poll limit, such as Java's max.poll.interval.ms, of the member nearest it.",
		func(g *insight.Group) cluster.Figure[time.Duration] { return g.Poll.Limit }, time.Second)
	writeGroupFigure(w, "rackpulse_group_heartbeat_age_seconds", "Greatest recent heartbeat age of the member nearest its limit.",
		func(g *insight.Group) cluster.Figure[time.Duration] { return g.Heartbeat.Worst }, time.Second)
	writeGroupFigure(w, "rackpulse_group_heartbeat_age_limit_seconds", "The session timeout of the member nearest it.",
		func(g *insight.Group) cluster.Figure[time.Duration] { return g.Heartbeat.Limit }, time.Second)
	writeGroupFigure(w, "rackpulse_group_until_loss_seconds", "Time until retention deletes records that the group has not read.",
		func(g *insight.Group) cluster.Figure[time.Duration] { return g.UntilLoss }, time.Second)
}

func writeGroupFigure[T ~int64](w *textWriter, name, help string, figure func(*insight.Group) cluster.Figure[T], unit T) {
	for v := range w.family(name, help) {
		for _, g := range v.groups {
			writeFigure(w, figure(g), unit, "group", g.Name)
		}
	}
}

func writeTopics(w *textWriter) {
	for v := range w.family("rackpulse_topic_info", "1, for the topic's team.") {
		for i := range v.Topics {
			w.sample(1, "team", v.TeamOfTopic(v.Topics[i].Name), "topic", v.Topics[i].Name)
		}
	}
	for v := range w.family("rackpulse_topic_offline_partitions", "Partitions that have no leader.") {
		for i := range v.Topics {
			if t := &v.Topics[i]; len(t.Partitions) > 0 {
				w.sample(int64(t.Offline), "topic", t.Name)
			}
		}
	}
	for v := range w.family("rackpulse_topic_under_replicated_partitions", "Partitions with a replica out of sync.") {
		for i := range v.Topics {
			if t := &v.Topics[i]; len(t.Partitions) > 0 {
				w.sample(int64(t.UnderReplicated), "topic", t.Name)
			}
		}
	}
	for v := range w.family("rackpulse_topic_batch_records", "Mean records in a batch, from sampled headers.") {
		for i := range v.Topics {
			writeFigure(w, v.Topics[i].Batching.RecordsPerBatch, 1, "topic", v.Topics[i].Name)
		}
	}
	for v := range w.family("rackpulse_topic_batch_bytes", "Mean size of a batch, from sampled headers.") {
		for i := range v.Topics {
			writeFigure(w, v.Topics[i].Batching.BytesPerBatch, 1, "topic", v.Topics[i].Name)
		}
	}
}

// writeFigure writes a figure of one group or topic, if it is known.
func writeFigure[T ~int64 | ~float64](w *textWriter, f cluster.Figure[T], unit T, label, name string) {
	if f.Known() {
		w.floatSample(float64(f.Value)/float64(unit), "bound", format.Bound(f.Bound), "evidence", f.Evidence.String(), label, name)
	}
}

func boolValue(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
