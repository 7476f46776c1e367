package analysis_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func logOf(name string, start, end int64) cluster.Topic {
	return cluster.Topic{Name: name, Config: cluster.Some(cluster.TopicConfig{}), Partitions: []cluster.Partition{{
		Leader: cluster.Some[int32](0), Start: cluster.Some(start), End: cluster.Some(end), LastStable: cluster.Some(end),
	}}}
}

// groupAt has one member if it has an assignor, and is stopped otherwise.
func groupAt(name, assignor string, commits map[string]int64) cluster.Group {
	g := cluster.Group{Name: name, Type: cluster.ClassicGroup, ProtocolType: "consumer", Assignor: assignor, MembersKnown: true, CommitsKnown: true}
	m := cluster.Member{ID: "a"}
	for _, topic := range slices.Sorted(maps.Keys(commits)) {
		tp := cluster.TopicPartition{Topic: topic}
		g.Commits, m.Assigned = append(g.Commits, cluster.Commit{TopicPartition: tp, Offset: commits[topic]}), append(m.Assigned, tp)
	}
	if assignor != "" {
		g.State, g.Members = cluster.StateStable, []cluster.Member{m}
	}
	return g
}

func TestInternalTopicsAreToldFromInputs(t *testing.T) {
	const generated = "shop-KTABLE-FK-JOIN-SUBSCRIPTION-RESPONSE-0000000014-topic"
	want := map[string]string{
		"orders":                  "",
		generated:                 "shop foreign-key-join",
		"shop-counts-changelog":   "shop changelog",
		"shop-counts-repartition": "shop repartition",
		"shop-join-subscription-registration-topic": "shop foreign-key-join",
		"shop-price-changelog":                      "", // an input, as the group commits on it
		"shop-v2-counts-changelog":                  "shop-v2 changelog",
		"shop-v2-counts-repartition":                "shop-v2 repartition",
		"shop-v3-counts-changelog":                  "", // shop-v3 may be a stopped application
		"shopping-counts-changelog":                 "",
		"users-profile-changelog":                   "",
	}
	snap := &cluster.Snapshot{At: time.Unix(1e9, 0), GroupsComplete: true, Groups: []cluster.Group{
		groupAt("shop", "stream", map[string]int64{
			"orders": 99, "shop-price-changelog": 98, "shop-counts-repartition": 90, generated: 80, "shop-join-subscription-registration-topic": 100,
		}),
		groupAt("shop-v2", "", map[string]int64{"shop-counts-repartition": 50, "shop-v2-counts-repartition": 100}),
		groupAt("shop-v3", "", map[string]int64{"orders": 100}),
		groupAt("users", "range", map[string]int64{"orders": 100}),
	}}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		snap.Topics = append(snap.Topics, logOf(name, 0, 100))
	}
	c := analysis.New().Step(snap, analysis.Settings{Interval: 10 * time.Second})

	got := map[string]string{}
	for _, topic := range c.Topics {
		got[topic.Name] = ""
		if owner, known := topic.Owner.Get(); known {
			got[topic.Name] = fmt.Sprint(owner.Application, " ", owner.Role)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for group, lags := range map[string][2]int64{"shop": {3, 30}, "shop-v2": {50, 0}} {
		if app := c.Group(group).Streams; [2]int64{app.InputLag.Value, app.InternalLag.Value} != lags || !app.InternalLag.Known() {
			t.Errorf("%s: %+v, want lags %v", group, app, lags)
		}
	}
	if kind := c.Group("users").ReaderKind(); kind != insight.ConsumerGroup {
		t.Errorf("users is a %s", kind)
	}
}

// In every collection, the application commits and purges between the reading of its
// commits and that of the start offsets.
func TestPurgedRepartitionRecordsAreNoLoss(t *testing.T) {
	for _, test := range []struct {
		topic     string
		retention time.Duration
		loses     bool
	}{
		{"shop-counts-repartition", 0, false},
		{"shop-join-subscription-response-topic", 0, false},
		{"shop-counts-repartition", time.Minute, true},
		{"orders", 0, true},
	} {
		state, lost := analysis.New(), false
		for i := range int64(20) {
			topic := logOf(test.topic, 100*i+50, 100*i+60)
			topic.Config.Value.Retention = test.retention
			g := state.Step(&cluster.Snapshot{
				At: time.Unix(1e9+30*i, 0), GroupsComplete: true, Topics: []cluster.Topic{topic},
				Groups: []cluster.Group{groupAt("shop", "stream", map[string]int64{test.topic: 100 * i})},
			}, analysis.Settings{Interval: 30 * time.Second}).Group("shop")
			lost = lost || g.Verdict == insight.LosingData || g.Expired.Value > 0
		}
		if lost != test.loses {
			t.Errorf("%+v: lost is %t", test, lost)
		}
	}
}
