package summary

import (
	"cmp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// TimerKind is one of the two timers that can get a member evicted, with its words.
type TimerKind struct {
	insight.TimerKind
	Reading, Limit string // what its value and its limit are called
	// Unmeasured says how to get readings that Kafka does not give.
	Unmeasured string

	verdict                                   insight.Verdict
	troubleText, okText, quietText, blindText string
	noun                                      string // for a group in trouble
}

// Heartbeats is heartbeat age against the session timeout.
var Heartbeats = TimerKind{
	TimerKind:   insight.HeartbeatTimer,
	Reading:     "heartbeat age",
	Limit:       "session timeout",
	Unmeasured:  "Kafka does not report heartbeat times. Add client metrics to see them for every group.",
	verdict:     insight.HeartbeatLost,
	troubleText: "late or lost members",
	okText:      "Every member is well within its session timeout",
	quietText:   "No late heartbeat is seen",
	blindText:   "Heartbeat times are not measured",
	noun:        "late group",
}

// Polls is the poll gap against the poll limit.
var Polls = TimerKind{
	TimerKind:   insight.PollTimer,
	Reading:     "poll gap",
	Limit:       "poll limit",
	Unmeasured:  "Kafka does not report poll times, and Rackpulse can infer them from commits for only some groups. Add client metrics to measure them for every group.",
	verdict:     insight.SlowPoll,
	troubleText: "a member that polls too slowly",
	okText:      "No poll gap is near its limit",
	quietText:   "No slow poll is seen",
	blindText:   "Poll gaps are not measured",
	noun:        "slow group",
}

// Timer returns a group's timer.
func (k TimerKind) Timer(g *insight.Group) insight.Timer { return *k.Of(g) }

// UnsteadyMembers counts the members that keep leaving, or are gone but still hold partitions.
func UnsteadyMembers(g *insight.Group) (n int) {
	for i := range g.Members {
		if g.Members[i].Flapping || g.Members[i].Gone {
			n++
		}
	}
	return n
}

// VerdictMember names the member that caused this timer's verdict, if the group's timer
// now shows another member. That happens after the member has left the group.
func (k TimerKind) VerdictMember(g *insight.Group) string {
	if g.Verdict != k.verdict || g.Member == k.Of(g).Member {
		return ""
	}
	return g.Member
}

// Evicted returns the departure of the member that the group's timer shows, if the timer evicted it.
func (k TimerKind) Evicted(g *insight.Group) *insight.Departure {
	t := k.Of(g)
	if used, known := t.Used(); t.Worst.Known() && (!known || used < format.CriticalShare) {
		return nil
	}
	i := slices.IndexFunc(g.Departures, func(d insight.Departure) bool { return d.Member == t.Member && d.Cause == k.Eviction() })
	if i < 0 || !t.Worst.Known() && g.MemberNamed(t.Member) != nil {
		return nil
	}
	return &g.Departures[i]
}

// TimerState is how a group stands as far as one timer is concerned. Headlines count by it,
// and rows show it.
type TimerState struct {
	Status format.Status
	Label  string
}

// InTrouble reports whether the status is a warning or worse.
func (s TimerState) InTrouble() bool { return s.Status >= format.Warning }

// The states without trouble.
var (
	WithinLimit = TimerState{format.Good, "Within the limit"}
	NotMeasured = TimerState{format.Unknown, "Not measured"}
	NoLimit     = TimerState{format.Plain, "No known limit"}
	NoMembers   = TimerState{format.Plain, "No members"}
)

// State returns a group's present state. It is good only if every member is known to be
// well within its limit.
func (k TimerKind) State(g *insight.Group) TimerState {
	graded := max(format.Warning, format.DiagnosisStatus(&g.Diagnosis))
	heartbeats, evicted := k.TimerKind == insight.HeartbeatTimer, k.Evicted(g) != nil
	vanished := heartbeats && len(g.Departures) > 0 && g.Departures[0].Cause == insight.UnknownCause && g.Severity.NeedsAttention()
	switch status := format.TimerStatus(*k.Of(g)); {
	case g.Empty() && (evicted || vanished):
		return TimerState{graded, "Lost its last member"}
	case g.Verdict == k.verdict:
		return TimerState{graded, format.Verdict(g)}
	case evicted:
		return TimerState{format.Warning, "Member evicted"}
	case status == format.Critical:
		return TimerState{status, "Past the limit"}
	case status == format.Warning:
		return TimerState{status, "Near the limit"}
	case heartbeats && UnsteadyMembers(g) > 0: // heartbeat age does not show these
		return TimerState{format.Warning, "Unsteady member"}
	case g.Empty():
		return NoMembers
	case len(g.Members) == 0:
		return NotMeasured
	}
	// The group's own timer is the one that rows and tiles show, and may be of a member that has left.
	state := CalmState(history.NewReading(k.Of(g).Worst, k.Of(g).Limit))
	if state == NotMeasured {
		return state
	}
	for i := range g.Members {
		t := k.OfMember(&g.Members[i])
		switch calm := CalmState(history.NewReading(t.Worst, t.Limit)); calm {
		case NotMeasured:
			return calm
		case NoLimit:
			state = calm
		}
	}
	return state
}

// CalmState returns the state of a reading that is not known to be near its limit. An upper
// bound counts only if it is far below a limit that is no bound itself.
func CalmState(r history.Reading) TimerState {
	switch {
	case r.Evidence == cluster.Unknown:
		return NotMeasured
	case r.Limit == 0 && r.Reached():
		return NoLimit
	case r.LimitBound != cluster.Exact || float64(r.Value) >= format.WarningShare*float64(r.Limit):
		return NotMeasured
	}
	return WithinLimit
}

// TimerGroup is a group with its state.
type TimerGroup struct {
	*insight.Group
	State TimerState
}

// Groups returns the groups that have members or are in trouble, worst first.
func (k TimerKind) Groups(c *insight.Cluster) []TimerGroup {
	type ranked struct {
		TimerGroup
		trouble format.Status // Plain for all that are not in trouble
		worst   history.Reading
	}
	all := make([]ranked, 0, len(c.Groups))
	for i := range c.Groups {
		g := &c.Groups[i]
		if !k.AppliesTo(g) {
			continue
		}
		r := ranked{TimerGroup: TimerGroup{g, k.State(g)}, worst: history.NewReading(k.Of(g).Worst, k.Of(g).Limit)}
		if r.State.InTrouble() {
			r.trouble = r.State.Status
		}
		if r.State != NoMembers {
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b ranked) int {
		if order := cmp.Or(cmp.Compare(b.trouble, a.trouble), b.worst.Compare(a.worst)); order != 0 {
			return order
		}
		return cmp.Compare(a.Name, b.Name)
	})
	groups := make([]TimerGroup, len(all))
	for i := range all {
		groups[i] = all[i].TimerGroup
	}
	return groups
}

// TimerCounts counts groups by their state.
type TimerCounts struct {
	Total, Troubled, Within, NoLimit, NotMeasured int
	Worst                                         format.Status
}

// Add counts a group.
func (c *TimerCounts) Add(s TimerState) {
	c.Total++
	switch {
	case s.InTrouble():
		c.Troubled, c.Worst = c.Troubled+1, max(c.Worst, s.Status)
	case s == WithinLimit:
		c.Within++
	case s == NoLimit:
		c.NoLimit++
	default:
		c.NotMeasured++
	}
}

// Detail lists the groups that are not in trouble.
func (c *TimerCounts) Detail() string {
	return joinCounts(labelledCount{c.Within, "within the limit"}, labelledCount{c.NoLimit, "with no known limit"}, labelledCount{c.NotMeasured, "not measured"})
}

// Brief counts the groups in trouble, for a tile.
func (k TimerKind) Brief(troubled int) string { return human.Count(troubled, k.noun) }

// Headline sums up what Groups returned.
func (k TimerKind) Headline(groups []TimerGroup) Headline {
	var c TimerCounts
	for _, g := range groups {
		c.Add(g.State)
	}
	switch {
	case c.Total == 0:
		return Headline{Answer{format.Plain, "No group has members", ""}, "No members"}
	case c.Troubled > 0:
		text := format.Part(c.Troubled, c.Total, "active group", "has ", "have ") + k.troubleText
		return Headline{Answer{c.Worst, text, c.Detail()}, k.Brief(c.Troubled)}
	case c.NotMeasured == c.Total && !slices.ContainsFunc(groups, func(g TimerGroup) bool { return k.Of(g.Group).Current.Evidence == cluster.Measured }):
		return Headline{Answer{format.Unknown, k.blindText, k.Unmeasured}, "Not measured"}
	case c.NotMeasured > 0 || c.Within == 0:
		return Headline{Answer{format.Plain, k.quietText, c.Detail()}, "None seen late"}
	}
	return Headline{Answer{format.Good, k.okText, c.Detail()}, "Within limits"}
}
