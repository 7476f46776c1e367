package admin

import (
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// A cluster may hold thousands of groups that nobody uses any more. Such a group stays in
// every snapshot, with the commits that were last read. The list of groups shows at once
// when it gains a member or is deleted, and the offsets topic when it commits. Without that
// topic only asking shows a commit, so the groups take turns.

const (
	// turn is the longest that a commit goes unseen without the offsets topic.
	turn = time.Minute
	// confirmedTurn applies while the offsets topic shows no commit. It guards against a
	// cluster that lists that topic but keeps its commits elsewhere.
	confirmedTurn = 10 * time.Minute
	// quietPeriod is how long a group is asked in every cycle after its last member left
	// or, without the offsets topic, after it was first seen.
	quietPeriod = 10 * time.Minute
	// selfAssignedPeriod is the same after a commit without members, as Flink makes them.
	selfAssignedPeriod = 24 * time.Hour
)

// schedule decides which groups a cycle asks for their commits.
type schedule struct {
	cycle    int
	now      time.Time
	interval time.Duration

	createdOrDeleted map[string]bool // topics
}

func (r *Reader) schedule() schedule {
	return schedule{r.cycle, time.Now(), r.interval, r.catalog.createdOrDeleted}
}

func (s schedule) cyclesIn(d time.Duration) int { return max(int(d/s.interval), 1) }

// activity is what decides whether a group is abandoned.
type activity struct {
	slot        int       // spreads the turns over the cycles
	quietFrom   int       // the cycle from which it takes turns without the offsets topic
	activeUntil int       // the cycle up to which it is asked in any case
	askedAt     time.Time // when its commits were last read
	currentAt   time.Time // when they were last known to be current

	wasEmpty  bool // in the latest snapshot, where its commits were known too
	confirmed bool // the offsets topic showed no commit up to the latest snapshot
	due       bool // this cycle reads its commits
	carried   bool // this cycle has the previous one's commits
}

func newActivity(name string, s schedule) activity {
	return activity{slot: int(crc32.ChecksumIEEE([]byte(name)) >> 1), quietFrom: s.cycle + s.cyclesIn(quietPeriod)}
}

func (s schedule) isDue(g *trackedGroup) bool {
	switch {
	case !g.wasEmpty, !g.chosen, !g.CommitsKnown, s.cycle <= g.activeUntil, s.mayHaveLostCommits(g):
		return true
	case g.confirmed:
		return s.isTurn(g, confirmedTurn)
	default:
		return s.cycle < g.quietFrom || s.isTurn(g, turn)
	}
}

// mayHaveLostCommits reports whether one of g's topics was just deleted or created. Its old
// commits must not be shown against the offsets of a new topic of the same name.
func (s schedule) mayHaveLostCommits(g *trackedGroup) bool {
	return len(s.createdOrDeleted) > 0 && slices.ContainsFunc(g.Commits, func(c cluster.Commit) bool { return s.createdOrDeleted[c.Topic] })
}

// isTurn also looks at the clock, as cycles may be slow or fail.
func (s schedule) isTurn(g *trackedGroup, every time.Duration) bool {
	return (s.cycle+g.slot)%s.cyclesIn(every) == 0 || s.now.Sub(g.askedAt) >= every
}

// mayBeAbandoned is false for a share group, whose count of lag changes without it.
func mayBeAbandoned(g *cluster.Group) bool {
	if g.State != cluster.StateEmpty || !g.MembersKnown || len(g.Members) > 0 {
		return false
	}
	capabilities := g.Kind().Capabilities()
	return capabilities.Has(cluster.Offsets) && !capabilities.Has(cluster.Acknowledgements)
}

// observe updates the activity from the group as snap shows it. If the commits were
// carried over, it brings them up to date from the offsets topic, or else says how old they are.
func (g *trackedGroup) observe(shown *cluster.Group, snap *cluster.Snapshot, s schedule) {
	if !g.carried {
		g.askedAt, g.currentAt = snap.At, snap.At
	}
	log := shown.Log
	complete := log != nil && !log.Since.After(g.currentAt) && !log.ReadTo.Before(snap.At) && !log.CommitsDeleted
	committed := log != nil && len(log.Commits) > 0
	if g.carried && complete && applyLog(shown, snap) {
		g.currentAt = snap.At
	}
	if g.currentAt.Before(snap.At) {
		shown.CommitsAsOf = g.currentAt
	}

	empty := g.carried || mayBeAbandoned(shown) && shown.CommitsKnown
	switch {
	case empty && g.wasEmpty && (committed || !cluster.Same(shown.Commits, g.publishedCommits) && movedAny(shown.Commits, g.publishedCommits)):
		g.activeUntil = s.cycle + s.cyclesIn(selfAssignedPeriod)
	case len(shown.Members) > 0, committed, log != nil && len(log.Generations) > 0:
		g.activeUntil = max(g.activeUntil, s.cycle+s.cyclesIn(quietPeriod))
	case g.carried && g.confirmed && !complete, log != nil && log.CommitsDeleted:
		g.activeUntil = max(g.activeUntil, s.cycle+1)
	}
	g.wasEmpty, g.confirmed = empty, complete
}

// reportAbandoned takes how many groups were not asked for their commits, and how many of
// those the offsets topic did not confirm.
func reportAbandoned(snap *cluster.Snapshot, abandoned, late int) {
	switch {
	case late > 0:
		addDetail(snap, cluster.SourceOffsets, fmt.Sprintf("The commits of %s are up to a minute old.", human.Count(late, "abandoned group")))
	case abandoned > 0:
		addDetail(snap, cluster.SourceOffsets, fmt.Sprintf("The commits of %s were not requested, because the offsets topic shows every change to them.", human.Count(abandoned, "abandoned group")))
	}
}

// movedAny reports whether now has an offset that before lacks. Offsets that only expire are no sign of life.
func movedAny(now, before []cluster.Commit) bool {
	return slices.ContainsFunc(now, func(c cluster.Commit) bool {
		i, found := slices.BinarySearchFunc(before, c.TopicPartition, compareCommit)
		return !found || before[i].Offset != c.Offset
	})
}

func compareCommit(c cluster.Commit, tp cluster.TopicPartition) int { return c.Compare(tp) }

// applyLog moves g's commits to where OffsetFetch would have found them. It fails for an
// offset past the end, which may have been committed after the end was read.
func applyLog(g *cluster.Group, snap *cluster.Snapshot) (ok bool) {
	if len(g.Log.Commits) == 0 {
		return true
	}
	commits := slices.Clone(g.Commits)
	for _, event := range g.Log.Commits {
		if event.At.After(snap.At) {
			break
		}
		if p := snap.Partition(event.TopicPartition); p == nil || event.Offset < 0 || event.Offset > p.End.Value {
			return false
		}
		commit := cluster.Commit{TopicPartition: event.TopicPartition, Offset: event.Offset}
		switch i, found := slices.BinarySearchFunc(commits, event.TopicPartition, compareCommit); {
		case !found:
			commits = slices.Insert(commits, i, commit)
		case commits[i].Offset != event.Offset:
			commits[i] = commit
		}
	}
	if !slices.Equal(commits, g.Commits) {
		g.Commits = commits
	}
	return true
}
