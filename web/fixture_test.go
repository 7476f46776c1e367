package web_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/web"
)

var now = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)

func seconds(n float64) cluster.Figure[time.Duration] {
	return cluster.Measure(time.Duration(n*float64(time.Second)), "a metric")
}

func healthyGroup(name string, lag int64) insight.Group {
	member := insight.Member{
		Name: "worker@10.0.0.1", Host: "10.0.0.1", Partitions: 1,
		Poll:      insight.Timer{Current: seconds(1), Worst: seconds(2), Limit: seconds(300), Member: "worker@10.0.0.1"},
		Heartbeat: insight.Timer{Current: seconds(1), Worst: seconds(3), Limit: seconds(45), Member: "worker@10.0.0.1"},
	}
	return insight.Group{
		Name: name, Type: cluster.ClassicGroup, Kind: cluster.KindClassic, State: cluster.StateStable, Coordinator: cluster.Some[int32](1),
		Diagnosis:   insight.Diagnosis{Verdict: insight.Healthy, Summary: "The group is keeping up."},
		Lag:         insight.Lag{Records: cluster.Measure(lag, "offsets")},
		MemberCount: cluster.Some(1), Members: []insight.Member{member}, Poll: member.Poll, Heartbeat: member.Heartbeat,
	}
}

// shopCluster is the cluster "shop", with one slow poller. name is used wherever Kafka
// or a client could supply a name.
func shopCluster(name string) (*insight.Cluster, *fakePast) {
	tp := cluster.TopicPartition{Topic: name, Partition: 0}
	advice := []insight.Advice{{Text: "Slow down " + name, Settings: []insight.Setting{{Name: "client.rack", Value: name}}, Command: name}}
	departure := insight.Departure{Member: name, Host: name, At: now.Add(-time.Minute), Cause: insight.Crash, Basis: name}

	g := healthyGroup(name, 1200)
	g.Diagnosis = insight.Diagnosis{
		Verdict: insight.SlowPoll, Severity: insight.Warning, Since: now.Add(-10 * time.Minute),
		Summary: name + " polls slowly.", Facts: []insight.Fact{{Text: name + " is late.", Evidence: cluster.Measured}},
		Advice: advice, Member: name, Host: name, Partition: cluster.Some(tp),
	}
	g.FindingID, g.Assignor, g.Departures = "open1", name, []insight.Departure{departure}
	g.Poll = insight.Timer{Current: seconds(200), Worst: seconds(281), Limit: seconds(300), Member: name}
	g.Heartbeat.Worst = cluster.Infer(45*time.Second, cluster.AtMost, "it is still a member")
	g.Hotspot = cluster.Some(insight.Hotspot{Partition: tp, PartitionShare: 1, Member: name, MemberShare: 1})
	g.Members = []insight.Member{{Name: name, ID: name, Host: name, Zone: cluster.Measure(name, name), Poll: g.Poll, Heartbeat: g.Heartbeat}}
	labels := cluster.Labels{Pod: name, Namespace: name, Zone: name}
	g.Members[0].Labels, g.Members[0].SharedAddress = labels, true
	g.Partitions = []insight.Partition{{TopicPartition: tp, Owner: name, Commit: cluster.Some[int64](5), Lag: insight.CompactFigure[int64]{Value: 1200, Basis: insight.FromOffsets}}}
	g.Symptoms = []insight.Symptom{
		{Verdict: g.Verdict, Severity: g.Severity, Since: g.Since, Summary: g.Summary},
		{Verdict: insight.FallingBehind, Severity: insight.Notice, Since: now.Add(-3 * time.Minute), Summary: name + " is outpaced."},
	}

	finding := insight.Finding{ID: "open1", Cause: insight.GroupCause, Title: name, Diagnosis: g.Diagnosis, Opened: now,
		Latest: insight.Symptom{Verdict: g.Verdict, Severity: g.Severity, Summary: g.Summary}, Groups: []string{name}, Lag: g.Records}
	ended := finding
	ended.ID, ended.End, ended.Groups = "ended1", now.Add(-5*time.Minute), []string{name, "steady"}

	problems := []insight.BatchProblem{{
		Cause: insight.NoLinger, Summary: name + " does not linger.", Facts: g.Facts, Advice: advice,
		Snippets: []insight.Snippet{{Library: cluster.Java, Text: "linger.ms=100"}},
	}}
	client := cluster.Client{Topics: []string{strings.ReplaceAll(name, ".", "_")}, Source: name, ID: name, At: now, Labels: labels}
	c := &insight.Cluster{
		Name: "shop", At: now.Add(-2 * time.Second), Interval: 10 * time.Second, Zones: []string{name},
		Sources: []cluster.SourceStatus{{Source: cluster.SourceOffsetsTopic, State: cluster.SourceFailed, Detail: name, Remedy: "Allow Read on __consumer_offsets."}},
		Feeds:   []cluster.Feed{{Kind: cluster.ScrapeFeed, Name: name, State: cluster.SourceFailed, Detail: name}},
		Brokers: []insight.Broker{{Broker: cluster.Broker{ID: 1, Address: name, Rack: name}, Leaders: 1, Replicas: 1, Groups: 2, GroupsInTrouble: 1}},
		Topics: []insight.Topic{{
			Topic:    cluster.Topic{Name: name, Partitions: []cluster.Partition{{Leader: cluster.Some[int32](1), Replicas: []int32{1}, InSync: []int32{1}}}},
			Groups:   []string{name},
			Batching: insight.Batching{RecordsPerBatch: cluster.Measure(1.0, "headers"), Sampled: 40, SampledAt: now, Problems: problems},
		}},
		Groups:    []insight.Group{g, healthyGroup("steady", 7)},
		Producers: []cluster.Client{client}, Unmatched: []cluster.Client{client},
		Findings: []insight.Finding{finding},
	}
	slices.SortFunc(c.Groups, func(a, b insight.Group) int { return cmp.Compare(a.Name, b.Name) })

	points := []history.Point{{At: now.Add(-time.Minute), Span: time.Minute, Min: 1, Mean: 2, Max: 281}}
	volume := insight.Volume{Bytes: 150 << 30, CrossZone: 100 << 30, CrossZoneLow: 100 << 30, CrossZoneHigh: 100 << 30}
	return c, &fakePast{
		findings: []insight.Finding{ended},
		members:  []history.Membership{{Group: name, Name: name + "-old", Host: name, Labels: labels, Since: now.Add(-time.Hour), Ended: now.Add(-20 * time.Minute)}},
		series:   []history.Series{{Metric: history.GroupLag, Points: points}, {Metric: history.MemberPollGap, Key: name, Points: points}},
		events: []insight.Event{{
			ID: "e1", Kind: insight.RebalanceEvent, At: now.Add(-11 * time.Minute), End: now.Add(-11 * time.Minute), Group: name, Summary: name + " left.",
			Rebalance: &insight.Rebalance{Rounds: 1, Joined: []string{name}, Left: []insight.Departure{departure}, HeldUpBy: name},
		}},
		traffic: history.Traffic{
			Range: history.Range{From: now.Add(-24 * time.Hour), To: now}, Observed: 10 * time.Hour,
			Routes:  []insight.Traffic{{Route: insight.Route{Group: name, Topic: name, FromZone: name, ToZone: "b", Evidence: cluster.Inferred}, Volume: volume}},
			Buckets: []history.TrafficBucket{{Start: now.Add(-time.Hour), Length: time.Hour, Observed: time.Hour, Volume: volume}},
		},
	}
}

