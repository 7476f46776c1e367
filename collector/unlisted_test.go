package collector_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// hideStoppedGroups lists no group and describes each as dead, as Azure Event Hubs does
// for groups without members.
func (f *fakeCluster) hideStoppedGroups() {
	f.setGroupListings(nil)
	f.intercept(kmsg.DescribeGroups, func(_ int32, request kmsg.Request) kmsg.Response {
		response := request.ResponseKind().(*kmsg.DescribeGroupsResponse)
		for _, name := range request.(*kmsg.DescribeGroupsRequest).Groups {
			response.Groups = append(response.Groups, kmsg.DescribeGroupsResponseGroup{Group: name, State: "Dead"})
		}
		return response
	})
}

func wantStopped(t *testing.T, snap *cluster.Snapshot, name string, coordinator int32) {
	t.Helper()
	want(t, "groups", snap.Groups, []cluster.Group{{
		Name: name, Type: cluster.ClassicGroup, State: cluster.StateEmpty, Coordinator: coordinator, MembersKnown: true, CommitsKnown: true,
		Commits: []cluster.Commit{{TopicPartition: tp("orders", 0), Offset: 5}},
	}})
	want(t, "complete", snap.GroupsComplete, true)
	wantSource(t, snap, cluster.SourceGroups, cluster.SourceOK)
	wantSource(t, snap, cluster.SourceOffsets, cluster.SourceOK)
}

func TestUnlistedGroupIsKeptUntilItHasNoOffsets(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 1, nil)
	f.commit("billing", "orders", 0, 5)
	c := f.adminOnly()
	collect(t, c)

	f.hideStoppedGroups()
	for range 5 {
		wantStopped(t, collect(t, c), "billing", f.CoordinatorFor("billing"))
	}

	_, err := kadm.NewClient(f.client).DeleteGroup(t.Context(), "billing")
	must(t, err)
	snap := collect(t, c)
	want(t, "groups once deleted", snap.Groups, nil)
	want(t, "complete once deleted", snap.GroupsComplete, true)
	take := f.recordRequests()
	collect(t, c)
	want(t, "later fetches", count(take(), kmsg.OffsetFetch), 0)
}

func TestRememberedGroupIsFoundAtItsNewCoordinator(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 1, nil)
	name := f.groupOn(1, "billing")
	f.commit(name, "orders", 0, 5)
	f.hideStoppedGroups()
	c := f.adminOnly()
	c.Remember([]cluster.Group{{Name: name, Type: cluster.ClassicGroup, Coordinator: 2}})

	want(t, "complete before it is found", collect(t, c).GroupsComplete, false)
	wantStopped(t, collect(t, c), name, 1)
}

func TestUnlistedGroupKeepsItsMembers(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 1, nil)
	f.join("billing", cluster.ConsumerGroup, kgo.ConsumeTopics("orders"))
	c := f.adminOnly()
	collect(t, c)

	f.setGroupListings(nil)
	want(t, "members", len(collect(t, c).Group("billing").Members), 1)
}

func TestGroupBetweenCoordinatorsIsNotTakenForDeleted(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.topic("orders", 1, nil)
	f.commit("billing", "orders", 0, 5)
	c := f.adminOnly()
	collect(t, c)

	// The old coordinator has let go of it, and the new one has yet to start loading.
	f.setGroupListings(nil)
	moving := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups, kmsg.OffsetFetch}, Group: "billing", Err: kerr.NotCoordinator, Count: -1})
	wantSource(t, collect(t, c), cluster.SourceGroups, cluster.SourcePartial, "moving")

	// It stops holding up the list, and is still found later.
	collectUntil(t, c, func(s *cluster.Snapshot) bool { return s.GroupsComplete })
	moving.Remove()
	wantStopped(t, collect(t, c), "billing", f.CoordinatorFor("billing"))
}
