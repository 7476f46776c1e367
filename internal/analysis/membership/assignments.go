package membership

import (
	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// syncAssignments records in table the owners that the group shows. It returns the
// members that left, by the partitions that they held.
func (t *Tracker) syncAssignments(o *observation, table *commits.Table, left []*member) map[cluster.TopicPartition]*member {
	if o.sameMembers && !o.moved && table.Owned() {
		return nil
	}
	table.Unpack()
	former := release(table, left)
	table.Add(func(yield func(cluster.TopicPartition) bool) {
		for i := range o.Members {
			for _, tp := range o.Members[i].Assigned {
				if !yield(tp) {
					return
				}
			}
		}
	})
	shared, anyGained := t.sharedOwners(o), false
	for i := range o.Members {
		m := t.Members[key(&o.Members[i])]
		owner := &commits.Owner{Key: m.Key, Placement: m.Placement}
		for _, tp := range o.Members[i].Assigned {
			row := table.Find(tp)
			if len(shared) > 0 && shared[tp] != nil {
				row.Owner = shared[tp]
				continue
			}
			m.gainedPartition = m.gainedPartition || row.Owner == nil || row.Owner.Key != m.Key
			row.Owner = owner
		}
		anyGained = anyGained || m.gainedPartition
	}
	table.SetOwned(!anyGained)
	return former
}

// sharedOwners returns an owner for each partition that several members read at once. It
// names no member, as nothing shows which of them made progress, and has a zone only if
// they are all in the same one.
func (t *Tracker) sharedOwners(o *observation) map[cluster.TopicPartition]*commits.Owner {
	if !o.Kind().Has(cluster.SharedPartitions) {
		return nil
	}
	zones, shared := map[cluster.TopicPartition]string{}, map[cluster.TopicPartition]*commits.Owner{}
	for i := range o.Members {
		for _, tp := range o.Members[i].Assigned {
			zone := t.Members[key(&o.Members[i])].Placement.Zone
			if earlier, assigned := zones[tp]; assigned {
				if earlier != zone {
					zone = ""
				}
				shared[tp] = &commits.Owner{Placement: commits.Placement{Zone: zone}}
			}
			zones[tp] = zone
		}
	}
	return shared
}

// release takes their partitions from the members that left. Each partition keeps its
// owner's placement, since that member's last commit may not have been counted yet.
func release(table *commits.Table, left []*member) map[cluster.TopicPartition]*member {
	if len(left) == 0 {
		return nil
	}
	byKey := make(map[string]*member, len(left))
	for _, m := range left {
		byKey[m.Key] = m
	}
	former := map[cluster.TopicPartition]*member{}
	for i := range table.Rows {
		if row := &table.Rows[i]; row.Owner != nil && byKey[row.Owner.Key] != nil {
			former[row.Partition] = byKey[row.Owner.Key]
			row.Owner = &commits.Owner{Placement: row.Owner.Placement}
		}
	}
	return former
}

// countOwnersLeft counts a departure against each partition that its member left unfinished.
func countOwnersLeft(table *commits.Table, formerOwners map[cluster.TopicPartition]*member) {
	for tp := range formerOwners {
		if progress := &table.Find(tp).Progress; progress.HasLag {
			progress.OwnersLeft = min(progress.OwnersLeft+1, thresholds.PoisonDepartures)
		}
	}
}
