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
	unlisted  bool // the broker did not list it, but is asked for it
	chosen    bool // it is the copy in the latest snapshot
	// The slices in the latest snapshot that had them.
	publishedMembers []cluster.Member
	publishedCommits []cluster.Commit
	activity
}

// listGroups brings b.tracked up to date, and sets b.groups to those that must be described.
func (b *broker) listGroups(ctx context.Context, s schedule) (present int) {
	if err := b.request(ctx, &kmsg.ListGroupsRequest{Version: wire.ListGroupsVersion}, &b.groupList); err != nil {
		b.listProblems.add(listGroups.problem(b, err))
		return 0
	}
	if code := sarama.KError(b.groupList.Code); code != sarama.ErrNoError { // a loading coordinator may still list some
		b.listProblems.add(listGroups.problem(b, code))
	}
	for listed := range b.groupList.Groups() {
		g := b.tracked[string(listed.Name)]
		switch {
		case string(listed.State) == stateDead, g != nil && g.presentIn == s.cycle:
			continue
		case g == nil && b.catalog.ignore.group(string(listed.Name)):
			b.ignoredGroups++
			continue
		case g == nil:
			g = b.track(string(listed.Name), s)
		}
		present++
		g.presentIn, g.unlisted, g.due = s.cycle, false, s.isDue(g)
		sameType := len(listed.Type) == 0 || bytes.EqualFold(listed.Type, []byte(g.Type))
		g.carried = !g.due && sameType && string(listed.State) == string(cluster.StateEmpty)
		if !g.carried {
			groupType := cmp.Or(cluster.GroupType(strings.ToLower(string(listed.Type))), cluster.ClassicGroup)
			b.ask(g, groupType, string(listed.ProtocolType), cluster.GroupState(listed.State))
		}
	}
	return present
}

func (b *broker) track(name string, s schedule) *trackedGroup {
	g := &trackedGroup{Group: cluster.Group{Name: name}, activity: newActivity(name, s)}
	b.tracked[name], b.unmerged = g, append(b.unmerged, g)
	return g
}

// ask has g read anew in this cycle.
func (b *broker) ask(g *trackedGroup, groupType cluster.GroupType, protocolType string, state cluster.GroupState) {
	g.Group = cluster.Group{Name: g.Name, Type: groupType, ProtocolType: protocolType, State: state, Coordinator: b.id}
	b.groups = append(b.groups, g)
}

// mergeGroups returns all brokers' groups, sorted by name, and sets r.chosen to their copies.
// A former coordinator may go on listing a group as it last knew it. Of two copies, the more
// complete one is kept, then the one with members, and then the one whose commits are further on.
func (r *Reader) mergeGroups() []cluster.Group {
	r.updateCopies()
	r.chosen = r.chosen[:0]
	groups := make([]cluster.Group, 0, len(r.copies))
	for rest := r.copies; len(rest) > 0; {
		best := rest[0]
		for rest = rest[1:]; len(rest) > 0 && rest[0].Name == best.Name; rest = rest[1:] {
			other := rest[0]
			if slices.Compare(freshness(&other.Group), freshness(&best.Group)) > 0 {
				best, other = other, best
			}
			other.chosen = false
		}
		best.chosen = true
		r.chosen, groups = append(r.chosen, best), append(groups, best.Group)
	}
	return groups
}

// updateCopies sorts r.copies again only if a broker has a new group.
func (r *Reader) updateCopies() {
	before := len(r.copies)
	for _, b := range r.brokers {
		r.copies, b.unmerged = append(r.copies, b.unmerged...), nil
	}
	if len(r.copies) > before {
		slices.SortStableFunc(r.copies, func(a, b *trackedGroup) int { return cmp.Compare(a.Name, b.Name) })
	}
	r.copies = slices.DeleteFunc(r.copies, func(g *trackedGroup) bool {
		if g.presentIn != r.cycle && g.chosen {
			r.remember(&g.Group)
		}
		return g.presentIn != r.cycle
	})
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
	s := r.schedule()
	for i, g := range r.chosen {
		shown := &snap.Groups[i]
		g.observe(shown, snap, s)
		if shown.MembersKnown {
			shown.Members = shareMembers(shown.Members, g.publishedMembers)
			g.publishedMembers, g.Members = shown.Members, shown.Members
		}
		if shown.CommitsKnown {
			g.publishedCommits, g.Commits = shown.Commits, shown.Commits
		}
	}
}