// healthyCluster has n healthy groups, whose lag rises with their names.
func healthyCluster(n int) *insight.Cluster {
	c, _ := shopCluster("orders")
	c.Findings, c.Groups = nil, nil
	for i := range n {
		c.Groups = append(c.Groups, healthyGroup(fmt.Sprintf("group-%05d", i), int64(i)))
	}
	return c
}

type fakePresent []*insight.Cluster

func (p fakePresent) Clusters() []*insight.Cluster { return p }
func (p fakePresent) Ready() bool                  { return !p[0].At.IsZero() }

// fakePast answers every query with all that it holds, and records the query.
type fakePast struct {
	series   []history.Series
	events   []insight.Event
	findings []insight.Finding
	members  []history.Membership
	traffic  history.Traffic
	err      error

	mu          sync.Mutex
	seriesQuery history.SeriesQuery
	eventQuery  history.EventQuery
}

func (p *fakePast) Series(_ context.Context, q history.SeriesQuery) ([]history.Series, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seriesQuery = q
	if q.Subject == "gone" {
		return nil, p.err
	}
	return p.series, p.err
}

func (p *fakePast) Events(_ context.Context, q history.EventQuery) ([]insight.Event, int, error) {
	p.eventQuery = q
	rest := p.events[min(q.Offset, len(p.events)):]
	return rest[:min(q.Limit, len(rest))], len(p.events), p.err
}

