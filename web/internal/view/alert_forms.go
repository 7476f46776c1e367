package view

import (
	"cmp"
	"strings"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// NoteForm holds the fields of a form that acknowledges or silences, as they were typed.
type NoteForm struct {
	Alert   string // the alert's id; empty for a silence of groups, a team or the cluster
	Finding string // the id of the finding to return to; empty for the Alerts page

	By, Why, For string
	Groups, Team string
	Confirm      string // see Confirmation

	Mistake *alert.RequestError
}

var noteDurations = []struct{ value, label string }{
	{"30m", "30 minutes"}, {"2h", "2 hours"}, {"8h", "8 hours"}, {"24h", "1 day"}, {"72h", "3 days"}, {"168h", "1 week"}, {"720h", "30 days"},
}

func (f *NoteForm) duration() string { return cmp.Or(f.For, "2h") }

func (f *NoteForm) id() string { return "note-" + cmp.Or(f.Alert, "silence") }

// Confirmation is the value of the form's checkbox. It names the scope, so that a tick does not
// confirm what is typed after it.
func (f *NoteForm) Confirmation() string { return f.Team + "/" + f.Groups }

// Coverage returns what the form's silence would cover.
func (f *NoteForm) Coverage(a *Alerts) alert.Coverage {
	return a.Coverage(a.Scope.Whole, alert.Silence{Groups: f.Groups, Team: f.Team})
}

func (f *NoteForm) mistakeIn(field string) bool { return f.Mistake != nil && f.Mistake.Field == field }

func (f *NoteForm) invalid(field string) templ.Attributes {
	if !f.mistakeIn(field) {
		return nil
	}
	return templ.Attributes{"aria-invalid": "true", "autofocus": true}
}

// coverageText says what a silence would cover. The page lists the first few groups after it.
func coverageText(c alert.Coverage) string {
	alerts := "no open alert"
	if c.OpenAlerts > 0 {
		alerts = human.Count(c.OpenAlerts, "open alert")
	}
	switch {
	case c.WholeCluster:
		return "With no groups and no team, this silences the whole cluster: " + human.Count(len(c.Groups), "group") + " and " + alerts +
			". Nobody is notified even if a broker goes down or Rackpulse cannot read the cluster."
	case len(c.Groups) == 0:
		return "This matches no group."
	}
	return "This matches " + alerts + " and " + human.Count(len(c.Groups), "group") + ":"
}

func quoted(patterns []string) string {
	return "“" + human.Text(strings.Join(patterns, "”, “")) + "”"
}

func unmatchedText(patterns []string) string {
	return "Silence " + quoted(patterns) + " anyway, though " + format.Verb(len(patterns), "it matches", "they match") + " no group yet"
}
