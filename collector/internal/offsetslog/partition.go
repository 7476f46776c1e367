package offsetslog

import (
	"maps"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// partition is the state of a continuous read of one partition of the offsets topic.
// It is replaced after any gap, because the skipped records may have outdated it.
type partition struct {
	cluster.TopicPartition
	origin   int64 // the offset at which following began
	start    int64 // the log start offset
	next     int64
	readable bool // a fetch has succeeded
	// skipping is set once it is to be replaced. Until then it reports how far it read,
	// since a group without a log would seem to have been watched up to the present.
	skipping bool

	// Every commit between since and readTo has been read.
	since, readTo time.Time
	// caughtUp is when the latest request that reached the end was sent.
	caughtUp time.Time

	logs         map[string]*groupLog // of the groups in the latest snapshot
	tracked      []*groupLog          // the same, in the snapshot's order
	quiet        *cluster.GroupLog    // the latest that takeLog returned without events
	transactions transactions
	metadata     metadataCache
	history      history
}

// groupLog gathers a group's events for the next snapshot.
type groupLog struct {
	cluster.GroupLog
	lastCommits int // the previous cycle's count, used as a capacity hint
	trackedIn   int // the latest cycle
}

// newPartition starts at the end offset in r.
func newPartition(r *fetch.Result, firstWindow int64) *partition {
	return &partition{
		TopicPartition: r.TopicPartition,
		origin:         r.End,
		next:           r.End,
		since:          r.Received,
		readTo:         r.Received,
		caughtUp:       r.Sent,
		logs:           map[string]*groupLog{},
		metadata:       metadataCache{},
		history:        newHistory(r.End, firstWindow),
	}
}

// trackGroups sets the groups to collect events for. Other groups' events are dropped,
// so a group that returns gets a new Since.
func (p *partition) trackGroups(groups []*cluster.Group, cycle int) {
	p.tracked = p.tracked[:0]
	for _, g := range groups {
		log := p.logs[g.Name]
		if log == nil {
			log = &groupLog{GroupLog: cluster.GroupLog{Since: p.readTo}}
			p.logs[g.Name] = log
		}
		log.trackedIn, p.tracked = cycle, append(p.tracked, log)
	}
	if len(p.logs) > len(groups) {
		maps.DeleteFunc(p.logs, func(_ string, log *groupLog) bool { return log.trackedIn != cycle })
	}
}

// record adds an event to its group's log. The time is clamped so that it never
// decreases within a partition, and is never after the response was received.
func (p *partition) record(e *event, at, received time.Time) {
	p.readTo = later(p.readTo, earlier(at, received))
	switch log := p.logs[e.group]; {
	case log == nil:
	case e.kind == offsetDeletion:
		log.CommitsDeleted = true
	case e.kind == offsetCommit:
		if log.Commits == nil {
			log.Commits = make([]cluster.CommitEvent, 0, log.lastCommits)
		}
		log.Commits = append(log.Commits, cluster.CommitEvent{TopicPartition: e.partition, Offset: e.offset, At: p.readTo})
	default:
		log.Generations = append(log.Generations, cluster.Generation{Epoch: e.epoch, At: p.readTo})
	}
}

// takeLog returns and clears the events of the tracked group with that index.
func (p *partition) takeLog(index int) *cluster.GroupLog {
	log := p.tracked[index]
	log.Since = later(log.Since, p.since)
	log.lastCommits = len(log.Commits)
	if len(log.Commits)+len(log.Generations) == 0 && !log.CommitsDeleted {
		if p.quiet == nil || !p.quiet.Since.Equal(log.Since) || !p.quiet.ReadTo.Equal(p.readTo) {
			p.quiet = &cluster.GroupLog{Since: log.Since, ReadTo: p.readTo}
		}
		return p.quiet
	}
	taken := log.GroupLog
	taken.ReadTo, log.GroupLog = p.readTo, cluster.GroupLog{Since: log.Since}
	return &taken
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// clockSkew estimates how far a broker's clock is ahead of the local one.
type clockSkew time.Duration

// adjust returns the skew nearest to s that places the events between after and
// before. The clocks are assumed to agree until records show otherwise, and the
// estimate improves whenever a write happens close to a read.
func (s clockSkew) adjust(events []event, after, before time.Time) clockSkew {
	if len(events) == 0 {
		return s
	}
	atMost := clockSkew(time.UnixMilli(events[0].millis).Sub(after))
	atLeast := clockSkew(time.UnixMilli(events[len(events)-1].millis).Sub(before))
	return max(min(s, atMost), atLeast)
}

// toLocalTime converts a broker's timestamp to the local clock.
func (s clockSkew) toLocalTime(millis int64) time.Time {
	return time.UnixMilli(millis).Add(-time.Duration(s))
}
