package drill

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// DefaultsResult is the score of a run at default settings.
type DefaultsResult struct {
	Scorecards    []DefaultsScorecard
	NotApplicable map[Cell]string // with the reason
}

// DefaultsScorecard holds one watcher's outcomes.
type DefaultsScorecard struct {
	Metrics  bool // whether it had client metrics and Connect's REST API
	Outcomes []DefaultsOutcome
	Healthy  []HealthyOutcome
	// NeverGreen lists the healthy groups that it could see, but never called healthy or idle.
	NeverGreen []string
	Watched    time.Duration // how long the healthy groups were watched
}

// Name returns "with metrics" or "without metrics".
func (s DefaultsScorecard) Name() string { return watcherName(s.Metrics) }

// totals are a scorecard's sums. green, earlyGreen and alarms count collections of a group.
type totals struct {
	scored, right, unseen, recovered int
	green, earlyGreen, alarms        int
}

func (s DefaultsScorecard) totals() totals {
	var t totals
	count := func(n *int, condition bool) {
		if condition {
			*n++
		}
	}
	for _, o := range s.Outcomes {
		count(&t.scored, o.Scored())
		count(&t.right, o.Right())
		count(&t.unseen, o.Unseen)
		count(&t.recovered, o.Scored() && o.Recovered)
		t.green += o.Green
		t.earlyGreen += o.EarlyGreen
	}
	for _, h := range s.faultless() {
		for _, n := range h.Alarms {
			t.alarms += n
		}
	}
	return t
}

// faultless returns the healthy groups, and those that raised an alarm before their fault.
func (s DefaultsScorecard) faultless() []HealthyOutcome {
	all := slices.Clone(s.Healthy)
	for _, o := range s.Outcomes {
		if len(o.Before.Alarms) > 0 {
			o.Before.Group += ", before its fault"
			all = append(all, o.Before)
		}
	}
	return all
}

// Missed describes each target that the run fell short of.
func (r DefaultsResult) Missed() []string {
	var missed []string
	for _, card := range r.Scorecards {
		t := card.totals()
		if 100*t.right < defaultsTarget*t.scored {
			missed = append(missed, fmt.Sprintf("%s, %d of %d cells are right, under %d%%", card.Name(), t.right, t.scored, defaultsTarget))
		}
		if t.green > 0 {
			missed = append(missed, fmt.Sprintf("%s, a group was green past its deadline %d times", card.Name(), t.green))
		}
		if t.alarms > 0 {
			missed = append(missed, fmt.Sprintf("%s, a group with no fault showed an alarm %d times", card.Name(), t.alarms))
		}
		if len(card.NeverGreen) > 0 {
			missed = append(missed, fmt.Sprintf("%s, these were never healthy or idle: %s", card.Name(), strings.Join(card.NeverGreen, ", ")))
		}
	}
	return missed
}

// Report returns the result as text for a terminal.
func (r DefaultsResult) Report() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	alike, skipped := map[string][]string{}, map[string][]string{}
	for _, card := range r.Scorecards {
		card.writeCells(w)
		writeHealthy(w, card.Name(), card.faultless())
		for _, o := range card.Outcomes {
			if why := o.defaultsExpectation(card.Metrics).why; why != "" {
				alike[why] = append(alike[why], o.String())
			}
		}
	}
	for cell, reason := range r.NotApplicable {
		skipped[reason] = append(skipped[reason], cell.String())
	}
	writeReasons(w, "Cannot be told apart", alike)
	writeReasons(w, "Not applicable", skipped)
	fmt.Fprint(w, "Only JVM clients have metrics. java-assigned and java-no-commit leave no sign of their progress in Kafka,\n",
		"so only the watcher with metrics is scored on them. The other must still not call them green.\n\n")
	for _, card := range r.Scorecards {
		card.writeTotals(w)
	}
	for _, missed := range r.Missed() {
		fmt.Fprintf(w, "Target missed: %s.\n", missed)
	}
	_ = w.Flush() // a strings.Builder cannot fail
	return text.String()
}

