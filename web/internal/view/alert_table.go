package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// silenceTable lists silences, those in force first.
func (a *Alerts) silenceTable(operator bool) *table.Table {
	type silence = alert.Silence
	now := a.Scope.Now
	until := func(s *silence) (text, note string) {
		switch {
		case s.Active(now):
			return format.ShortTime(s.Until, now), ""
		case s.EndedBy != "":
			return "Ended " + format.Ago(s.Until, now), "by " + s.EndedBy
		}
		return "Expired " + format.Ago(s.Until, now), ""
	}
	spec := table.Spec[silence]{
		ID: "silences", Noun: "silence",
		Order:    func(x, y *silence) int { return y.Until.Compare(x.Until) },
		Foldable: func(s *silence) bool { return !s.Active(now) }, FoldedAs: "that ended",
		Columns: []table.Column[silence]{
			nameColumn("Covers", silenceScope, noLink),
			textColumn("Why", func(s *silence) string { return s.Why }, ui.Prose),
			withFields(withNote(nameColumn("Who", func(s *silence) string { return s.By }, noLink), func(s *silence) string { return format.Ago(s.At, now) }),
				table.TimeField("Since", func(s *silence) time.Time { return s.At })),
			{
				Title:    "Until",
				Fields:   []table.Field[silence]{table.TimeField("Until", func(s *silence) time.Time { return s.Until })},
				Appended: []table.Field[silence]{table.TextField("Ended by", func(s *silence) string { return s.EndedBy })},
				Cell: func(s *silence) templ.Component {
					text, note := until(s)
					if s.Active(now) {
						return ui.Text(text)
					}
					return ui.WithNote(ui.Muted(text), note)
				},
				Number: func(s *silence) (float64, bool) { return float64(s.Until.Unix()), true },
			},
		},
	}
	if operator {
		spec.Columns = append(spec.Columns, table.Column[silence]{
			Title: "Action",
			Cell:  func(s *silence) templ.Component { return endSilence(a, s, "") },
		})
	}
	return spec.Apply(a.Scope.URL, teamSilences(a.Scope, a.Silences))
}

// teamSilences returns the silences that concern the chosen team.
func teamSilences(s *ui.Scope, all []alert.Silence) []alert.Silence {
	return slices.DeleteFunc(slices.Clone(all), func(one alert.Silence) bool { return !one.Concerns(s.Whole, s.Team) })
}

func silenceScope(s *alert.Silence) string {
	var parts []string
	if s.Title != "" {
		parts = append(parts, s.Title)
	}
	if s.Groups != "" {
		parts = append(parts, "Groups "+s.Groups)
	}
	if s.Team != "" {
		parts = append(parts, "Team "+s.Team)
	}
	return cmp.Or(strings.Join(parts, ", "), "The whole cluster")
}

// resolvedTable lists the alerts that are over.
func (a *Alerts) resolvedTable() *table.Table {
	type row = alert.Alert
	kind := func(one *row) string { return format.Label(one.KindInWords()) }
	note := func(one *row) string {
		if one.Deleted {
			return one.Severity.String() + ", until the group was deleted"
		}
		return one.Severity.String()
	}
	return table.Spec[row]{
		ID: "resolved", Noun: "alert",
		Foldable: func(*row) bool { return true }, FoldedAs: "from earlier",
		Columns: []table.Column[row]{
			linkColumn("Alert", func(one *row) string { return one.Title }, func(one *row) string { return a.Scope.ZonedLink(one.Path) }),
			withDetail(textColumn("Kind", kind, ui.Text), "Severity", note),
			numberColumn("Lasted", func(one *row) string { return format.Elapsed(one.Since, one.Ended) },
				func(one *row) (float64, bool) { return one.Ended.Sub(one.Since).Seconds(), true }),
			agoColumn("Resolved", a.Scope.Now, func(one *row) time.Time { return one.Resolved }),
		},
	}.ApplyTo(a.Scope.URL, slices.Clone(a.Resolved))
}

// messageTable lists the messages of the outbox that concern the chosen team.
func (a *Alerts) messageTable() *table.Table {
	type row = alert.Delivery
	deliveries := slices.DeleteFunc(slices.Clone(a.Deliveries), func(d row) bool { return !d.Notice.Concerns(a.Scope.Team) })
	messageKind := func(d *row) string {
		switch n := &d.Notice; {
		case n.Test:
			return "Test"
		case n.State == alert.Firing:
			return format.Label(n.Severity.String()) + ", " + n.KindInWords()
		}
		return format.Label(d.Notice.State)
	}
	return table.Spec[row]{
		ID: "messages", Noun: "message",
		Foldable: func(d *row) bool { return d.Outcome == alert.Sent || d.Outcome == alert.Dropped }, FoldedAs: "sent or dropped",
		Columns: []table.Column[row]{
			linkColumn("About", func(d *row) string { return d.Notice.Title }, func(d *row) string { return a.Scope.ZonedLink(d.Notice.Path) }),
			textColumn("News", messageKind, ui.Text),
			textColumn("Channel", func(d *row) string { return joinWords(d.Notice.Notified.Channel, d.Notice.Mailbox) }, ui.Text),
			withFields(table.Column[row]{Title: "Delivery", Cell: a.delivery, Text: func(d *row) string { return string(d.Outcome) }},
				countField("Attempts", func(d *row) int { return d.Attempts }), table.TextField("Failure", func(d *row) string { return d.Failure })),
			agoColumn("When", a.Scope.Now, func(d *row) time.Time { return d.Notice.At }),
		},
	}.Apply(a.Scope.URL, deliveries)
}

func (a *Alerts) delivery(d *alert.Delivery) templ.Component {
	if d.Outcome == alert.Queued && d.Attempts > 0 {
		return ui.WithNote(ui.Badge(format.Warning, fmt.Sprintf("Attempt %d in %s", d.Attempts+1, format.Elapsed(a.Scope.Now, d.Due))), d.Failure)
	}
	if d.Outcome == alert.Dropped {
		return ui.WithNote(ui.Badge(format.Plain, "Dropped"), "It was out of date before it could be sent")
	}
	return ui.WithNote(ui.Badge(outcomeStatuses[d.Outcome], format.Label(d.Outcome)), d.Failure)
}
