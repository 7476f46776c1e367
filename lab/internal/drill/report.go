package drill

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// flawed is the confusion matrix's column for the expected verdict with a wrong detail.
const flawed = "flawed"

// Report returns the result as text for a terminal.
func (r Result) Report() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, card := range r.Scorecards {
		card.writeCells(w)
		card.writeMatrix(w)
		writeHealthy(w, card.Name(), card.Healthy)
	}
	for cell, reason := range r.NotApplicable {
		fmt.Fprintf(w, "Not applicable: %s: %s.\n", cell, reason)
	}
	fmt.Fprint(w, "Only the Java clients have metrics: librdkafka and sarama look the same to both watchers.\n\n")
	for _, card := range r.Scorecards {
		card.writeTotals(w)
	}
	for _, missed := range r.Missed() {
		fmt.Fprintf(w, "Target missed: %s.\n", missed)
	}
	_ = w.Flush() // a strings.Builder cannot fail
	return text.String()
}

func (s Scorecard) writeCells(w io.Writer) {
	fmt.Fprintf(w, "Cells %s. Times count from the injection.\n\n", s.Name())
	fmt.Fprintln(w, "CELL\tEXPECTED\tSCORE\tAFTER\tDEADLINE\tAT THE DEADLINE\tOTHER ALARMS\tFLAW")
	for _, o := range s.Outcomes {
		after := "-"
		if o.Found {
			after = seconds(o.After)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", o.Cell, o.Expected, o.grade(), after,
			seconds(o.Deadline), o.AtDeadline, strings.Join(o.OtherAlarms, ", "), o.Flaw)
	}
	fmt.Fprintln(w)
}

func (o Outcome) grade() string {
	switch {
	case o.Right():
		return "right"
	case o.Found:
		return "LATE"
	default:
		return "WRONG"
	}
}

// matrixColumn returns the outcome's column in the confusion matrix.
func (o Outcome) matrixColumn() string {
	switch {
	case o.Right():
		return o.Expected
	case o.AtDeadline == o.Expected:
		return flawed
	default:
		return o.AtDeadline
	}
}

func (s Scorecard) writeMatrix(w io.Writer) {
	var expected, given []string
	counts := map[[2]string]int{}
	for _, o := range s.Outcomes {
		expected, given = append(expected, o.Expected), append(given, o.matrixColumn())
		counts[[2]string{o.Expected, o.matrixColumn()}]++
	}
	columns := distinct(slices.Concat(expected, given))

	fmt.Fprintf(w, "Confusion %s. A row is the expected verdict; a miss counts under the verdict at its deadline.\n\n", s.Name())
	fmt.Fprintf(w, "\t%s\n", strings.Join(columns, "\t"))
	for _, row := range distinct(expected) {
		fmt.Fprint(w, row)
		for _, column := range columns {
			count := "."
			if n := counts[[2]string{row, column}]; n > 0 {
				count = strconv.Itoa(n)
			}
			fmt.Fprint(w, "\t", count)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w)
}

func writeHealthy(w io.Writer, watcher string, outcomes []HealthyOutcome) {
	notAlwaysHealthy := slices.DeleteFunc(slices.Clone(outcomes), func(c HealthyOutcome) bool { return len(c.Alarms)+len(c.OtherVerdicts) == 0 })
	if len(notAlwaysHealthy) == 0 {
		return
	}
	fmt.Fprintf(w, "Healthy groups that were ever called anything else %s, in polls.\n\n", watcher)
	fmt.Fprintln(w, "GROUP\tHEALTHY OR IDLE\tALARMS\tOTHER VERDICTS")
	for _, c := range notAlwaysHealthy {
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\n", c.Group, c.HealthyOrIdle, formatCounts(c.Alarms), formatCounts(c.OtherVerdicts))
	}
	fmt.Fprintln(w)
}

func (s Scorecard) writeTotals(w io.Writer) {
	var stillRight, withOtherAlarm, withAlarm, withOtherVerdict int
	for _, o := range s.Outcomes {
		if o.Right() && o.AtDeadline == o.Expected {
			stillRight++
		}
		withOtherAlarm += min(1, len(o.OtherAlarms))
	}
	for _, c := range s.Healthy {
		withAlarm += min(1, len(c.Alarms))
		withOtherVerdict += min(1, len(c.OtherVerdicts))
	}
	fmt.Fprintf(w, "Totals %s:\n", s.Name())
	if all := len(s.Outcomes); all > 0 {
		fmt.Fprintf(w, "  %d of %d cells right (%.1f%%, target %d%%), %d of them still so at the deadline; %d with another alarm\n",
			s.right(), all, 100*float64(s.right())/float64(all), s.target(), stillRight, withOtherAlarm)
	}
	fmt.Fprintf(w, "  %d healthy groups for %s: %d with an alarm (target 0), %d with another verdict\n",
		len(s.Healthy), s.Watched.Round(time.Second), withAlarm, withOtherVerdict)
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func formatCounts(counts map[string]int) string {
	var parts []string
	for _, verdict := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
	}
	return strings.Join(parts, ", ")
}

// distinct removes duplicates and keeps the order.
func distinct(names []string) []string {
	var kept []string
	for _, name := range names {
		if !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}
