package headers

import (
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// minTurnCommits is the least that Sampler.turnCommits counts as.
const minTurnCommits = 256

// group is the sampler's state for one group. It lets a cycle pass over a group whose
// commits have not moved and have their answers.
type group struct {
	commits []cluster.Commit // as the latest snapshot that had any shows them
	topics  []*topic         // of the commits
	active  bool             // it has had members, or a commit has moved

	// The latest cycles in which it had commits, and in which they were checked.
	seenIn, checkedIn int
	awaits            awaits
}

// An absentGroup is kept for a few cycles, as its coordinator may only be unavailable.
type absentGroup struct {
	group
	since int
}

func (s *Sampler) alignGroups(snap *cluster.Snapshot) {
	maps.DeleteFunc(s.absent, func(_ string, g absentGroup) bool { return s.cycle-g.since > probeTTLCycles })
	s.groups.Align(snap.Groups,
		func(name string) group { return s.absent[name].group },
		func(name string, g group) { s.absent[name] = absentGroup{g, s.cycle} })
}

// awaits holds the reasons to check a group's commits again although they have not moved.
type awaits struct {
	probe  bool // in the next cycle
	turn   bool // an abandoned group needs a probe, and many may
	growth bool // a commit has no record after it yet
	topic  bool // a commit's topic is not sampled, or does not exist
}

// A probedCommit is a commit of this cycle's snapshot, with its probe.
type probedCommit struct {
	*groupCheck
	index int
	probe *probe
}

// groupCheck is one cycle's check of a group.
type groupCheck struct {
	*group
	shown  *cluster.Group
	cloned bool
}

// setUnread writes to a copy of the commits, which the previous snapshot may share.
func (c *groupCheck) setUnread(index int, unread cluster.Maybe[cluster.Unread]) {
	if c.shown.Commits[index].Unread == unread {
		return
	}
	if !c.cloned {
		c.shown.Commits, c.cloned = slices.Clone(c.shown.Commits), true
	}
	c.shown.Commits[index].Unread, c.commits = unread, c.shown.Commits
}

// findProbes fills p.probes with the pending probes for this cycle's commits, and p.probed with
// the commits that they are for. Abandoned groups take turns, so that a cycle starts few more
// probes for them than the previous one could read.
func (p *pass) findProbes() {
	allowance, firstTurn := max(p.turnCommits, minTurnCommits), p.nextTurn
	p.nextTurn = 0
	p.alignGroups(p.snap)
	for i := range p.snap.Groups {
		shown := &p.snap.Groups[i]
		if len(shown.Commits) == 0 {
			continue
		}
		g := &p.groups.Values[i]
		g.active = g.active || len(shown.Members) > 0
		if p.cycle-g.seenIn > probeTTLCycles {
			g.commits = nil // their probes have expired, and a transaction may have been aborted since
		}
		hasTurn := i >= firstTurn && allowance > 0
		needed := p.needsCheck(g, shown, hasTurn)
		g.seenIn = p.cycle
		if !needed {
			continue
		}
		p.check(&groupCheck{group: g, shown: shown}, hasTurn)
		if hasTurn && g.awaits.turn {
			allowance -= len(shown.Commits)
			if allowance <= 0 {
				p.nextTurn = i + 1
			}
		}
	}
}

func (p *pass) needsCheck(g *group, shown *cluster.Group, hasTurn bool) bool {
	if !cluster.Same(shown.Commits, g.commits) || g.awaits.probe || g.awaits.turn && (hasTurn || g.active) || g.awaits.topic && p.topicAddedIn > g.checkedIn {
		return true
	}
	return (g.awaits.growth || p.topicTrimmedIn > g.seenIn) && slices.ContainsFunc(g.topics, func(t *topic) bool {
		return t.seenIn != p.cycle || t.trimmedIn > g.checkedIn || g.awaits.growth && t.changedIn > g.checkedIn
	})
}

// earlierCommits are a group's commits at its previous check, sorted by partition.
type earlierCommits []cluster.Commit

// find returns the earlier commit of a partition, or nil. It discards those that sort
// before it, so it must be called in partition order.
func (e *earlierCommits) find(tp cluster.TopicPartition) *cluster.Commit {
	for ; len(*e) > 0; *e = (*e)[1:] {
		switch first := &(*e)[0]; {
		case first.TopicPartition == tp:
			*e = (*e)[1:]
			return first
		case first.Compare(tp) > 0:
			return nil
		}
	}
	return nil
}

// check finds a probe for each of a group's commits that needs one, and sets Unread on the
// rest. It also records where the group is reading a backlog.
func (p *pass) check(c *groupCheck, hasTurn bool) {
	commits, earlier, lastCheck := c.shown.Commits, earlierCommits(c.commits), c.checkedIn
	c.commits, c.topics, c.checkedIn, c.awaits = commits, c.topics[:0], p.cycle, awaits{}
	// A share group's start offset is not where its unread records begin.
	probed := !c.shown.Kind().Has(cluster.Acknowledgements)
	var t *topic
	for i := range commits {
		commit := &commits[i]
		if i == 0 || commit.Topic != commits[i-1].Topic {
			t = p.topics[commit.Topic]
			if t != nil {
				c.topics = append(c.topics, t)
			}
		}
		before := earlier.find(commit.TopicPartition)
		if t == nil || commit.Partition < 0 || int(commit.Partition) >= len(t.latest) {
			c.awaits.topic = true
			c.setUnread(i, cluster.Maybe[cluster.Unread]{})
			continue
		}
		var known cluster.Maybe[cluster.Unread]
		moved := before != nil && before.Offset != commit.Offset
		if before != nil && !moved && t.createdIn <= lastCheck {
			known = before.Unread
		}
		if moved {
			c.active, c.awaits.probe = true, true
			t.noteBacklog(commit)
		}
		if probed {
			p.checkCommit(c, i, t, known, !moved, hasTurn)
		}
	}
}

// checkCommit takes what an earlier probe of the commit found. A commit that has just moved
// gets no new probe, as it will likely move again.
func (p *pass) checkCommit(c *groupCheck, index int, t *topic, known cluster.Maybe[cluster.Unread], unmoved, hasTurn bool) {
	commit := &c.shown.Commits[index]
	part, at := &t.latest[commit.Partition], position{commit.Partition, commit.Offset}
	pr := t.probes[at]
	if !part.End.Known {
		if pr != nil && pr.inTransaction { // the probe may expire before it can learn how that ended
			known = cluster.Maybe[cluster.Unread]{}
		}
		c.awaits.growth = true
		c.setUnread(index, known)
		return
	}
	if commit.Offset >= part.End.Value || commit.Offset < part.Start.Value {
		c.awaits.growth = c.awaits.growth || commit.Offset >= part.End.Value
		c.setUnread(index, cluster.Maybe[cluster.Unread]{})
		return
	}
	if pr == nil {
		if known.Known && (!known.Value.Written.IsZero() || commit.Offset+known.Value.Markers >= part.End.Value) {
			c.awaits.growth = c.awaits.growth || known.Value.Written.IsZero()
			c.setUnread(index, known)
			return
		}
		if !unmoved || !c.isUrgent(t, part.End.Value-commit.Offset) && !hasTurn {
			c.awaits.turn = c.awaits.turn || unmoved
			c.setUnread(index, cluster.Maybe[cluster.Unread]{})
			return
		}
		pr = &probe{TopicPartition: commit.TopicPartition, offset: commit.Offset, unread: known.Value, firstCycle: p.cycle}
		t.probes[at] = pr
	}
	if pr.lastCycle != p.cycle {
		pr.lastCycle, pr.end = p.cycle, part.End.Value
		pr.setLastStable(part.LastStable)
		if pr.pending() {
			p.probes = append(p.probes, pr)
		}
	}
	if !pr.pending() {
		probedCommit{c, index, pr}.record(t)
		return
	}
	c.awaits.turn = c.awaits.turn || !c.isUrgent(t, pr.end-pr.offset)
	p.probed = append(p.probed, probedCommit{c, index, pr})
}

// isUrgent reports whether a commit is probed without waiting for its group's turn. A small
// lag is, because it decides whether the group has caught up.
func (g *group) isUrgent(t *topic, lag int64) bool { return g.active || lag < smallLag && !t.denied }

// record sets the commit's Unread, once this cycle can add nothing to its probe.
func (c probedCommit) record(t *topic) {
	var unread cluster.Maybe[cluster.Unread]
	pr := c.probe
	if pr.answered() {
		unread = cluster.Some(pr.unread)
	}
	c.setUnread(c.index, unread)
	c.awaits.growth = c.awaits.growth || pr.answered() && pr.unread.Written.IsZero()
	if pr.pending() && !c.isUrgent(t, pr.end-pr.offset) {
		c.awaits.turn = true
	} else if pr.pending() || pr.inTransaction {
		c.awaits.probe = true
	}
}
