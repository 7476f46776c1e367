package wire

import (
	"iter"
	"time"
)

// ListGroupsVersion is the newest version that [GroupList] decodes.
const ListGroupsVersion = 5

// GroupList is a ListGroups response.
type GroupList struct {
	buffer
	Code int16

	count  int
	groups reader
}

// ListedGroup is one group in the list. State is empty before version 4, and Type before 5.
type ListedGroup struct{ Name, ProtocolType, State, Type []byte }

// Decode reads a response's body, and returns the delay that a quota has set.
func (l *GroupList) Decode(body []byte, version int16) (time.Duration, error) {
	r := newReader(body, version, 3)
	throttle := r.throttle(1)
	l.Code, l.count = r.Int16(), r.count()
	l.groups = r
	var g ListedGroup
	for n := l.count; n > 0 && r.Ok(); n-- {
		r.listedGroup(&g)
	}
	return throttle, r.Complete()
}

// Groups yields the groups, in any order. Each is overwritten by the next.
func (l *GroupList) Groups() iter.Seq[*ListedGroup] {
	return func(yield func(*ListedGroup) bool) {
		r := l.groups
		var g ListedGroup
		for range l.count {
			r.listedGroup(&g)
			if !yield(&g) {
				return
			}
		}
	}
}

func (r *reader) listedGroup(g *ListedGroup) {
	g.Name, g.ProtocolType = r.text(), r.text()
	if r.version >= 4 {
		g.State = r.text()
	}
	if r.version >= 5 {
		g.Type = r.text()
	}
	r.skipTags()
}
