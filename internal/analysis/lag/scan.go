package lag

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// partitionScan collects the results of one pass over a group's partitions.
type partitionScan struct {
	tick           timeseries.Tick
	observed       time.Duration // as the tick gives it
	nowMillis      int64
	stallTimeout   time.Duration
	commitInterval time.Duration // at least the collection interval
	ends           endCommits
	hadMembers     bool

	partitions        []insight.Partition
	records           cluster.Sum[int64]
	recordsBasis      insight.Basis // of the last partition in records
	markers, expired  int64
	behind, untilLoss cluster.Figure[time.Duration]
	// counted partitions are in the sums; unreadable ones should have been.
	counted, unreadable    int
	uncommitted            int
	hasRecords, hasBacklog bool
	ageIsBound             bool // in some partition
	configMissing          bool
	sizeMissing            bool // of the records in a partition that retention.bytes limits
	remote                 int64
	remoteUnknown          bool
	lost                   lostRecords
	largest                cluster.TopicPartition // by its lag
	largestLag             int64

	moved             totals
	slow              slowCommits
	rewound, toReplay int64
	// longestWait is the longest wait for a commit that ended in this cycle, and
	// longestInterval the longest of those after which little was unread.
	longestWait, longestInterval time.Duration
	committedLate                bool // the last commit of some partition left old records unread
	changed                      bool // some commit is new or has moved
	beganToExpire                bool // some commit is before the start of its log and was not, or the reverse
	advancedLastCycle            bool
	advancedAgain                bool // some commit advanced in this cycle and the last
	advancedNormally             bool // some commit advanced, and not after an isolated stall
	// atRest stays set while each partition has no backlog, and its row changes only in MovedAt.
	atRest bool
}

// lostRecords counts those that were deleted unread.
type lostRecords struct {
	all, most int64
	mostIn    cluster.TopicPartition
}

// visit fills in p, which is empty. created is when the partition's log was, in Unix milliseconds.
func (s *partitionScan) visit(at *position, p *insight.Partition, saved *commits.Progress, subscribed bool, created int64) {
	if !subscribed || saved.LogCreated != created {
		*saved = commits.Progress{LogCreated: created}
	}
	if at.commit != nil {
		at.markers = at.commit.Unread.Value.Markers
		// The markers after a commit are still there when it has not been probed, as after a restart.
		if !at.commit.Unread.Known && saved.Markers > 0 && saved.Offset == at.commit.Offset {
			at.markers = saved.Markers
		}
	}
	at.measure(p, s.tick.Now)
	p.Unsubscribed = !subscribed
	s.atRest = s.atRest && p.End.Known && !p.HasBacklog()

	switch {
	case !subscribed:
		return
	case p.Lag.Known():
		s.countLoss(at, p, saved)
		s.follow(at, p, saved)
		// A share group's members acknowledge markers too.
		mayBeMarker := !at.commit.Unread.Known && !at.acknowledges
		if p.Lag.Value == thresholds.PossibleMarkers && mayBeMarker && p.Waiting >= s.stallTimeout {
			p.Lag.Basis = insight.MayBeMarker
		}
		s.count(at, p)
	case p.Commit.Known:
		saved.Move = commits.NotCompared
		s.countUnreadable()
	case p.End.Known:
		s.awaitFirstCommit(p, saved)
	}
	if !p.Commit.Known {
		s.uncommitted++
	}
	s.hasRecords = s.hasRecords || !p.End.Known || p.End != at.partition.Start
}

func (s *partitionScan) countUnreadable() {
	s.unreadable++
	s.records.Add(cluster.Figure[int64]{})
}

// countOffsets is the part of count that needs no age.
func (s *partitionScan) countOffsets(at *position, lag insight.CompactFigure[int64], markers, expired int64) {
	s.counted++
	s.records.Add(lag.Figure())
	if lag.Value > s.largestLag {
		s.largest, s.largestLag = at.name(), lag.Value
	}
	s.recordsBasis = lag.Basis
	s.markers += markers
	s.expired += expired
}

func (s *partitionScan) count(at *position, p *insight.Partition) {
	s.countOffsets(at, p.Lag, p.Markers, p.Expired)
	s.countRemote(at, p)
	if s.counted == 1 || p.Behind.Value > s.behind.Value || s.behind.Value == 0 && !p.Behind.Known() {
		s.behind = p.Behind.Figure()
	}
	s.ageIsBound = s.ageIsBound || !p.AgeIsExact()

	if !p.HasBacklog() {
		return
	}
	s.hasBacklog = true
	s.configMissing = s.configMissing || !at.topic.Config.Known
	s.sizeMissing = s.sizeMissing || at.sizeMissing()
	if left, limited := at.untilLoss(p); limited && (!s.untilLoss.Known() || left < s.untilLoss.Value) {
		s.untilLoss = cluster.Infer(left, cluster.AtLeast, "the topic's retention minus the part that the oldest unread record has already used")
		if p.Behind.Basis == insight.WrittenUnwatched {
			s.untilLoss = cluster.Infer(left, cluster.AtMost, "the topic's retention minus the time since Rackpulse first saw the backlog")
		}
	}
}

const partlyUnread = "some partitions could not be read"

// sum returns the group's figures that need no history.
func (s *partitionScan) sum() insight.Lag {
	if s.counted == 0 && s.unreadable > 0 {
		return Unknown("the end offsets could not be read")
	}
	if s.counted == 0 {
		return Unknown("the group has no commit")
	}

	sum := insight.Lag{
		Records: s.records.Total(s.recordsBasis.String(), partlyUnread),
		Expired: cluster.Measure(s.expired, "start offset minus committed offset"),
		Markers: s.markers, Behind: s.behind, UntilLoss: s.untilLoss, Remote: s.sumRemote(),
	}
	switch {
	case !sum.Behind.Known():
	case s.unreadable > 0:
		sum.Behind = cluster.Infer(sum.Behind.Value, cluster.AtLeast, partlyUnread)
	case s.ageIsBound:
		sum.Behind = cluster.Infer(sum.Behind.Value, cluster.AtLeast, insight.WrittenUnwatched.String())
	}
	switch {
	case s.sizeMissing && sum.UntilLoss.Known() && sum.UntilLoss.Value < thresholds.ImminentLoss:
		sum.UntilLoss = cluster.Infer(sum.UntilLoss.Value, cluster.AtMost, "the topic's retention time; retention.bytes may delete records sooner")
	case s.sizeMissing:
		sum.UntilLoss = cluster.Missing[time.Duration]("retention.bytes applies, and the size of the records on disk is not known: see log-dirs in Data sources")
	case sum.UntilLoss.Known():
	case s.unreadable > 0:
		sum.UntilLoss.Basis = partlyUnread
	case !s.hasBacklog:
		sum.UntilLoss.Basis = insight.NothingUnread.String()
	case s.configMissing:
		sum.UntilLoss.Basis = "needs DescribeConfigs on the topic"
	case !sum.Behind.Known():
		sum.UntilLoss = sum.Behind
	default:
		sum.UntilLoss.Basis = "never: retention deletes nothing from these topics"
	}
	return sum
}

// Unknown returns a backlog of which nothing is known, for that reason.
func Unknown(why string) insight.Lag {
	records, rate, span := cluster.Missing[int64](why), cluster.Missing[float64](why), cluster.Missing[time.Duration](why)
	return insight.Lag{
		Records: records, Expired: records, Remote: records, ProduceRate: rate, ConsumeRate: rate,
		Behind: span, CatchUp: span, UntilLoss: span,
	}
}
