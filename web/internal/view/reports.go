package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// reportPath returns the route of a report. which is report.SoFar, Latest or Between.
func reportPath(s *ui.Scope, which string) string {
	return link.Cluster(s.Cluster.Name) + ui.Reports.Path + "/" + which
}

// LatestReport says what the newest issued week cost.
func LatestReport(e *report.Entry) string {
	if e.Cost == nil {
		return "The cost of the latest week is unknown"
	}
	return "The latest week cost " + e.Total() + " in all"
}

// reportTable lists every revision of every week.
func reportTable(s *ui.Scope, entries []report.Entry) *table.Table {
	type entry = report.Entry
	path := func(e *entry) string {
		return s.Link(report.Path(s.Cluster.Name, e.Period.FirstDay, e.Revision, s.Team))
	}
	cost := func(e *entry) (float64, bool) {
		if e.Cost == nil {
			return 0, false
		}
		return e.Cost.Amount(), true
	}
	issued := unsortedColumn("Issued", func(e *entry) string { return e.MadeAt.In(s.Zone()).Format("2 Jan 2006, 15:04") }, ui.Muted)
	issued.Fields = []table.Field[entry]{table.TimeField("Issued", func(e *entry) time.Time { return e.MadeAt })}
	return table.Spec[entry]{
		Noun: "report",
		Columns: []table.Column[entry]{
			{
				Title: "Week",
				Cell: func(e *entry) templ.Component {
					return ui.WithNote(ui.Name(e.Period.String(), path(e)), revisionNote(e))
				},
				Text:     func(e *entry) string { return string(e.Period.FirstDay) },
				Appended: []table.Field[entry]{countField("Revision", func(e *entry) int { return e.Revision }), table.TextField("Note", revisionNote)},
			},
			{
				Title: "Cost", Right: true, Number: cost,
				Fields:   []table.Field[entry]{table.NumberField("Cost", cost)},
				Appended: []table.Field[entry]{table.TextField("Currency", func(e *entry) string { return e.Currency })},
				Cell: func(e *entry) templ.Component {
					if e.Cost == nil || e.Superseded {
						return ui.Muted(e.Total())
					}
					return ui.Text(e.Total())
				},
			},
			numberColumn("Observed", func(e *entry) string { return report.Percent(e.Observed) }, func(e *entry) (float64, bool) { return e.Observed, true }),
			issued,
			{Title: "Delivery", Value: deliveryText, Cell: func(e *entry) templ.Component { return deliveries(e, s.Team) }},
			{Title: "Download", Cell: func(e *entry) templ.Component { return downloads(path(e)) }},
		},
		SearchText: func(e *entry) []string { return []string{e.Period.String(), string(e.Reason)} },
	}.Apply(s.URL, entries)
}

func revisionNote(e *report.Entry) string {
	switch {
	case e.Superseded:
		return fmt.Sprintf("Revision %d, superseded", e.Revision)
	case e.Revision > 1:
		return fmt.Sprintf("Revision %d: %s", e.Revision, e.Reason)
	}
	return ""
}

func deliveryBadge(d *report.Delivery) (format.Status, string) {
	label := format.Capitalize(d.Label())
	switch {
	case d.State == report.Sent && d.Failure == "":
		return format.Good, label
	case d.State == report.Skipped:
		return format.Notice, label
	}
	return format.Warning, label
}

// listedDeliveries folds the teams' reports that arrived into a count, except the chosen team's.
func listedDeliveries(e *report.Entry, team string) (listed []report.Delivery, teamsReached int) {
	for _, d := range e.Deliveries {
		if status, _ := deliveryBadge(&d); status == format.Good && d.Team != "" && !strings.EqualFold(string(d.Team), team) {
			teamsReached++
		} else {
			listed = append(listed, d)
		}
	}
	return listed, teamsReached
}

func archiveNote(team string) string {
	const unchanging = "A report never changes once it is issued. A correction is issued as a new revision."
	if team == "" {
		return unchanging + " In a report, choose a team's name to open that team's report."
	}
	return unchanging + " The costs here are those of all teams; the links lead to the report of team " + format.Name(team) + "."
}

func deliveryText(e *report.Entry) (text string) {
	for _, d := range e.Deliveries {
		_, label := deliveryBadge(&d)
		text = joinWords(text, label, d.Failure.String())
	}
	return cmp.Or(text, format.Capitalize(e.Delivery()))
}
