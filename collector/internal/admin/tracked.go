package admin

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/wire"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// trackedGroup is one broker's copy of a group. It lasts while the broker has the group
// in every cycle.
type trackedGroup struct {
	cluster.Group
	presentIn int  // the latest cycle
	listedAt  int  // its index in the broker's latest list
	unlisted  bool // the broker did not list it, but is asked for it
	chosen    bool // it is the copy in the latest snapshot
	rival     bool // the copy before it in Reader.copies may have the same name
	// The slices in the latest snapshot that had them.
	publishedMembers []cluster.Member
	publishedCommits []cluster.Commit
	activity

	ignoredCommits   int // left out of Commits in this cycle
	readsOnlyIgnored bool
}

// listGroups brings b.tracked up to date, and sets b.groups to those that must be described.
// It returns how many of the tracked groups were listed.
func (b *broker) listGroups(ctx context.Context, s schedule) (present int) {
	if err := b.request(ctx, &kmsg.ListGroupsRequest{Version: wire.ListGroupsVersion}, &b.groupList); err != nil {
		b.listProblems.add(listGroups.problem(b, err))
		return 0
	}
	if code := sarama.KError(b.groupList.Code); code != sarama.ErrNoError { // a loading coordinator may still list some
		b.listProblems.add(listGroups.problem(b, code))
	}
	before, next := b.listed, 0
	b.listed = b.listedBefore[:0]
	for listed := range b.groupList.Groups() {
		// The order seldom changes, and following it is quicker than the map.
		var g *trackedGroup
		if next < len(before) && before[next].Name == string(listed.Name) && before[next].presentIn == s.cycle-1 {
			g = before[next]
		} else {
			g = b.tracked[string(listed.Name)]
		}
		if g != nil {
			next = g.listedAt + 1
		}
		switch {
		case string(listed.State) == stateDead, g != nil && g.presentIn == s.cycle:
			continue
		case g == nil && b.catalog.ignore.group(string(listed.Name)):
			b.ignoredGroups++
			continue
		case g == nil:
			g = b.track(string(listed.Name), s)
		}
		g.listedAt, b.listed = len(b.listed), append(b.listed, g)
		g.presentIn, g.unlisted, g.due = s.cycle, false, s.isDue(g)
		sameType := len(listed.Type) == 0 || bytes.EqualFold(listed.Type, []byte(g.Type))
		g.carried = !g.due && sameType && string(listed.State) == string(cluster.StateEmpty)
		if !g.carried {
			groupType := cmp.Or(cluster.GroupType(strings.ToLower(string(listed.Type))), cluster.ClassicGroup)
			b.ask(g, groupType, string(listed.ProtocolType), cluster.GroupState(listed.State))
		}
	}
	clear(before)
	b.listedBefore = before
	return len(b.listed)
}

func (b *broker) track(name string, s schedule) *trackedGroup {
	g := &trackedGroup{Group: cluster.Group{Name: name}, activity: newActivity(name, s)}
	b.tracked[name], b.unmerged = g, append(b.unmerged, g)
	return g
}

// ask has g read anew in this cycle.
func (b *broker) ask(g *trackedGroup, groupType cluster.GroupType, protocolType string, state cluster.GroupState) {
	g.Group = cluster.Group{Name: g.Name, Type: groupType, ProtocolType: protocolType, State: state, Coordinator: b.id}
	g.ignoredCommits, b.groups = 0, append(b.groups, g)
}

// mergeGroups returns all brokers' groups, sorted by name, and sets r.chosen to their copies.
// A former coordinator may go on listing a group as it last knew it. Of two copies, the more
// complete one is kept, then the one with members, and then the one whose commits are further on.
func (r *Reader) mergeGroups() []cluster.Group {
	r.addCopies()
	groups, kept := make([]cluster.Group, 0, len(r.copies)), r.copies[:0]
	r.chosen = r.chosen[:0]
	for _, g := range r.copies {
		if g.presentIn != r.cycle {
			if g.chosen {
				r.remember(&g.Group)
			}
			continue
		}
		kept = append(kept, g)
		switch last := len(groups) - 1; {
		case last < 0 || !g.rival || groups[last].Name != g.Name:
			g.chosen = true
			r.chosen, groups = append(r.chosen, g), append(groups, g.Group)
		case slices.Compare(freshness(&g.Group), freshness(&groups[last])) > 0:
			g.chosen, r.chosen[last].chosen = true, false
			r.chosen[last], groups[last] = g, g.Group
		default:
			g.chosen = false
		}
	}
	clear(r.copies[len(kept):])
	r.copies = kept
	return groups
}

// addCopies adds the brokers' new groups to r.copies. Only those need sorting.
func (r *Reader) addCopies() {
	var added []*trackedGroup
	for _, b := range r.brokers {
		added, b.unmerged = append(added, b.unmerged...), nil
	}
	if len(added) == 0 {
		return
	}
	byName := func(a, b *trackedGroup) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortStableFunc(added, byName)
	merged, rest := make([]*trackedGroup, 0, len(r.copies)+len(added)), r.copies
	for _, g := range added {
		at, _ := slices.BinarySearchFunc(rest, g, byName)
		merged, rest = append(merged, rest[:at]...), rest[at:]
		g.rival = len(merged) > 0 && merged[len(merged)-1].Name == g.Name
		if len(rest) > 0 && rest[0].Name == g.Name {
			rest[0].rival = true
		}
		merged = append(merged, g)
	}
	r.copies = append(merged, rest...)
}

// freshness orders the copies of one group: the best compares greatest.
func freshness(g *cluster.Group) []int64 {
	var knownParts, offsets int64
	if g.MembersKnown {
		knownParts++
	}
	if g.CommitsKnown {
		knownParts++
	}
	for _, commit := range g.Commits {
		offsets += commit.Offset
	}
	return []int64{knownParts, int64(min(len(g.Members), 1)), offsets}
}

// Finish completes the groups of the snapshot that Read returned. Call it once the offsets
// topic and the probes have added their parts, before the next Read.
func (r *Reader) Finish(snap *cluster.Snapshot) {
	s, abandoned, late := r.schedule(), 0, 0
	for i, g := range r.chosen {
		shown := &snap.Groups[i]
		r.catalog.dropIgnoredEvents(shown.Log)
		g.observe(shown, snap, s)
		if g.carried {
			abandoned++
		}
		if !shown.CommitsAsOf.IsZero() {
			late++
		}
		if g.carried && cluster.Same(shown.Commits, g.publishedCommits) {
			continue
		}
		if shown.MembersKnown {
			shown.Members = shareMembers(shown.Members, g.publishedMembers)
			g.publishedMembers, g.Members = shown.Members, shown.Members
		}
		if shown.CommitsKnown {
			g.publishedCommits, g.Commits = shown.Commits, shown.Commits
		}
	}
	reportAbandoned(snap, abandoned, late)
	r.reportIgnored(snap)
}
