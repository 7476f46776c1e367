package timermap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/summary"
)

// Headline counts the rows that are in trouble: now, or else in a range that has ended.
func (m *Map) Headline() summary.Headline {
	kind := m.Query.Kind
	if !m.Query.Ended {
		h := kind.Headline(m.Present)
		var earlier int
		for _, row := range m.Rows {
			if row.Earlier.InTrouble() {
				earlier++
			}
		}
		if earlier > 0 {
			noun := "group"
			if h.Status >= format.Warning {
				noun = "other group"
			} else {
				h.Text += " now"
			}
			h.Detail = strings.TrimSpace(fmt.Sprintf("%s Earlier, %s came near the %s or passed it.", h.Detail, human.Count(earlier, noun), kind.Limit))
		}
		return h
	}

	var c summary.TimerCounts
	for _, row := range m.Rows {
		c.Add(row.State)
	}
	headline := func(status format.Status, text, detail, brief string) summary.Headline {
		return summary.Headline{Answer: summary.Answer{Status: status, Text: text, Detail: detail}, Brief: brief}
	}
	switch {
	case c.Troubled > 0:
		text := format.Part(c.Troubled, c.Total, "group", "came", "came") + " near the " + kind.Limit + " or passed it"
		return headline(c.Worst, text, c.Detail(), kind.Brief(c.Troubled))
	case c.Total == 0 && slices.Contains(m.Observed, true):
		return headline(format.Plain, "No group had members in this range", "", "No members")
	case c.Total == 0:
		return headline(format.Unknown, "Nothing is stored for this range", "Rackpulse was not collecting then, or its history has expired.", "Unknown")
	case c.NotMeasured == c.Total:
		return headline(format.Unknown, "No eviction was seen in this range", kind.Unmeasured, "Not measured")
	}
	// A cell has the worst that was seen, and members that were not seen may have been worse.
	return headline(format.Plain, "No group was seen near the "+kind.Limit+" in this range", c.Detail(), "None seen late")
}

// Answer says how one group stands, and how near it came to its limit.
func (g *GroupMap) Answer(name string, now time.Time) summary.Answer {
	name = format.Name(name)
	switch {
	case g.Group == nil && !slices.Contains(g.Observed, true):
		return summary.Answer{Status: format.Unknown, Text: name + ": nothing is stored for this range"}
	case g.Group == nil:
		return summary.Answer{Text: name + " had no members in this range"}
	}
	state := g.Group.State
	switch {
	case g.Query.Ended && state.Status == format.Good:
		state = summary.TimerState{Label: "Not seen near the limit"}
	case g.Group.Earlier.InTrouble():
		state = summary.TimerState{Label: state.Label + " now, but " + g.Group.Earlier.Label + " earlier"}
	}
	return summary.Answer{Status: state.Status, Text: name + ": " + strings.ToLower(state.Label), Detail: g.Describe(g.Group, now)}
}

// Describe says how near a row came to its limit and when, and which way that is moving.
func (m *Map) Describe(row *Row, now time.Time) string {
	total, kind := &row.Total, m.Query.Kind
	t := Timer(total.Reading)
	who := cmp.Or(total.Member.Pod, total.Member.Name, "A member")
	did := map[insight.TimerKind]string{insight.HeartbeatTimer: " without a heartbeat", insight.PollTimer: " between polls"}[kind.TimerKind]

	var sentences []string
	switch share, hasShare := total.Share(); {
	case total.Reached():
		text := fmt.Sprintf("%s went %s%s %s", who, format.Duration(t.Worst).InWords(), did, m.when(row.WorstAt, now))
		if hasShare && share < format.CriticalShare {
			text += fmt.Sprintf(", which is %s of its %s %s", human.Percent(share), human.Duration(total.Limit), kind.Limit)
		} else if hasShare {
			text += fmt.Sprintf(". Its %s was %s", kind.Limit, human.Duration(total.Limit))
		}
		sentences = append(sentences, text+".")
	case total.Evictions == 0:
		sentences = append(sentences, kind.Unmeasured)
	}
	if total.Evictions > 0 {
		sentences = append(sentences, fmt.Sprintf("There %s %s in this range.", format.Verb(total.Evictions, "was", "were"), human.Count(total.Evictions, "eviction")))
	}
	if verb := map[history.Direction]string{history.Rising: "rose", history.Falling: "fell"}[row.Direction]; verb != "" {
		sentences = append(sentences, fmt.Sprintf("Over this range, the worst reading %s by about %s of the limit.", verb, human.Percent(max(row.Change, -row.Change))))
	}
	return strings.Join(sentences, " ")
}

// when says when a cell was, no more exactly than its length allows.
func (m *Map) when(start, now time.Time) string {
	if m.Step <= time.Minute {
		return "at about " + format.ShortTime(start, now)
	}
	return "between " + strings.Replace(format.TimeRange(history.Range{From: start, To: start.Add(m.Step)}, now.Location()), " to ", " and ", 1)
}

// Timer returns a stored reading as a timer's worst.
func Timer(r history.Reading) insight.Timer {
	const worst = "the worst that was seen in this range"
	t := insight.Timer{
		Worst: cluster.Figure[time.Duration]{Value: r.Value, Evidence: r.Evidence, Bound: r.Bound, Basis: worst},
		Limit: cluster.Figure[time.Duration]{Value: r.Limit, Evidence: r.LimitEvidence, Bound: r.LimitBound, Basis: "the limit at that time"},
	}
	switch {
	case r.Evidence == cluster.Unknown:
		t.Worst.Basis = "it needs the members' client metrics"
	case r.Bound == cluster.AtMost:
		t.Worst.Basis = "only an upper bound; the true value needs the members' client metrics"
	}
	if r.Limit == 0 {
		t.Limit.Basis = "its library has no such limit, or is not known"
	}
	return t
}
