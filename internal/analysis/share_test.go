package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// shareFixture makes billing a share group, whose members all read every partition.
type shareFixture struct {
	*costFixture
	givesLag     bool
	acknowledged int64 // in each partition
}

func newShareFixture(t *testing.T, hosts ...string) *shareFixture {
	f := &shareFixture{costFixture: newCostFixture(t), givesLag: true}
	g, model := f.group(), *f.member()
	g.Type, g.ProtocolType, g.Members = cluster.ShareGroup, "share", nil
	for _, host := range hosts {
		m := model
		m.ID, m.Host, m.Epoch, m.Target = host, host, cluster.Some[int32](1), m.Assigned
		g.Members = append(g.Members, m)
	}
	return f
}

// acknowledge returns a step that acknowledges up to n more records in each partition.
// As in Kafka, the start offset stays before the last records that were acknowledged.
func (f *shareFixture) acknowledge(n int64) func() {
	return func() {
		end := f.snap.Topics[0].Partitions[0].End.Value
		if next := min(f.acknowledged+n, end); next > f.acknowledged {
			f.acknowledged = next
			f.commitAt(next - 10)
		}
		for i := range f.group().Commits {
			f.group().Commits[i].Lag = cluster.Maybe[int64]{Value: end - f.acknowledged, Known: f.givesLag}
		}
	}
}

func (f *shareFixture) wait() { f.snap.At = f.snap.At.Add(costInterval) }

func (f *shareFixture) judged() *insight.Group { return f.latest.Group("billing") }

func (f *shareFixture) wantVerdict(verdict insight.Verdict, needsAttention bool, advice string) {
	f.t.Helper()
	g := f.judged()
	advised := advice == "" || slices.ContainsFunc(g.Advice, func(a insight.Advice) bool { return strings.Contains(a.Text, advice) })
	if g.Verdict != verdict || g.Severity.NeedsAttention() != needsAttention || !advised {
		f.t.Errorf("want %s with the advice %q, got %+v", verdict, advice, g.Diagnosis)
	}
}

func TestShareGroupsLagIsTheBrokers(t *testing.T) {
	f := newShareFixture(t, "10.1.0.7", "10.1.0.8")
	f.run(12, f.write, f.acknowledge(100))
	f.wantVerdict(insight.Healthy, false, "")
	if readers := f.latest.Topic("orders").Groups; !slices.Equal(readers, []string{"billing"}) {
		t.Errorf("the topic's readers are %v", readers)
	}

	// The topic goes quiet, and retention deletes the records past the start offset.
	f.eachPartition(func(p *cluster.Partition) { p.Start = p.End })
	f.run(30, f.wait, f.acknowledge(100))
	f.wantVerdict(insight.Idle, false, "")

	f.run(1, f.write, f.acknowledge(0))
	if g := f.judged(); g.Records.Value != 300 || g.Records.Evidence != cluster.Measured || g.Expired.Value != 0 || g.Behind.Value > costInterval {
		t.Errorf("after 300 new records, the lag is %+v", g.Lag)
	}
}

func TestShareGroupWithoutTheBrokersLagHasAnUpperBound(t *testing.T) {
	f := newShareFixture(t, "10.1.0.7")
	f.givesLag = false
	f.run(12, f.write, f.acknowledge(100))
	f.run(90, f.wait)
	if g := f.judged(); g.Records.Value != 30 || g.Records.Bound != cluster.AtMost || g.Severity.NeedsAttention() {
		t.Errorf("with every record acknowledged, the lag is %+v and the diagnosis %+v", g.Records, g.Diagnosis)
	}
	f.run(30, f.write)
	f.wantVerdict(insight.Stalled, true, "thread dump of billing-1@10.1.0.7")
}

func TestStalledShareGroupBlamesNoOneOfSeveralMembers(t *testing.T) {
	f := newShareFixture(t, "10.1.0.7", "10.1.0.8")
	f.run(12, f.write, f.acknowledge(100))
	f.run(15, f.write, f.acknowledge(0))
	f.wantVerdict(insight.Stalled, true, "thread dump of the members")
	if g := f.judged(); g.Member != "" || g.Partitions[0].Owner != "" {
		t.Errorf("%q is blamed, and %q owns a shared partition", g.Member, g.Partitions[0].Owner)
	}
}

func TestOutpacedShareGroupIsAdvisedMoreMembersThanPartitions(t *testing.T) {
	f := newShareFixture(t, "10.1.0.5", "10.1.0.6", "10.1.0.7", "10.1.0.8")
	f.run(12, f.write, f.acknowledge(100))
	f.run(60, f.write, f.acknowledge(50))
	f.wantVerdict(insight.FallingBehind, true, "Add at least 4 consumers")
	if spare := f.judged().SpareConsumers; spare.Known {
		t.Errorf("there is room for only %d more members", spare.Value)
	}
}

func TestShareGroupReadsFromLeadersWhateverItsRack(t *testing.T) {
	for _, rack := range []string{"", "az-1"} {
		f := newShareFixture(t, "10.1.0.7", "10.1.0.8")
		f.group().Members[0].Rack, f.group().Members[1].Rack = rack, rack
		f.run(11, f.write, f.acknowledge(100))
		f.wantCycles("cross-zone reading", f.sum(insight.Fetch).CrossZone, 10*2.0/3)
		f.wantCycles("reading with a cause to fix", f.sum(insight.Fetch, func(r insight.Route) bool { return r.Cause != "" }).Bytes, 0)
	}
}

func TestPartitionSharedAcrossZonesHasNoReadersZone(t *testing.T) {
	f := newShareFixture(t, "10.1.0.7", "10.2.0.7", "10.2.0.8")
	f.run(11, f.write, f.acknowledge(100))
	f.wantCycles("reading into an unknown zone", f.sum(insight.Fetch, func(r insight.Route) bool { return r.ToZone == "" }).Bytes, 10)
}

// Kafka moves the start offset a little when the locks of a silent member expire.
func TestExpiredLocksAreNoProgress(t *testing.T) {
	f := newShareFixture(t, "10.1.0.7")
	f.run(12, f.write, f.acknowledge(100))
	f.run(2, f.write, f.acknowledge(0))
	f.run(1, f.write, func() { f.commitAt(f.acknowledged - 9) }, f.acknowledge(0))
	f.run(1, f.write, f.acknowledge(0))
	if g := f.judged(); g.Verdict != insight.Stalled {
		t.Errorf("a hung member reads %+v", g.Diagnosis)
	}
}

func TestAShareMemberThatLeavesAfterSlowPollsTimedOut(t *testing.T) {
	f := newShareFixture(t, "10.1.0.7")
	f.group().Members[0].ClientID = "consumer-billing-1"
	f.run(12, f.write, f.acknowledge(100))
	f.run(int(380*time.Second/costInterval), f.write, f.acknowledge(0))
	f.group().Members, f.group().State = nil, cluster.StateEmpty
	f.run(1, f.write, f.acknowledge(0))
	if g := f.judged(); g.Verdict != insight.SlowPoll {
		t.Errorf("it reads %+v, after %+v", g.Diagnosis, g.Departures)
	}
}
