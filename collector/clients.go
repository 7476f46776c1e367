package collector

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/collector/internal/push"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// maxNamedFeeds is how many feeds' problems a status lists.
const maxNamedFeeds = 3

// PushHandler accepts client metrics by POST, on paths that end in /v1/metrics (OTLP),
// /librdkafka (its statistics) or /text (Prometheus text). Unlike the collector, the
// handler is safe for concurrent use.
func (c *Collector) PushHandler() http.Handler { return c.receiver }

// StrayPushHandler answers pushes for an unknown cluster with 404 and the advice. A
// request that check rejects gets the same response as from [Collector.PushHandler],
// so an unauthorized sender cannot learn which clusters exist.
func StrayPushHandler(check func(*http.Request) error, advice string) http.Handler {
	return push.NotFoundHandler(check, advice)
}

// readClients adds what has been scraped and pushed to a snapshot.
func (c *Collector) readClients(ctx context.Context, snap *cluster.Snapshot) cluster.SourceStatus {
	c.scraper.Observe(snap)
	scraped, targets := c.scraper.Clients(ctx)
	pushed, routes := c.receiver.Clients()
	snap.Clients, snap.Feeds = pushed, append(targets, routes...)
	if len(scraped) > 0 { // or else all that were pushed would be copied
		snap.Clients = append(scraped, pushed...)
	}
	status := summarize(len(snap.Clients), snap.Feeds)
	noteLeftOut(&status, c.scraper.LeftOut())
	return status
}

func summarize(clients int, feeds []cluster.Feed) cluster.SourceStatus {
	status := cluster.SourceStatus{Source: cluster.SourceClientMetrics, State: cluster.SourcePartial}
	var used, failed int
	var problems, remedies []string
	for _, feed := range feeds {
		if feed.State == cluster.SourceOff {
			continue
		}
		used++
		if feed.State != cluster.SourceOK {
			problems = append(problems, feed.Name+": "+feed.Detail)
		}
		if feed.State == cluster.SourceFailed {
			failed++
			if !slices.Contains(remedies, remedy(feed.Kind)) {
				remedies = append(remedies, remedy(feed.Kind))
			}
		}
	}
	switch {
	case used == 0:
		status.State = cluster.SourceOff
		status.Detail = "No client metrics are scraped or pushed, so heartbeat ages and poll gaps are not measured."
		status.Remedy = "List your clients' Prometheus endpoints under scrape.targets, or a Prometheus that has them under scrape.federate. " +
			"If Rackpulse watches Kubernetes, kubernetes.scrape finds the endpoints from pod annotations."
		return status
	case len(problems) == 0:
		status.State = cluster.SourceOK
	case failed == used:
		status.State = cluster.SourceFailed
	}
	sentences := []string{fmt.Sprintf("Read %s from %s.", human.Count(clients, "client"), human.Count(used, "feed"))}
	sentences = append(sentences, problems[:min(len(problems), maxNamedFeeds)]...)
	if rest := len(problems) - maxNamedFeeds; rest > 0 {
		sentences = append(sentences, fmt.Sprintf("And %d more.", rest))
	}
	status.Detail, status.Remedy = strings.Join(sentences, " "), strings.Join(remedies, " ")
	return status
}

func remedy(kind cluster.FeedKind) string {
	switch kind {
	case cluster.ScrapeFeed:
		return "Check that each target in scrape.targets and scrape.files can be reached from here, and exports kafka.consumer or kafka.producer metrics."
	case cluster.FederationFeed:
		return "Check that each URL in scrape.federate is a Prometheus that scrapes Kafka clients."
	case cluster.PluginFeed:
		return "Check that the brokers can reach Rackpulse with its token, and have a client-metrics subscription."
	default:
		return "Check that the clients which push can reach Rackpulse with its token."
	}
}
