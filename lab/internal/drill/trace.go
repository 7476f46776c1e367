package drill

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// note is an entry of a trace.
type note struct {
	at           time.Time
	source, text string
}

// headingFunc returns the first line of a fault's trace, and the times to mark in it.
type headingFunc func(in injection, polls []poll, metrics bool) (string, []note)

// writeFile writes a file of the trace, if there is one.
func (d *drill) writeFile(name, text string) error {
	if d.TraceDir == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(d.TraceDir, name), []byte(text), 0o600)
}

// writeTrace writes the report, a file for each watcher, and one for each group and watcher.
func (d *drill) writeTrace(report string, heading headingFunc) error {
	if d.TraceDir == "" {
		return nil
	}
	var errs []error
	write := func(name, text string) { errs = append(errs, d.writeFile(name+".txt", text)) }
	write("report", report)
	for _, w := range d.watchers {
		polls := w.polls()
		if len(polls) == 0 {
			continue
		}
		suffix := "." + strings.ReplaceAll(watcherName(w.metrics), " ", "-")
		write("watcher"+suffix, "Log: "+w.server.LogPath()+"\n"+timeline(polls[0].at, watcherNotes(polls)))
		for _, g := range groupsOf(d.env.scenarios) {
			write(g.name+suffix, g.trace(polls, w.metrics, heading))
		}
	}
	return errors.Join(errs...)
}

func (g *group) trace(polls []poll, metrics bool, heading headingFunc) string {
	notes := append(g.notesSoFar(), groupNotes(g.name, polls)...)
	if g.injection.inPlace.IsZero() {
		return timeline(polls[0].at, notes)
	}
	line, marks := heading(g.injection, polls, metrics)
	return line + "\n" + timeline(g.injection.injected, append(notes, marks...))
}

func traceHeading(in injection, polls []poll, _ bool) (string, []note) {
	o := in.score(polls)
	marks := []note{{in.deadline(), "drill", "DEADLINE"}}
	if o.Found {
		marks = append(marks, note{in.injected.Add(o.After), "drill", "FOUND"})
	}
	return fmt.Sprintf("%s: expected %s within %s; the victim is on %s. %s", o.grade(), o.Expected, seconds(o.Deadline), in.host, o.Flaw), marks
}

// timeline formats notes in time order. Each has the time of day, to match against
// logs, and the seconds since zero.
func timeline(zero time.Time, notes []note) string {
	slices.SortStableFunc(notes, func(a, b note) int { return a.at.Compare(b.at) })
	var text strings.Builder
	for _, n := range notes {
		fmt.Fprintf(&text, "%s %+7.1f %-9s %s\n", n.at.Format("15:04:05.0"), n.at.Sub(zero).Seconds(), n.source, n.text)
	}
	return text.String()
}

// changes collects notes, skipping those that the previous poll also produced.
type changes struct {
	notes       []note
	at          time.Time
	before, now map[string]bool
}

func (c *changes) nextPoll(at time.Time) { c.at, c.before, c.now = at, c.now, map[string]bool{} }

func (c *changes) add(source, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	c.now[source+text] = true
	if !c.before[source+text] {
		c.notes = append(c.notes, note{c.at, source, text})
	}
}

func groupNotes(name string, polls []poll) []note {
	var c changes
	for _, p := range polls {
		c.nextPoll(p.at)
		g, listed := p.groups[name]
		if !listed {
			c.add("VERDICT", absent)
			continue
		}
		c.add("VERDICT", "%s (%s) %s%s", g.Verdict, g.Severity, g.Summary, troubleLocation(g.Trouble))
		for _, symptom := range g.Symptoms {
			c.add("symptom", "%s (%s)", symptom.Verdict, symptom.Severity)
		}
		for _, fact := range g.Facts {
			c.add("fact", "%s (%s)", fact.Text, fact.Evidence)
		}
		for _, advice := range g.Advice {
			c.add("advice", "%s", advice.Text)
		}
		for _, f := range p.findings {
			if f.ID == g.FindingID || slices.Contains(f.Groups, name) {
				c.add("finding", "%s %s: %s", f.ID, f.Cause, f.Title)
			}
		}
		for _, d := range g.Departures {
			c.add("departure", "%s on %s at %s, %s: %s", d.Member, d.Host, d.At.Local().Format("15:04:05.0"), d.Cause, d.Basis)
		}
		c.add("figures", "%s", formatFigures(g))
	}
	return c.notes
}

func troubleLocation(t product.Trouble) string {
	if t == (product.Trouble{}) {
		return ""
	}
	return fmt.Sprintf(" [member=%s host=%s partition=%s offset=%s]", t.Member, t.Host, t.Partition, t.Offset)
}

// formatFigures returns the figures behind the group's verdict, on one line.
func formatFigures(g product.Group) string {
	var line strings.Builder
	fmt.Fprintf(&line, "%s epoch=%s lag=%s behind=%s", g.State, g.Epoch, g.Lag, rounded(g.BehindSeconds))
	for _, p := range g.Partitions {
		fmt.Fprintf(&line, " p%d=%s/%s", p.Partition, p.Commit, p.End)
	}
	for _, m := range g.Members {
		fmt.Fprintf(&line, " | %s partitions=%d heartbeat=%s poll=%s commit=%s", m.Host, m.PartitionCount,
			formatTimer(m.Heartbeat), formatTimer(m.Poll), rounded(m.LastCommitSeconds))
	}
	return line.String()
}

func formatTimer(t product.Timer) string {
	return fmt.Sprintf("%s/%s(%s)", rounded(t.CurrentSeconds), rounded(t.LimitSeconds), t.CurrentEvidence.Kind)
}

func rounded(m product.Maybe[float64]) string {
	if !m.Known {
		return "?"
	}
	return fmt.Sprintf("%.0f", m.Value)
}

func watcherNotes(polls []poll) []note {
	var c changes
	for _, p := range polls {
		c.nextPoll(p.at)
		c.notes = append(c.notes, note{p.at, "cycle", fmt.Sprintf("%.2f s, %d groups, %d findings", p.cycleSeconds, len(p.groups), len(p.findings))})
		for _, s := range p.sources {
			c.add("source", "%s is %s: %s", s.Name, s.State, cmp.Or(s.Detail, "no detail"))
		}
		for _, f := range p.findings {
			c.add("finding", "%s %s (%s) broker=%s groups=%v", f.ID, f.Cause, f.Severity, f.Broker, f.Groups)
		}
	}
	return c.notes
}
