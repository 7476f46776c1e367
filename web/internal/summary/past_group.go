package summary

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Period is a time during which a group had one verdict.
type Period struct {
	history.Range
	// Verdict is insight.Unknown where none is stored. It is empty where an earlier release
	// stored only the severity.
	Verdict  insight.Verdict
	Severity insight.Severity
}

// Length is how long the period lasted.
func (p *Period) Length() time.Duration { return p.To.Sub(p.From) }

// Badge returns the period's status and the label of its verdict.
func (p *Period) Badge() (format.Status, string) {
	switch {
	case p.Verdict != "":
		return format.DiagnosisStatus(&insight.Diagnosis{Verdict: p.Verdict, Severity: p.Severity}), format.Label(p.Verdict)
	case p.Severity == insight.None:
		return format.Plain, "Nothing wrong"
	}
	return format.SeverityStatus(p.Severity), format.Label(p.Severity.String())
}

// PastGroup is what is stored of a group over a past range.
type PastGroup struct {
	Name    string
	Range   history.Range // in the user's time zone
	Periods []Period      // oldest first; together they cover Range
	points  map[history.Metric][]history.Point
}

// NewPastGroup reads a group's series, which may reach beyond the range.
func NewPastGroup(name string, over history.Range, series []history.Series) *PastGroup {
	g := &PastGroup{Name: name, Range: over, points: map[history.Metric][]history.Point{}}
	for _, s := range series {
		if s.Key == "" {
			g.points[s.Metric] = during(over, s.Points)
		}
	}
	g.findPeriods()
	return g
}

// during returns the points of a range, with the one that was in force at its start.
func during(r history.Range, points []history.Point) []history.Point {
	for len(points) > 0 && (!heldUntil(points[0]).After(r.From) || len(points) > 1 && !points[1].At.After(r.From)) {
		points = points[1:]
	}
	for len(points) > 0 && points[len(points)-1].At.After(r.To) {
		points = points[:len(points)-1]
	}
	return points
}

// heldUntil is when the point after p is overdue. Collections are not evenly spaced.
func heldUntil(p history.Point) time.Time { return p.At.Add(p.Span + min(p.Span/2, 30*time.Second)) }

func (g *PastGroup) findPeriods() {
	verdicts := map[int64]insight.Verdict{}
	for _, p := range g.points[history.GroupVerdict] {
		verdicts[p.At.UnixMilli()] = history.DecodeVerdict(p.Max)
	}
	covered := g.Range.From
	extend := func(to time.Time, verdict insight.Verdict, severity insight.Severity) {
		if to.After(g.Range.To) {
			to = g.Range.To
		}
		switch last := len(g.Periods) - 1; {
		case !to.After(covered):
			return
		case last >= 0 && g.Periods[last].Verdict == verdict && g.Periods[last].Severity == severity:
			g.Periods[last].To = to
		default:
			g.Periods = append(g.Periods, Period{history.Range{From: covered, To: to}, verdict, severity})
		}
		covered = to
	}
	points := g.points[history.GroupSeverity]
	for i, p := range points {
		end := g.Range.To
		if i+1 < len(points) {
			end = points[i+1].At
		}
		if end.After(heldUntil(p)) {
			end = p.At.Add(p.Span)
		}
		extend(p.At, insight.Unknown, insight.None)
		extend(end, verdicts[p.At.UnixMilli()], min(insight.Severity(p.Max), insight.Critical))
	}
	extend(g.Range.To, insight.Unknown, insight.None)
}

// Stored reports whether anything is stored of the group in the range.
func (g *PastGroup) Stored() bool {
	for _, points := range g.points {
		if len(points) > 0 {
			return true
		}
	}
	return false
}

// Worst returns the longest period of the highest severity. Its verdict is unknown only if
// that of every period is.
func (g *PastGroup) Worst() Period {
	rank := func(p Period) int {
		switch p.Verdict {
		case insight.Unknown:
			return -2
		case insight.Idle:
			return -1
		}
		return int(p.Severity)
	}
	return slices.MaxFunc(g.Periods, func(a, b Period) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Length(), b.Length())) })
}

// Unjudged returns for how much of the range no verdict is stored.
func (g *PastGroup) Unjudged() (total time.Duration) {
	for _, p := range g.Periods {
		if p.Verdict == insight.Unknown {
			total += p.Length()
		}
	}
	return total
}

