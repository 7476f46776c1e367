package view

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/chart"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// History is a set of series on one time axis.
type History struct {
	Range     history.Range
	Series    []history.Series
	Events    []insight.Event // drawn as marks
	Highlight history.Range
	fitted    bool // Range begins later than was asked for, where the data does
	pods      podNames
	// The limits of a group's timers, in seconds; zero where unknown.
	pollLimit, sessionTimeout float64
}

// NewHistory returns the history of a window, fitted to the data that there is.
func NewHistory(w query.Window, series []history.Series) History {
	h := History{Series: series}
	h.Range = w.Fit(h.firstBefore(w.To))
	h.fitted = h.Range.From.After(w.From)
	return h
}

// firstBefore returns the time of the first point, or limit if none is earlier.
func (h *History) firstBefore(limit time.Time) time.Time {
	for _, s := range h.Series {
		if len(s.Points) > 0 && s.Points[0].At.Before(limit) {
			limit = s.Points[0].At
		}
	}
	return limit
}

// startNote says why the charts cover less than the chosen range. It is empty if they do not.
func (h *History) startNote() string {
	if !h.fitted {
		return ""
	}
	return "There is no data before " + format.ShortTime(h.Range.From, h.Range.To) + ", so the charts begin there."
}

// SetLimits takes the timers' limits from a group, which may be nil.
func (h *History) SetLimits(g *insight.Group) {
	if g == nil {
		return
	}
	h.pollLimit = max(sortValue(g.Poll.Limit), 0).Seconds()
	h.sessionTimeout = max(sortValue(g.Heartbeat.Limit), 0).Seconds()
}

// SkipEmptyStart begins the range at the first point, so that a short history is
// not squeezed against the right edge.
func (h *History) SkipEmptyStart() {
	first := h.firstBefore(h.Highlight.From)
	if first.After(h.Range.From) && first.Before(h.Range.To) {
		h.Range.From = first
	}
}

// keyed returns the series of a metric: one for each member or partition.
func (h *History) keyed(metric history.Metric) []history.Series {
	return slices.DeleteFunc(slices.Clone(h.Series), func(s history.Series) bool { return s.Metric != metric })
}

func (h *History) points(metric history.Metric) []history.Point {
	if series := h.keyed(metric); len(series) > 0 {
		return series[0].Points
	}
	return nil
}

func (h *History) mean(label string, metric history.Metric) chart.Line {
	return chart.Line{Label: label, Style: chart.Area, Points: h.points(metric)}
}

func (h *History) peak(label string, metric history.Metric) chart.Line {
	return chart.Line{Label: label, Style: chart.Area, Points: h.points(metric), Pick: chart.Highest}
}

func (h *History) plot(title, note string, unit chart.Unit, lines ...chart.Line) chart.Plot {
	return chart.Plot{Title: title, Note: note, Range: h.Range, Unit: unit, Lines: lines, Highlight: h.Highlight}
}

func (h *History) heat(title, note string, unit chart.Unit, metric history.Metric, limit float64) chart.HeatMap {
	return chart.HeatMap{Title: title, Note: note, Range: h.Range, Unit: unit, Series: h.keyed(metric), Limit: limit}
}

// memberHeat is heat for a metric with a series for each member.
func (h *History) memberHeat(title, note string, metric history.Metric, limit float64) chart.HeatMap {
	heat := h.heat(title, note, chart.Seconds, metric, limit)
	for i := range heat.Series {
		heat.Series[i].Key = h.pods.of(heat.Series[i].Key)
	}
	return heat
}

// groupPlots returns a group's charts, with lag above its possible causes.
func (h *History) groupPlots() []chart.Plot {
	produced := chart.Line{Label: "Produced", Style: chart.Dashed, Points: h.points(history.GroupProduceRate)}
	fewest := chart.Line{Label: "Fewest", Style: chart.Area, Pick: chart.Lowest, Points: h.points(history.GroupMembers)}
	lag := h.plot("Lag", "", chart.Count, h.peak("Records", history.GroupLag))
	poll := h.plot("Poll gap", "where metrics or commits show it", chart.Seconds, h.peak("Worst member", history.GroupPollGap))
	heartbeat := h.plot("Heartbeat age", "where a client reports it", chart.Seconds, h.peak("Worst member", history.GroupHeartbeatAge))
	members := h.plot("Members", "ticks mark rebalances and other changes", chart.Count, fewest)
	poll.Limit, heartbeat.Limit = h.pollLimit, h.sessionTimeout
	for _, e := range h.Events {
		members.Marks = append(members.Marks, chart.Mark{At: e.At, End: e.End, Label: format.TimeOfDay(e.At, h.Range.To.Location()) + " " + human.Text(format.EventIn(&e, h.Range.To.Location()))})
	}
	lag.Marks = members.Marks
	return []chart.Plot{
		lag,
		h.plot("Time behind", "", chart.Seconds, h.peak("Oldest unread record", history.GroupBehind)),
		h.plot("Throughput", "records per second", chart.Rate, h.mean("Consumed", history.GroupConsumeRate), produced),
		poll, heartbeat, members,
	}
}

// groupHeatMaps returns the heat maps that have data.
func (h *History) groupHeatMaps() []chart.HeatMap {
	return slices.DeleteFunc([]chart.HeatMap{
		h.memberHeat("Poll gap by member", "", history.MemberPollGap, h.pollLimit),
		h.memberHeat("Heartbeat age by member", "", history.MemberHeartbeatAge, h.sessionTimeout),
		h.heat("Lag by partition", "records", chart.Count, history.PartitionLag, 0),
	}, func(m chart.HeatMap) bool { return len(m.Series) == 0 })
}
