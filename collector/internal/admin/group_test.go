package admin

import (
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestAFormerCoordinatorsCopyOfAGroupIsDropped(t *testing.T) {
	const former, present = 1, 2
	listing := func(coordinator int32, members int, offset int64) cluster.Group {
		return cluster.Group{
			Name: "g", Coordinator: coordinator, MembersKnown: true, CommitsKnown: true,
			Members: make([]cluster.Member, members), Commits: []cluster.Commit{{Offset: offset}},
		}
	}
	for name, copies := range map[string][2]cluster.Group{
		"listed as empty":          {listing(former, 0, 25), listing(present, 1, 400)},
		"listed as empty, rewound": {listing(former, 0, 400), listing(present, 1, 25)},
		"listed with old members":  {listing(former, 3, 25), listing(present, 1, 400)},
		"both empty":               {listing(former, 0, 25), listing(present, 0, 400)},
		"listed but not described": {{Name: "g", Coordinator: former}, listing(present, 0, 0)},
	} {
		for first := range 2 {
			r := Reader{brokers: []*broker{{unmerged: []*trackedGroup{{Group: copies[first]}}}, {unmerged: []*trackedGroup{{Group: copies[1-first]}}}}}
			if got := r.mergeGroups(); len(got) != 1 || got[0].Coordinator != present {
				t.Errorf("%s, with copy %d first: kept %+v", name, first, got)
			}
		}
	}
}
