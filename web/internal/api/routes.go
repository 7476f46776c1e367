package api

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/placement"
	"github.com/rackpulse/rackpulse/internal/analysis/whatif"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/configcheck"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/summary"
)

// routes is the whole API. The router and the OpenAPI document are both made from
// it; after a change here or to a response, run go generate ./web/internal/api.
func routes() []route {
	var (
		from, to = timeParam("from", "The start of the range; 24 hours before its end by default"), timeParam("to", "The end of the range; now by default")
		search   = stringParam("search", "Keeps those whose text contains this, in any case")
		points   = intParamWithDefault("points", "The most points in a series", defaultPoints, 1, maxPoints)
		id       = pathParam("id", "The finding's id")
	)
	return slices.Concat([]route{
		get("/clusters", "The clusters, and the health of their collection", request.clusters),

		get("/clusters/{cluster}/groups", "Consumer groups, by name", request.groups,
			enumParam("verdict", "Keeps the groups with this verdict", insight.Verdicts),
			stringParam("coordinator", "Keeps the groups that the broker with this id coordinates"),
			stringParam("service", "Keeps the groups of this service: NAMESPACE/NAME, or NAME in any namespace")),
		get("/clusters/{cluster}/group", "One group with its diagnosis, members and partitions", request.group, stringParam("name", "The group").required()),
		get("/clusters/{cluster}/departures", "Members that left a group in the last hour, newest first", request.departures),
		get("/clusters/{cluster}/connectors", "Sink connectors by name, as Connect's REST API lists them", request.connectors),
		get("/clusters/{cluster}/teams", "Teams, worst first", request.teams),
		get("/clusters/{cluster}/services", "Services, worst first", request.services),
		get("/clusters/{cluster}/service", "One service with its groups, producers, pods and topics", request.service,
			stringParam("name", "NAMESPACE/NAME, or NAME where that is unique").required()),

		get("/clusters/{cluster}/brokers", "Brokers by id, with their load as coordinators", request.brokers),
		get("/clusters/{cluster}/topics", "Topics, by name", request.topics),
		get("/clusters/{cluster}/topic", "One topic", request.topic, stringParam("name", "The topic").required()),
		get("/clusters/{cluster}/placement", "Replica placement, and what the loss of each zone would stop", request.placement,
			enumParam("fault", "Keeps the partitions with this fault", placement.Faults),
			stringParam("zone", "Keeps the partitions that the loss of this zone would harm")),

		get("/clusters/{cluster}/batching", "What each topic's batches look like, the most wasteful first", request.batching),
		get("/clusters/{cluster}/batching/topic", "One topic's batches, in all and by producer id", request.topicBatching, stringParam("name", "The topic").required()),
		get("/clusters/{cluster}/batching/what-if", "What other producer settings would do to a topic's batches", request.whatIf,
			stringParam("name", "The topic").required(),
			stringParam(query.ProducerParam, "Keeps the batches of this producer id, or, with the value none, the batches that have no id"),
			intParam(query.LingerParam, "Defaults to the suggested value", 0, whatif.MaxLingerMillis),
			intParam(query.BatchParam, "Defaults to the suggested value. A size over the topic's max.message.bytes is refused", 1, whatif.MaxBatchBytes),
			enumParam(query.CodecParam, "Defaults to the suggested value", query.Codecs()).checkedByEndpoint()),
		postText("/clusters/{cluster}/config-check", "Explains and checks the client config in the body, and stores nothing", request.checkConfig,
			enumParam("form", "The file type; detected from its keys by default", configcheck.Forms).checkedByEndpoint(),
			enumParam("library", "Detected from the keys by default", []cluster.Library{cluster.Java, cluster.Librdkafka}).checkedByEndpoint(),
			stringParam("version", "The client's version, such as 3.7; the newest known by default"),
			enumParam("role", "Detected from the keys by default", []cluster.Role{cluster.Producer, cluster.Consumer}).checkedByEndpoint()),
		get("/clusters/{cluster}/producers", "Producers, from their own metrics", request.producers),
		get("/clusters/{cluster}/producer", "One producer", request.producer,
			stringParam("id", "Its client id").required(), stringParam("source", "The process that reports it")),

		get("/clusters/{cluster}/cost", "Cross-zone cost, and what would reduce it", request.cost, from, to),
		get("/clusters/{cluster}/reports", "The archive of weekly reports, newest first", request.reports),
		get("/clusters/{cluster}/reports/{id}", "One report", request.report,
			pathParam("id", "latest, so-far, range, or any day of an issued week, such as 2026-03-31"),
			stringParam("revision", "The revision of an issued report; the latest by default"),
			stringParam("first_day", "The first day of a range"), stringParam("last_day", "The last day of a range; today by default")),

		get("/clusters/{cluster}/sources", "Each data source, and how to enable it", request.sources),
		get("/clusters/{cluster}/feeds", "Scrape targets and push routes of client metrics", request.feeds,
			enumParam("kind", "Keeps the feeds of these kinds", feedKinds).repeated()),
		get("/clusters/{cluster}/coverage", "How many members are measured, and how to measure the rest", request.coverage),
		get("/clusters/{cluster}/unmatched", "Consumers whose metrics cannot be matched to exactly one member", request.unmatched),
		get("/clusters/{cluster}/shared-addresses", "Addresses that members seem to share through NAT", request.sharedAddresses),

		get("/clusters/{cluster}/findings", "Findings: the open ones worst first, or all of a range newest first", request.findings,
			enumParam("state", "open by default; use all with from and to", []string{"open", "all"}),
			stringParam("group", "Keeps the findings that affect this group"),
			enumParam("kind", "Keeps the findings of this verdict or shared cause", query.FindingKinds), search, from, to),
		get("/clusters/{cluster}/findings/{id}", "One finding, open or ended", request.finding, id),
		get("/clusters/{cluster}/findings/{id}/series", "The history that a finding keeps as evidence", request.findingSeries, id,
			stringParam("group", "One of the groups that it affects; the first by default"), points),
		get("/clusters/{cluster}/events", "Rebalances and other changes, newest first", request.events,
			stringParam("group", "Keeps the events of this group and of the whole cluster"),
			stringParam("topic", "Keeps the events of these topics and of the whole cluster").repeated(),
			enumParam("kind", "Keeps the events of this kind", query.EventKinds), search, from, to),
		get("/clusters/{cluster}/series", "The history of the cluster, a group or a topic", request.series,
			stringParam("group", "The group to chart"), stringParam("topic", "The topic to chart"),
			enumParam("metric", "The metrics to return; by default, all that have a single series", metricNames()).checkedByEndpoint().repeated(), points, from, to),
	}, timerRoutes("heartbeats", summary.Heartbeats, from, to), timerRoutes("polls", summary.Polls, from, to), alertRoutes())
}
