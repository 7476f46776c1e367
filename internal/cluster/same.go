package cluster

import "slices"

// Same reports whether a and b are one slice, without reading their elements. Snapshots
// never change, so it proves that two of them agree on a topic's Partitions, or a group's
// Members or Commits. A collector shares those whenever they are equal. Other sources
// of snapshots need not, so false proves nothing.
func Same[T any](a, b []T) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}

// EqualPartitions reports whether a and b agree in every field.
func EqualPartitions(a, b []Partition) bool { return equalEach(a, b, (*Partition).equal) }

// EqualMembers reports whether a and b agree in every field.
func EqualMembers(a, b []Member) bool { return equalEach(a, b, (*Member).equal) }

func (p *Partition) equal(q *Partition) bool {
	return p.End == q.End && p.Start == q.Start && p.LastStable == q.LastStable && p.LocalStart == q.LocalStart && p.Size == q.Size &&
		p.ID == q.ID && p.Leader == q.Leader && equal(p.Replicas, q.Replicas) && equal(p.InSync, q.InSync)
}

func (m *Member) equal(n *Member) bool {
	return m.ID == n.ID && m.InstanceID == n.InstanceID && m.ClientID == n.ClientID && m.Host == n.Host && m.Rack == n.Rack &&
		equal(m.Topics, n.Topics) && equal(m.Assigned, n.Assigned) && equal(m.Target, n.Target) &&
		m.AssignmentUnreadable == n.AssignmentUnreadable && m.SubscriptionVersion == n.SubscriptionVersion && m.Epoch == n.Epoch &&
		m.SessionTimeout == n.SessionTimeout && m.RebalanceTimeout == n.RebalanceTimeout && m.DefaultSession == n.DefaultSession
}

func equal[T comparable](a, b []T) bool { return Same(a, b) || slices.Equal(a, b) }

// equalEach is slices.EqualFunc without the copying of large elements.
func equalEach[T any](a, b []T, equal func(*T, *T) bool) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !equal(&a[i], &b[i]) {
			return false
		}
	}
	return true
}
