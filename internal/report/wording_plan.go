package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
)

// Outlook states the monthly cost, and the possible and achieved savings.
func (r *Report) Outlook() string {
	if r.Total == nil {
		return ""
	}
	outlook := "At this rate a month costs " + r.TotalOfMonths(1)
	switch saving, _ := Saving(r.Actions); {
	case saving > 0 && r.Team != "":
		outlook += ". The team's actions would save " + r.Money(saving) + " a month"
	case saving > 0:
		outlook += ", of which " + r.Money(saving) + " could be saved"
	}
	if saved := r.Saved(); saved > 0 {
		outlook += ". Changes already made saved " + r.Money(saved)
	}
	return outlook + "."
}

// Saved sums the savings achieved in the period.
func (r *Report) Saved() (saved pricing.Cents) {
	for i := range r.Achieved {
		saved += r.Achieved[i].Saved
	}
	return saved
}

// ActionsNote says how the actions add up. It belongs beside every list of them.
func (r *Report) ActionsNote() string {
	const numbering = "The actions are numbered as in the whole cluster's plan."
	switch {
	case len(r.Actions) == 0:
		return ""
	case slices.ContainsFunc(r.Actions, func(a Action) bool { return a.Overlaps() }):
		return "Batching and compression savings overlap with the other savings, so they are not added to the total."
	case r.Team == "":
		return "Each saving assumes that the actions before it are done, so they add up."
	case slices.ContainsFunc(r.Actions, func(a Action) bool { return a.Kind == BatchingAction }):
		return numbering + " Batching and compression also count what they save other teams that read the topic."
	}
	return numbering
}

// Numbered puts the action's rank, if it has one, before a text.
func (a *Action) Numbered(text string) string {
	if a.Rank == 0 {
		return text
	}
	return strconv.Itoa(a.Rank) + ". " + text
}

// PlainText describes an action and the effort that it takes, for a reader who does not know Kafka.
func (a *Action) PlainText() (what, effort string) {
	const (
		maxNameLength = 60
		onServers     = "A setting on the Kafka servers, and a restart of each in turn."
	)
	switch cause := insight.CrossZoneCause(a.Link); {
	case a.Group != "":
		what, effort = "Have "+a.Group.Short(maxNameLength)+" read within its own zone", "A change in that application, and a restart."
	case a.Topic != "" && cause == insight.NoLocalReplica:
		what, effort = "Keep a copy of "+a.Topic.Short(maxNameLength)+" in the zone where it is read", "A move of data between the Kafka servers."
	case a.Topic != "":
		what, effort = a.Title.Short(2*maxNameLength), "A change in the applications that write it, and a restart."
	case cause == insight.NoBrokerRack:
		what, effort = "Tell each Kafka server which zone it is in", onServers
	default:
		what, effort = "Let applications read within their own zone", onServers
	}
	return a.Numbered(what), effort
}

// Prerequisites names the actions to do first in a sentence, or is empty.
func (a *Action) Prerequisites() string {
	if len(a.Needs) == 0 {
		return ""
	}
	return "Do action " + strings.Join(each(a.Needs, func(rank *int) string { return strconv.Itoa(*rank) }), " and action ") + " first."
}

// Catch joins the action's side effects.
func (a *Action) Catch() string { return strings.TrimSpace(a.Latency.String() + " " + a.Load.String()) }

// MonthlySaving formats an action's monthly saving.
func (r *Report) MonthlySaving(a *Action) string {
	switch {
	case a.Monthly+a.Possible == 0:
		return "enables " + r.Money(a.Unlocks)
	case a.Monthly == 0:
		return "possibly " + r.Money(a.Possible)
	case a.Possible > a.Monthly/100: // a smaller difference is not worth a second figure
		return r.Money(a.Monthly) + ", possibly " + r.Money(a.Monthly+a.Possible)
	case a.AtLeast || a.Possible > 0:
		return "at least " + r.Money(a.Monthly)
	}
	return r.Money(a.Monthly)
}

// Calculation shows how an action's saving comes about. An older report says only what it leaves out.
func (r *Report) Calculation(a *Action) string {
	if a.Calculation == "" && a.Possible > 0 {
		return "Possibly " + r.Money(a.Possible) + " a month, which is not counted."
	}
	return a.Calculation
}

// More describes the actions that a summary leaves out, as one line.
func (r *Report) More(rest []Action) (what, saving string) {
	monthly, possible := Saving(rest)
	what = human.Count(len(rest), "more action")
	if possible > 0 {
		what += " (possibly " + r.Money(possible) + " more, which is not counted)"
	}
	return what, r.Money(monthly)
}

// Title says what was done.
func (a *Achievement) Title() Text {
	return Text((&plan.Achievement{Kind: a.Kind, Group: string(a.Group), Topic: string(a.Topic)}).Title())
}

// Effect says what was measured before and after.
func (a *Achievement) Effect() string {
	if a.Kind.ChangesSize() {
		return human.Bytes(a.RecordBefore) + " → " + human.Bytes(a.RecordAfter) + " a record"
	}
	return human.Percent(a.Before) + " → " + human.Percent(a.After) + " crosses"
}
