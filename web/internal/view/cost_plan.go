package view

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

func (c *Cost) toSave() format.Figure {
	if !c.Total.Sized() {
		return c.Cost(&c.Total)
	}
	f, _ := savingAmount(c.plan.Saving, c.Price.Currency)
	if c.plan.Monthly > 0 {
		f.Basis = "the sum of the plan's steps"
	}
	return f
}

// savingAmount returns a monthly saving, with a note on any uncertain part.
func savingAmount(s plan.Saving, currency string) (f format.Figure, note string) {
	f = format.Figure{Text: s.Monthly.In(currency), Evidence: s.Evidence(), Basis: "the observed traffic, at this rate for a month"}
	switch {
	case s.Possible == 0:
		return f, "a month"
	case s.Monthly == 0:
		f.Text, f.Basis = "≈ "+s.Possible.In(currency), "an estimate; a zone or a setting is not known, so none of it is certain"
		return f, "a month; not certain"
	}
	f.Text = "≥ " + f.Text
	if s.Possible < s.Monthly/100 { // too little to be worth a second figure
		return f, "a month"
	}
	return f, "a month; about " + (s.Monthly + s.Possible).In(currency) + " expected"
}

func (c *Cost) avoidableShares() []ui.Segment {
	cut := c.Avoidability(c.plan.Monthly, c.plan.Possible)
	segment := func(label, class string, l *pricing.Line) ui.Segment {
		return ui.Segment{Label: label, Text: c.cents(l.MonthlyCents), Class: class, Share: float64(l.Billed) / float64(c.Total.Billed)}
	}
	return []ui.Segment{
		segment("The plan saves", "shade-3", &cut.Avoidable),
		segment("It may also save", "by-unknown", &cut.Undetermined),
		segment("Remaining cost", "shade-1", &cut.Unavoidable),
	}
}

func (c *Cost) avoidableNote(s *ui.Scope) string {
	if s.Team != "" && slices.ContainsFunc(c.plan.Actions, func(a plan.Action) bool { return a.Topic != "" }) {
		return "A change to this team's topics also lowers the bills of the teams that read them, so its plan can save more than it pays."
	}
	return "No setting stops replication from crossing zones, nor keyed records that are sent to a leader in another zone."
}

// planTable has one cell for each action, and a row of fields for its CSV file.
func planTable(s *ui.Scope, p *plan.Plan, address string) *table.Table {
	type action = plan.Action
	text := table.TextField[action]
	number := func(title string, value func(*action) float64) table.Field[action] {
		return table.NumberField(title, func(a *action) (float64, bool) { return value(a), true })
	}
	first := slices.IndexFunc(p.Actions, func(a action) bool { return a.Monthly+a.Possible > 0 })
	return table.Spec[action]{
		ID: "savings", Noun: "step",
		SearchText: func(a *action) []string { return a.Groups },
		Columns: []table.Column[action]{{
			Cell: func(a *action) templ.Component { return planStep(s, p, a, address, a == &p.Actions[max(first, 0)]) },
			Fields: []table.Field[action]{
				number("Step", func(a *action) float64 { return float64(a.Rank) }),
				text("Action", func(a *action) string { return a.Title }),
				text("Kind", func(a *action) string { return string(a.Kind) }),
				text("Owner", func(a *action) string { return a.Owner }),
				text("Service", func(a *action) string { return a.Service.String() }),
				text("Group", func(a *action) string { return a.Group }),
				text("Topic", func(a *action) string { return a.Topic }),
				text("Needs steps", func(a *action) string { return joinRanks(a.Needs) }),
				number("GiB a month", func(a *action) float64 { return a.Bytes.Low / pricing.GiB }),
				number("Price of a GiB", func(*action) float64 { return p.Price.PerGiB }),
				number("Saving a month", func(a *action) float64 { return a.Monthly.Amount() }),
				number("Possibly more", func(a *action) float64 { return a.Possible.Amount() }),
				text("Currency", func(*action) string { return p.Price.Currency }),
				text("Evidence", func(a *action) string { return a.Evidence().String() }),
				text("What to do", stepsAsText),
				text("The catch", func(a *action) string { return a.Catch.String() }),
			},
		}},
	}.Apply(s.URL, p.Actions)
}

func joinRanks(ranks []int) string {
	texts := make([]string, len(ranks))
	for i, rank := range ranks {
		texts[i] = strconv.Itoa(rank)
	}
	return strings.Join(texts, " ")
}

func stepsAsText(a *plan.Action) string {
	var parts []string
	for _, step := range a.Steps {
		parts = append(parts, step.Text)
		for _, snippet := range step.Snippets {
			parts = append(parts, snippet.Label+": "+strings.Join(snippet.Lines, " "))
		}
	}
	return strings.Join(parts, " ")
}

func (c *Cost) achievedTable(s *ui.Scope) *table.Table {
	type row = plan.Achievement
	money := func(title string, value func(*row) float64, rule string) table.Column[row] {
		return figureColumn(title, func(a *row) cluster.Figure[float64] { return cluster.Infer(value(a), cluster.Exact, rule) }, c.Money)
	}
	level := func(title, shareTitle string, value func(*row) float64) table.Column[row] {
		share := func(a *row) cluster.Figure[float64] {
			if a.Kind.ChangesSize() {
				return cluster.Missing[float64]("the size of records changed, not their route")
			}
			return cluster.Infer(value(a), cluster.Exact, "the share of the bytes that crossed zones")
		}
		text := func(a *row) string {
			if a.Kind.ChangesSize() {
				return human.Bytes(value(a)) + " a record"
			}
			return human.Percent(value(a)) + " crossed"
		}
		return table.Column[row]{
			Title: title, Right: true, Cell: func(a *row) templ.Component { return ui.Text(text(a)) },
			Fields: table.FigureFields(shareTitle, share), Appended: []table.Field[row]{table.TextField(title, text)},
		}
	}
	return table.Spec[row]{
		ID: "achieved", Noun: "saving",
		Columns: []table.Column[row]{
			{
				Title:    "What was done",
				Text:     (*row).Title,
				Cell:     func(a *row) templ.Component { return ui.Name(a.Title(), subjectLink(s, a.Group, a.Topic)) },
				Fields:   []table.Field[row]{table.TextField("Group", func(a *row) string { return a.Group })},
				Appended: []table.Field[row]{table.TextField("What was done", (*row).Title)},
			},
			textColumn("Team", func(a *row) string { return a.Team }, ui.Muted),
			table.AppendedInCSV(table.Column[row]{
				Title:  "Done at",
				Fields: []table.Field[row]{table.TimeField("Done at", func(a *row) time.Time { return a.Since })},
				Cell: func(a *row) templ.Component {
					if a.Since.IsZero() {
						return ui.Muted("since the previous range")
					}
					return ui.Text(format.Timestamp(a.Since, c.zone))
				},
			}),
			level("Before it", "Crossed before", func(a *row) float64 { return a.Before }),
			level("Since then", "Crossed since", func(a *row) float64 { return a.After }),
			money("Saved in this range", func(a *row) float64 { return a.Saved }, "the drop after the change, multiplied by the traffic since then"),
			money("A month", func(a *row) float64 { return a.Monthly }, "that saving, at this rate for a month"),
		},
	}.Apply(s.URL, c.achieved)
}

func subjectLink(s *ui.Scope, group, topic string) string {
	if group != "" {
		return s.GroupLink(group)
	}
	return batchingLink(s, topic)
}
