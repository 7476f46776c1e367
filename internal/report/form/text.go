package form

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/rackpulse/rackpulse/internal/report"
)

const (
	textTeams, textActions = 20, 10
	textName               = 120
)

// writeText is for terminals, and for mail clients without HTML.
func writeText(r *report.Report) ([]byte, error) {
	var out bytes.Buffer
	// Amounts come first and are aligned right, so no name can push them out of line.
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight)
	paragraph := func(text string) {
		if text != "" {
			fmt.Fprintf(w, "\n%s\n", text)
		}
	}
	heading := func(title string, items int) {
		if items > 0 {
			paragraph(title)
		}
	}
	item := func(amount, format string, args ...any) {
		fmt.Fprintf(w, "%s\t  %s\n", amount, fmt.Sprintf(format, args...))
	}

	fmt.Fprintf(w, "%s\n%s\n", r.Title(), r.Status())
	if r.Reason != "" {
		fmt.Fprintf(w, "Reason: %s\n", r.Reason)
	}
	paragraph(r.Price.Warning())
	paragraph(r.Headline())
	if outlook := r.Outlook(); outlook != "" {
		fmt.Fprintln(w, outlook)
	}

	if r.Change != nil {
		paragraph("Why it changed")
		item(r.TotalBefore(), "%s", r.PreviousLabel())
		for _, p := range r.Parts() {
			item(r.Signed(p.Amount), "%s: %s", p.Name, p.Meaning)
		}
		item(r.Cost(r.Total), "%s", r.PeriodLabel())
	}
	noun, owners := r.Owners()
	heading("By "+noun, len(owners))
	for _, l := range report.Top(owners, textTeams) {
		item(r.Cost(&l), "%s", l.Name.Short(textName))
	}
	if r.Team == "" && r.HasServices() {
		paragraph("By service")
		for _, l := range report.Top(r.Services, textTeams) {
			item(r.Cost(&l), "%s", l.FullName().Short(textName))
		}
	}
	heading("Largest changes", len(r.Movers))
	for _, m := range r.Movers {
		item(r.Signed(m.Cost-m.Previous), "%s %s (%s)", m.Kind, m.Name.Short(textName), m.Team)
	}
	heading("What would save the most per month", len(r.Actions))
	shown, rest := r.Highlights(textActions)
	for _, a := range shown {
		item(r.MonthlySaving(&a), "%s (%s)", a.Numbered(a.Title.Short(textName)), a.Owner)
		if calculation := r.Calculation(&a); calculation != "" {
			item("", "   %s", calculation)
		}
	}
	if len(rest) > 0 {
		what, saving := r.More(rest)
		item(saving, "%s", what)
	}
	paragraph(strings.TrimSpace(r.ActionsNote() + " " + strings.Join(r.PlanNotes, " ")))
	heading("Savings achieved", len(r.Achieved))
	for _, a := range r.Achieved {
		item(r.Money(a.Saved), "%s (%s): %s", a.Title().Short(textName), a.Team, a.Effect())
	}
	paragraph(r.Reliability())
	paragraph(r.Price.Rate())
	err := w.Flush()
	return out.Bytes(), err
}