// Badge sums up the range. It is green only if the group had a verdict throughout.
func (g *PastGroup) Badge() (format.Status, string) {
	worst := g.Worst()
	status, label := worst.Badge()
	if worst.Severity == insight.None && worst.Verdict != insight.Unknown && g.Unjudged() > 0 {
		return format.Unknown, label + " while observed"
	}
	return status, label
}

const whyNotStored = "Rackpulse was not running, could not reach Kafka, or keeps no history that old."

// Answer gives the group's worst verdict of the range, and says when it had it.
func (g *PastGroup) Answer() Answer {
	zone, worst := g.Range.To.Location(), g.Worst()
	status, label := g.Badge()
	when := g.Range
	var details []string
	if worst.Severity > insight.None && len(g.Periods) > 1 {
		when = worst.Range
		_, last := g.Periods[len(g.Periods)-1].Badge()
		details = append(details, "That was its worst verdict in the chosen range. Its verdict at the end, "+format.ShortTime(g.Range.To, worst.To.In(zone))+": "+strings.ToLower(last)+".")
	} else if worst.Severity > insight.None {
		details = append(details, worst.Verdict.Traits().Description)
	}
	if worst.Verdict == insight.Unknown {
		details = append(details, "No verdict of this group is stored for that time. "+whyNotStored)
	} else if unjudged := g.Unjudged(); unjudged > 0 {
		details = append(details, "No verdict is stored for "+human.Duration(unjudged)+" of the range.")
	}
	return Answer{status, format.Name(g.Name) + ": " + label + ", " + format.TimeRange(when, zone), strings.Join(details, " ")}
}

// Highest returns the greatest stored value of a metric in the range.
func (g *PastGroup) Highest(m history.Metric) cluster.Figure[float64] {
	return g.extreme(m, 1, func(p history.Point) float64 { return p.Max })
}

// Lowest returns the least stored value of a metric in the range.
func (g *PastGroup) Lowest(m history.Metric) cluster.Figure[float64] {
	return g.extreme(m, -1, func(p history.Point) float64 { return p.Min })
}

// Stored figures are inferred, because history does not keep how each was known.
func (g *PastGroup) extreme(m history.Metric, sign float64, value func(history.Point) float64) cluster.Figure[float64] {
	if len(g.points[m]) == 0 {
		return cluster.Missing[float64]("no value is stored for this range")
	}
	p := slices.MaxFunc(g.points[m], func(a, b history.Point) int { return cmp.Compare(sign*value(a), sign*value(b)) })
	return cluster.Infer(value(p), g.boundAt(m, p), "stored "+g.timeOf(p))
}

// AtEnd returns the value of a metric at the end of the range.
func (g *PastGroup) AtEnd(m history.Metric) cluster.Figure[float64] {
	points := g.points[m]
	if len(points) == 0 || heldUntil(points[len(points)-1]).Before(g.Range.To) {
		return cluster.Missing[float64]("no value is stored for that time")
	}
	p := points[len(points)-1]
	if p.Min != p.Max && g.boundAt(m, p) == cluster.Exact {
		return cluster.Infer(p.Mean, cluster.Estimate, "the mean of the values stored "+g.timeOf(p))
	}
	return cluster.Infer(p.Min, g.boundAt(m, p), "stored "+g.timeOf(p))
}

// lowerBoundMarks gives the metric that marks when another was only a lower bound.
var lowerBoundMarks = map[history.Metric]history.Metric{
	history.GroupLag:    history.GroupLagAtLeast,
	history.GroupBehind: history.GroupBehindAtLeast,
}

// boundAt is AtLeast if any sample in a point of a metric was only a lower bound.
func (g *PastGroup) boundAt(m history.Metric, p history.Point) cluster.Bound {
	overlaps := func(mark history.Point) bool {
		return mark.At.Before(p.At.Add(p.Span)) && p.At.Before(mark.At.Add(mark.Span))
	}
	if marks, hasMarks := lowerBoundMarks[m]; hasMarks && slices.ContainsFunc(g.points[marks], overlaps) {
		return cluster.AtLeast
	}
	return cluster.Exact
}

func (g *PastGroup) timeOf(p history.Point) string {
	if p.Span >= time.Minute {
		return "from " + format.TimeRange(history.Range{From: p.At, To: p.At.Add(p.Span)}, g.Range.To.Location())
	}
	return "at " + format.ShortTime(p.At, g.Range.To)
}
