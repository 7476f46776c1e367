package store

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func TestAStayKeepsTheLabelsOfItsTime(t *testing.T) {
	f := newFixture(t, Retention{})
	at := midnight
	save := func(m insight.Member) {
		at = at.Add(time.Minute)
		g := insight.Group{Name: "billing", MemberCount: cluster.Some(1), Members: []insight.Member{m}}
		f.save(&insight.Cluster{Name: "main", At: at, Groups: []insight.Group{g}})
	}
	save(insight.Member{ID: "first"})
	save(insight.Member{ID: "first", Labels: cluster.Labels{Pod: "pod-1", Namespace: "shop"}, SharedAddress: true})
	f.restart()
	save(insight.Member{ID: "first", Labels: cluster.Labels{Zone: "az-1"}})
	save(insight.Member{ID: "second", Labels: cluster.Labels{Pod: "pod-2"}})

	const stays = `SELECT count(*) FROM memberships WHERE (member_id, pod, namespace, zone, shared_address) = `
	equal(t, "the first", f.number(stays+`('first', 'pod-1', 'shop', 'az-1', 1)`), 1)
	equal(t, "the second", f.number(stays+`('second', 'pod-2', '', '', 0)`), 1)
}
