package analysis_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func maybe[T any](r *rand.Rand, v T) cluster.Maybe[T] {
	if r.IntN(8) == 0 {
		return cluster.Maybe[T]{}
	}
	return cluster.Some(v)
}

func randomSnapshot(r *rand.Rand, now time.Time, step int64) *cluster.Snapshot {
	snap := &cluster.Snapshot{At: now, GroupsComplete: r.IntN(5) > 0}
	secs := func(n int) time.Duration { return time.Duration(r.IntN(n)) * time.Second }
	for id := int32(1); id <= 3; id++ {
		if r.IntN(8) > 0 {
			snap.Brokers = append(snap.Brokers, cluster.Broker{ID: id, Rack: pick(r, "", "a", "b"), Failure: pick(r, "", "", "", "x")})
		}
	}
	var all []cluster.TopicPartition
	for _, name := range []string{"a", "b"} {
		for p := range int32(4) {
			all = append(all, cluster.TopicPartition{Topic: name, Partition: p})
		}
		if r.IntN(20) == 0 {
			continue
		}
		t := cluster.Topic{Name: name, ID: pick(r, "1", "1", "1", "1", "1", "1", "1", "1", "", "2"), Config: maybe(r, cluster.TopicConfig{Compacted: r.IntN(4) == 0, Retention: secs(4000), RetentionBytes: r.Int64N(3) * 1000})}
		for p := range pick[int32](r, 3, 3, 3, 3, 3, 3, 1, 4) {
			end := max(step*100+pick[int64](r, 0, 0, 0, 0, 50, -300), 0)
			t.Partitions = append(t.Partitions, cluster.Partition{ID: p, Leader: maybe(r, 1+r.Int32N(3)), Replicas: []int32{1, 2, 3}[:r.IntN(4)], InSync: []int32{1},
				Start: maybe(r, pick(r, 0, 0, 0, 0, 0, 0, end/2, end+5)), End: maybe(r, end), LastStable: maybe(r, pick(r, end, 100)), Size: maybe(r, cluster.LogSize{Bytes: r.Int64N(9999), Offsets: r.Int64N(3)})})
		}
		snap.Topics = append(snap.Topics, t)
	}
	for _, name := range []string{"g", "h", "i"} {
		if r.IntN(10) == 0 {
			continue
		}
		g := cluster.Group{Name: name, Type: pick(r, cluster.ClassicGroup, cluster.ClassicGroup, cluster.ConsumerGroup, cluster.ShareGroup), ProtocolType: pick(r, "consumer", "consumer", ""),
			State: pick(r, cluster.StateStable, cluster.StateStable, cluster.StatePreparing, cluster.StateEmpty, cluster.StateReconciling), Coordinator: 1 + r.Int32N(4), Epoch: maybe(r, r.Int32N(5)), MembersKnown: r.IntN(10) > 0, CommitsKnown: r.IntN(10) > 0}
		if r.IntN(3) > 0 {
			g.Log = &cluster.GroupLog{Since: now.Add(-secs(900)), ReadTo: now.Add(-secs(20))}
			if r.IntN(4) == 0 {
				g.Log.Generations = []cluster.Generation{{Epoch: 1, At: now.Add(secs(20) - 15*time.Second)}}
			}
		}
		for i := range r.IntN(4) {
			m := cluster.Member{ID: fmt.Sprint("m", i, pick(r, "", "", "", "x")), InstanceID: pick(r, "", "", "", fmt.Sprint("s", i), "dup"), ClientID: pick(r, "rdkafka", "consumer-1", "sarama", ""), Host: "h",
				Topics: []string{"a", "b", "gone"}[:r.IntN(4)], Epoch: maybe(r, pick[int32](r, 1, 1, -2)), SessionTimeout: maybe(r, secs(50)), RebalanceTimeout: maybe(r, secs(300))}
			for _, tp := range all {
				if r.IntN(3) == 0 {
					m.Assigned = append(m.Assigned, tp)
				}
			}
			if g.MembersKnown {
				g.Members = append(g.Members, m)
			}
			if r.IntN(2) == 0 {
				snap.Clients = append(snap.Clients, cluster.Client{Source: m.ID, ID: m.ClientID, MemberID: m.ID, Group: name, Role: cluster.Consumer, At: now.Add(-secs(30)), LastPoll: maybe(r, secs(400)), LastHeartbeat: maybe(r, secs(30)), PollGapMax: maybe(r, secs(400)), PollGapAvg: maybe(r, secs(3))})
			}
		}
		for _, tp := range all {
			if offset := pick(r, 100, 100, step*90, step*100, step*200); g.CommitsKnown && r.IntN(6) > 0 {
				g.Commits = append(g.Commits, cluster.Commit{TopicPartition: tp, Offset: offset, Unread: maybe(r, cluster.Unread{Markers: r.Int64N(2), Written: now.Add(time.Minute - secs(900))})})
				if g.Log != nil {
					g.Log.Commits = append(g.Log.Commits, cluster.CommitEvent{TopicPartition: tp, Offset: offset, At: now.Add(-time.Second)})
				}
			}
		}
		snap.Groups = append(snap.Groups, g)
	}
	return snap
}