func (p *fakePast) PastMemberships(context.Context, history.MembershipQuery) ([]history.Membership, int, error) {
	return p.members, len(p.members), p.err
}

func (p *fakePast) Findings(context.Context, history.FindingQuery) ([]insight.Finding, int, error) {
	return p.findings, len(p.findings), p.err
}

func (p *fakePast) Finding(_ context.Context, _, id string) (insight.Finding, error) {
	for _, f := range p.findings {
		if f.ID == id {
			return f, p.err
		}
	}
	return insight.Finding{}, cmp.Or(p.err, history.ErrNotFound)
}

func (p *fakePast) FindingSeries(_ context.Context, _ string, q history.SeriesQuery) ([]history.Series, error) {
	unwanted := func(s history.Series) bool { return len(q.Metrics) > 0 && !slices.Contains(q.Metrics, s.Metric) }
	return slices.DeleteFunc(slices.Clone(p.series), unwanted), p.err
}

func (p *fakePast) Traffic(context.Context, string, history.Range) (history.Traffic, error) {
	return p.traffic, p.err
}

func (p *fakePast) Teams(context.Context, string) (names []string, err error) {
	for i := range p.traffic.Routes {
		names = append(names, p.traffic.Routes[i].Team)
	}
	return names, p.err
}

func (p *fakePast) Volumes(_ context.Context, _ string, ranges []history.Range, keep func(insight.Route) bool) ([]insight.Volume, error) {
	var sum insight.Volume
	for _, t := range p.traffic.Routes {
		if keep(t.Route) {
			sum.Add(t.Volume)
		}
	}
	return slices.Repeat([]insight.Volume{sum}, len(ranges)), p.err
}

func options(c *insight.Cluster, p *fakePast) web.Options {
	return web.Options{
		Present: fakePresent{c}, Past: p, Price: pricing.Default,
		Now: func() time.Time { return now }, Logger: slog.New(slog.DiscardHandler),
	}
}

func newHandler(c *insight.Cluster, p *fakePast) http.Handler { return web.New(options(c, p)) }

const root = "/clusters/shop"

// pages lists every page of shopCluster(name) that has an address of its own.
func pages(name string) []string {
	paths := []string{link.Group("shop", name), link.Topic("shop", name), link.Batching("shop", name), link.Producer("shop", name, name)}
	for _, path := range []string{
		"", "/triage", "/timeline", "/groups", "/heartbeats", "/polls", "/coordinators",
		"/cost", "/batching", "/producers", "/topics", "/brokers", "/sources", "/findings/open1", "/search",
	} {
		paths = append(paths, root+path)
	}
	return paths
}
