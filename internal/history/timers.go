package history

import (
	"cmp"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Reading is a timer's value beside the limit that applied then. The zero value is unknown.
type Reading struct {
	Value, Limit            time.Duration // Limit is zero if it is unknown, or there is none
	Evidence, LimitEvidence cluster.Evidence
	Bound, LimitBound       cluster.Bound
}

// NewReading pairs a value with its limit. An upper bound that is not below the limit says
// nothing, and gives an unknown reading.
func NewReading(value, limit cluster.Figure[time.Duration]) Reading {
	var r Reading
	if limit.Known() && limit.Value > 0 {
		r.Limit, r.LimitEvidence, r.LimitBound = limit.Value, limit.Evidence, limit.Bound
	}
	if value.Known() && (value.Bound != cluster.AtMost || r.Limit == 0 || value.Value < r.Limit) {
		r.Value, r.Evidence, r.Bound = value.Value, value.Evidence, value.Bound
	}
	return r
}

// Reached reports whether the timer really got to Value, which is then no upper bound.
func (r Reading) Reached() bool { return r.Evidence != cluster.Unknown && r.Bound != cluster.AtMost }

// Share returns the share of the limit that the timer reached.
func (r Reading) Share() (float64, bool) {
	if !r.Reached() || r.Limit == 0 {
		return 0, false
	}
	return float64(r.Value) / float64(r.Limit), true
}

// Compare orders readings from least to most telling: unknown ones, upper bounds, values
// with no limit, and then shares of a limit.
func (r Reading) Compare(other Reading) int {
	if order := r.rank() - other.rank(); order != 0 {
		return order
	}
	if r.Limit == other.Limit || r.Limit == 0 || other.Limit == 0 {
		return cmp.Compare(r.Value, other.Value)
	}
	return cmp.Compare(float64(r.Value)*float64(other.Limit), float64(other.Value)*float64(r.Limit))
}

func (r Reading) rank() int {
	switch {
	case r.Evidence == cluster.Unknown:
		return 0
	case r.Bound == cluster.AtMost:
		return 1
	case r.Limit == 0:
		return 2
	}
	return 3
}

// TimerCell is what one group's timer did during a span of time.
type TimerCell struct {
	Reading // the worst that was seen
	// Member had that reading. It is kept only for one that is near the limit.
	Member                MemberName
	Evictions             int
	Rebalanced, RolledOut bool
	// HadMembers is set unless the group was empty whenever it was seen.
	HadMembers bool
}

// MemberName identifies a member of a group.
type MemberName struct {
	Name string // an insight.Member.Name
	Pod  string // empty if unknown
}

// Add extends c over a later span, or another member. It reports whether that has the worse
// reading, as the later of two equal ones does. An upper bound does not hold for a time in
// which the timer was unknown, so together they are unknown.
func (c *TimerCell) Add(later *TimerCell) (worse bool) {
	switch {
	case !c.HadMembers || !later.HadMembers:
		worse = later.HadMembers
	case c.Limit == later.Limit && c.Evidence == later.Evidence && c.Bound == later.Bound: // as most are, and quicker
		worse = later.Value >= c.Value
	case c.Evidence == cluster.Unknown:
		worse = later.Reached()
	case later.Evidence == cluster.Unknown:
		worse = !c.Reached()
	default:
		worse = later.Compare(c.Reading) >= 0
	}
	if worse {
		c.Reading, c.Member = later.Reading, later.Member
	}
	c.Evictions += later.Evictions
	c.Rebalanced, c.RolledOut = c.Rebalanced || later.Rebalanced, c.RolledOut || later.RolledOut
	c.HadMembers = c.HadMembers || later.HadMembers
	return worse
}

// TimerQuery asks how near to one limit a cluster's groups came.
type TimerQuery struct {
	Cluster string
	Kind    insight.TimerKind
	Range
	// Groups, unless it is nil, selects some groups and asks for their Cells.
	Groups []string
}

// TimerMap answers a TimerQuery.
type TimerMap struct {
	Grid
	Observed []bool        // for each cell of the grid, whether the cluster was collected
	Groups   []GroupTimers // those that had members or an eviction, in no order
}

// GroupTimers is the history of one group's timer.
type GroupTimers struct {
	Name    string
	Total   TimerCell // over the whole grid
	WorstAt time.Time // the start of the cell that has Total's reading
	Trend   Trend
	Cells   []TimerCell // one for each cell of the grid, if they were asked for
}

// EvictionQuery selects the evictions in Range, newest first.
type EvictionQuery struct {
	Cluster string
	Kind    insight.TimerKind
	Group   string // if set, only those from this group
	// Keep, unless it is nil, selects groups before Limit applies.
	Keep func(group string) bool
	Range
	Limit int
}

// GroupDeparture is a departure from a group.
type GroupDeparture struct {
	Group string
	insight.Departure
}
