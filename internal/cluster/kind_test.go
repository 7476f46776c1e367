package cluster_test

import (
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestGroupKinds(t *testing.T) {
	for _, c := range []struct {
		group          cluster.Group
		want           cluster.GroupKind
		offsets, eager bool
	}{
		{cluster.Group{Type: cluster.ClassicGroup, ProtocolType: "consumer", Assignor: "range"}, cluster.KindClassic, true, true},
		{cluster.Group{Type: cluster.ClassicGroup}, cluster.KindClassic, true, true},
		{cluster.Group{Type: cluster.ClassicGroup, ProtocolType: "consumer", Assignor: "stream"}, cluster.KindStreams, true, false},
		{cluster.Group{Type: cluster.ConsumerGroup, ProtocolType: "consumer"}, cluster.KindConsumer, true, false},
		{cluster.Group{Type: cluster.ClassicGroup, ProtocolType: "connect"}, cluster.KindConnect, false, false},
		{cluster.Group{Type: cluster.ClassicGroup, ProtocolType: "sr"}, cluster.KindOther, false, false},
		{cluster.Group{Type: cluster.ShareGroup, ProtocolType: "share"}, cluster.KindShare, true, false},
		{cluster.Group{Type: cluster.StreamsGroup, ProtocolType: "streams"}, cluster.KindStreamsProtocol, true, false},
		{cluster.Group{Type: "future"}, cluster.KindOther, false, false},
	} {
		if got := c.group.Kind(); got != c.want || got.Has(cluster.Offsets) != c.offsets || got.Has(cluster.EagerRebalances) != c.eager {
			t.Errorf("%s %q: kind %d with capabilities %04b, want kind %d", c.group.Type, c.group.ProtocolType, got, got.Capabilities(), c.want)
		}
	}
}
