package offsetslog

import (
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/fetch"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// partition is an unbroken reading of one partition of the offsets topic. After
// any gap it is replaced, since what it knew may have changed unseen.
type partition struct {
	cluster.TopicPartition
	origin   int64 // the offset at which following began
	start    int64 // of the log
	next     int64
	readable bool // a fetch has succeeded

	// Every commit between since and readTo has been read.
	since, readTo time.Time
	// caughtUp is when the latest request that reached the end was sent.
	caughtUp time.Time

	logs         map[string]*groupLog // of the groups in the latest snapshot
	transactions transactions
	facts        facts
	history      history
}

// groupLog gathers a group's events for the next snapshot.
type groupLog struct {
	cluster.GroupLog
	lastCommits int // a guess at how many will come
}

// newPartition starts at the end that r found.
func newPartition(r *fetch.Result, firstWindow int64) *partition {
	return &partition{
		TopicPartition: r.TopicPartition,
		origin:         r.End,
		next:           r.End,
		since:          r.Received,
		readTo:         r.Received,
		caughtUp:       r.Sent,
		facts:          facts{},
		history:        newHistory(r.End, firstWindow),
	}
}

// expect names the groups to gather events for. Those of other groups are
// dropped, so a group's span begins anew when it comes back.
func (p *partition) expect(groups []*cluster.Group) {
	logs := make(map[string]*groupLog, len(groups))
	for _, g := range groups {
		log := p.logs[g.Name]
		if log == nil {
			log = &groupLog{GroupLog: cluster.GroupLog{Since: p.readTo}}
		}
		logs[g.Name] = log
	}
	p.logs = logs
}

// record adds an event that happened at about that time to its group's log. Time
// never runs backwards in a partition, nor past the moment of reading.
func (p *partition) record(e *event, at, received time.Time) {
	p.readTo = later(p.readTo, earlier(at, received))
	switch log := p.logs[e.group]; {
	case log == nil:
	case e.kind == offsetCommit:
		if log.Commits == nil {
			log.Commits = make([]cluster.CommitEvent, 0, log.lastCommits)
		}
		log.Commits = append(log.Commits, cluster.CommitEvent{TopicPartition: e.partition, Offset: e.offset, At: p.readTo})
	default:
		log.Generations = append(log.Generations, cluster.Generation{Epoch: e.epoch, At: p.readTo})
	}
}

// takeLog hands over what has been gathered for an expected group.
func (p *partition) takeLog(group string) *cluster.GroupLog {
	log := p.logs[group]
	taken := log.GroupLog
	taken.Since, taken.ReadTo = later(taken.Since, p.since), p.readTo
	*log = groupLog{GroupLog: cluster.GroupLog{Since: taken.Since}, lastCommits: len(taken.Commits)}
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