func writeReasons(w io.Writer, heading string, cellsByReason map[string][]string) {
	for _, reason := range slices.Sorted(maps.Keys(cellsByReason)) {
		cells := slices.Sorted(slices.Values(distinct(cellsByReason[reason])))
		fmt.Fprintf(w, "%s: %s: %s.\n", heading, strings.Join(cells, ", "), reason)
	}
}

func (s DefaultsScorecard) writeCells(w io.Writer) {
	fmt.Fprintf(w, "Cells %s. Times count from the injection. DUE counts the collections from the deadline to the healing.\n\n", s.Name())
	fmt.Fprintln(w, "CELL\tEXPECTED\tSCORE\tNAMED SINCE\tDEADLINE\tDUE\tONLY A NOTICE\tGREEN\tEARLY GREEN\tRECOVERED\tWRONG ANSWERS\tFLAW")
	for _, o := range s.Outcomes {
		since := "-"
		if o.Named > 0 {
			since = seconds(o.Since)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%d\t%d\t%d\t%d\t%t\t%s\t%s\n", o.Cell, o.Expected, o.grade(), since, seconds(o.Deadline),
			o.Due, o.Notices, o.Green, o.EarlyGreen, o.Recovered, formatCounts(o.Wrong), o.Flaw)
	}
	fmt.Fprintln(w)
}

func (o DefaultsOutcome) grade() string {
	switch {
	case o.Unseen:
		return "unseen"
	case !o.Scored():
		return "not due"
	case o.Right():
		return "right"
	default:
		return "WRONG"
	}
}

func (s DefaultsScorecard) writeTotals(w io.Writer) {
	t := s.totals()
	fmt.Fprintf(w, "Totals %s:\n", s.Name())
	if t.scored > 0 {
		fmt.Fprintf(w, "  %d of %d cells right (%.1f%%, target %d%%); %d of the %d were green again at the end\n",
			t.right, t.scored, 100*float64(t.right)/float64(t.scored), defaultsTarget, t.recovered, t.scored)
	}
	if unscored := len(s.Outcomes) - t.scored; unscored > 0 {
		fmt.Fprintf(w, "  not scored: %d cells that need metrics, and %d healed before their deadline\n", t.unseen, unscored-t.unseen)
	}
	fmt.Fprintf(w, "  %d green collections past a deadline (target 0), and %d before one but after a stall was due\n", t.green, t.earlyGreen)
	fmt.Fprintf(w, "  %d healthy groups for %s: %d collections with an alarm (target 0)\n", len(s.Healthy), s.Watched.Round(time.Second), t.alarms)
}

func defaultsTraceHeading(in injection, polls []poll, metrics bool) (string, []note) {
	o := in.scoreDefaults(polls, metrics)
	marks := []note{{in.injected.Add(o.Deadline), "drill", "DEADLINE"}}
	if o.Named > 0 {
		marks = append(marks, note{in.injected.Add(o.Since), "drill", "NAMED from here until healed"})
	}
	return fmt.Sprintf("%s: expected %s from %s after %s. %s", o.grade(), o.Expected, seconds(o.Deadline), utc(in.injected), o.Flaw), marks
}

// faultTimes lists each fault's times, and its answer without metrics, separated by tabs.
func faultTimes(all []injection) string {
	var text strings.Builder
	text.WriteString("group\tinjected\tin_place\tdeadline\thealed\texpected\tpartition\toffset\n")
	for _, in := range all {
		e, record := in.defaultsExpectation(false), "-\t-"
		if in.Fault == Poison {
			record = fmt.Sprintf("%d\t%d", in.partition, in.offset)
		}
		fmt.Fprintf(&text, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", in.group, utc(in.injected), utc(in.inPlace),
			utc(in.inPlace.Add(e.signal+defaultAllowance)), utc(in.healed), e, record)
	}
	return text.String()
}

func utc(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}