// During a fault Kafka can answer nearly anything, and the clock can step.
func TestOddSnapshotsBreakNoInvariant(t *testing.T) {
	reported := map[string]bool{}
	for seed := range uint64(20) {
		r, state, now := rand.New(rand.NewPCG(seed, 1)), analysis.New(), time.Unix(1_800_000_000, 0)
		var last *insight.Cluster
		var was []byte
		for step := range int64(80) {
			check := func(ok bool, what string, detail any) {
				if !ok && !reported[what] {
					reported[what] = true
					t.Errorf("seed %d step %d: %s: %+v", seed, step, what, detail)
				}
			}
			now = now.Add(time.Duration(pick(r, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 0, -60, 600)) * time.Second)
			out := state.Step(randomSnapshot(r, now, step), analysis.Settings{Cluster: "c", Interval: 10 * time.Second})
			if last != nil {
				is, _ := json.Marshal(last)
				check(slices.Equal(is, was), "a published insight changed", nil)
			}
			var err error
			was, err = json.Marshal(out)
			check(err == nil, "NaN or Inf", err)
			last = out
			for _, g := range out.Groups {
				check(g.Records.Value >= 0 && g.Expired.Value >= 0, "negative lag", g.Records)
				check(g.Behind.Value >= 0 && g.CatchUp.Value >= 0, "negative time", g.Behind)
				check(g.ProduceRate.Value >= 0 && g.ConsumeRate.Value >= 0, "negative rate", g.ProduceRate)
				check(g.Verdict != insight.Healthy || g.Records.Known(), "healthy with unknown lag", g.Summary)
				check(!g.Severity.NeedsAttention() || g.FindingID != "", "trouble without a finding", g.Summary)
				check(len(g.Symptoms) > 0 == (g.Severity > insight.None), "a severity without a symptom, or the reverse", g.Symptoms)
				verdicts := map[insight.Verdict]bool{}
				for i, s := range g.Symptoms {
					primary := insight.Symptom{Verdict: g.Verdict, Severity: g.Severity, Since: g.Since, Summary: g.Summary}
					check(i > 0 || s == primary, "the first symptom is not the diagnosis", s)
					check(!s.Severity.NeedsAttention() || g.Severity.NeedsAttention(), "a symptom needs attention, but its group does not", s)
					check(!s.Severity.NeedsAttention() || s.Verdict.Traits().OpensFinding, "a verdict that opens no finding needs attention", s)
					check(s.Summary != "" && !s.Since.IsZero() && !verdicts[s.Verdict], "a symptom is incomplete or repeated", s)
					verdicts[s.Verdict] = true
				}
			}
			for _, f := range out.Ended {
				check(!f.End.Before(f.Since), "a finding ends before it begins", f.Summary)
			}
			if r.IntN(40) == 0 {
				ledger, _ := state.Ledger()
				memory, _ := state.Memory()
				state, err = analysis.Restore(nil, ledger, memory, out.Findings)
				check(err == nil, "restore", err)
			}
		}
	}
}
