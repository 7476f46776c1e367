package summary

import (
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// LeadUp is how far before a finding's start its charts and its list of changes go.
const LeadUp = 30 * time.Minute

// Incident is a finding with its context, for the finding's page and its Markdown summary.
type Incident struct {
	insight.Finding
	Cluster string
	Teams   []string // of its groups; empty where none is configured
	Demo    bool
	// AsOf is when an open finding was last seen, in the user's time zone. Stale means that
	// this is too long ago to say that it is still open.
	AsOf  time.Time
	Stale bool
	// Changes are the latest events from LeadUp before the onset until the finding opened,
	// newest first. ChangeCount counts all of them, and is unknown if they could not be
	// read.
	Changes     []insight.Event
	ChangeCount cluster.Maybe[int]
	// Observed is how much of the LeadUp before the onset has history.
	Observed time.Duration
	// FollowUps are the open findings that took over from an ended one. An alert stays open
	// when another finding carries its trouble on, but the link that it sent leads to the ended one.
	FollowUps []insight.Finding
}

// followUpWithin is how soon after a finding's end another must begin to follow from it.
const followUpWithin = 10 * time.Minute

// FindFollowUps sets FollowUps from the findings that are open, worst first.
func (inc *Incident) FindFollowUps(open []insight.Finding) {
	affected := func(group string) bool {
		_, found := slices.BinarySearch(inc.Groups, group)
		return found
	}
	for _, f := range open {
		// A finding that opened earlier may have taken a group in long after this one recovered.
		soonAfter := f.Since.Sub(inc.End) <= followUpWithin && (inc.Outcome == insight.Continued || !f.Opened.Before(inc.End))
		if !inc.Open() && slices.ContainsFunc(f.Groups, affected) && (soonAfter || slices.Contains(f.Continues, inc.ID)) {
			inc.FollowUps = append(inc.FollowUps, f)
		}
	}
}

// Open reports whether the finding has not ended.
func (inc *Incident) Open() bool { return inc.End.IsZero() }

// Period is the time from the onset to the end, or to AsOf while it is open.
func (inc *Incident) Period() history.Range {
	if inc.Open() {
		return history.Range{From: inc.Since, To: inc.AsOf}
	}
	return history.Range{From: inc.Since, To: inc.End}
}

// Answer is the headline of the finding's page.
func (inc *Incident) Answer() Answer {
	a := Answer{Status: format.SeverityStatus(inc.Severity), Text: format.FindingTitle(&inc.Finding), Detail: inc.Summary}
	switch {
	case inc.Outcome == insight.Continued:
		a.Status, a.Text, a.Detail = format.Plain, a.Text+" (continued in another finding)", "At its worst: "+a.Detail
	case !inc.Open():
		a.Status, a.Text, a.Detail = format.Plain, a.Text+" (ended)", "At its worst: "+a.Detail
	case inc.Update() != "":
		a.Detail = "Earlier: " + a.Detail + " Now: " + inc.Update()
	}
	return a
}

// DurationText says how long the problem has lasted.
func (inc *Incident) DurationText() string {
	lasted, zone := format.Elapsed(inc.Since, inc.Period().To), inc.AsOf.Location()
	switch {
	case inc.Open() && inc.Stale:
		return fmt.Sprintf("It began at %s and was still open at %s. Nothing newer is known.", format.Timestamp(inc.Since, zone), format.Timestamp(inc.AsOf, zone))
	case inc.Open():
		return fmt.Sprintf("It has lasted %s, since %s.", lasted, format.Timestamp(inc.Since, zone))
	case format.FindingOutcome(&inc.Finding) != "":
		return fmt.Sprintf("It was open for %s, from %s. %s", lasted, format.Timestamp(inc.Since, zone), format.FindingOutcome(&inc.Finding))
	case len(inc.FollowUps) > 0:
		return fmt.Sprintf("It lasted %s, from %s. Another finding began soon after it, and is still open.", lasted, format.Timestamp(inc.Since, zone))
	}
	return fmt.Sprintf("It lasted %s, from %s, and is over.", lasted, format.Timestamp(inc.Since, zone))
}

// ExtentText says how many groups the problem affects.
func (inc *Incident) ExtentText() string {
	switch {
	case len(inc.Groups) == 0:
		return "No group is known to be affected."
	case len(inc.Groups) > 1:
		return human.Count(len(inc.Groups), "group") + " with one cause."
	case inc.Member != "":
		return "One group. The evidence points to one of its members."
	}
	return "One group."
}

var causeKinds = map[insight.Cause]string{
	insight.BrokerDown:        "The consumers are not at fault: a broker is down.",
	insight.SharedCoordinator: "The consumers are probably not at fault: these groups share a coordinator.",
	insight.OpenTransaction:   "The consumers are not at fault: a producer has left a transaction open.",
	insight.NodeFailure:       "The consumers are not at fault: their pods ran on a Kubernetes node that failed.",
}

// KindText says what kind of problem it is.
func (inc *Incident) KindText() string {
	if kind, ok := causeKinds[inc.Cause]; ok {
		return kind
	}
	if traits := inc.Verdict.Traits(); traits.OpensFinding {
		return traits.Description
	}
	return format.FindingKind(&inc.Finding) + "."
}

// ChangesText says how many events came just before, and how much of that time was observed.
func (inc *Incident) ChangesText() string {
	n, known := inc.ChangeCount.Get()
	counted := human.Count(n, "change") + " between 30 minutes before the problem began and when Rackpulse detected it."
	whole := inc.Observed >= LeadUp-time.Minute // a late collection is no gap
	gap := "Rackpulse has no history of the 30 minutes before"
	if inc.Observed > 0 {
		gap = "Rackpulse has history for only " + human.Duration(inc.Observed) + " of the 30 minutes before"
	}
	switch {
	case !known:
		return "Unknown: the timeline cannot be read."
	case whole && n == 0:
		return "No change was recorded in the 30 minutes before."
	case whole:
		return counted
	case n > 0:
		return counted + " " + gap + ", so there may have been more."
	case inc.Observed > 0:
		return "Partly unknown: " + gap + ", and saw no change in that time."
	}
	return "Unknown: " + gap + "."
}

// distantExpiry is far enough away for the fix to wait until working hours.
const distantExpiry = 24 * time.Hour

// Outlook says whether the backlog will be read before it expires.
func (inc *Incident) Outlook() Answer {
	catchUp, recovers := inc.CatchUp.Get()
	untilLoss, expires := inc.UntilLoss.Get()
	partial := inc.Lag.Bound == cluster.AtLeast || inc.Lag.Bound == cluster.Estimate
	read, lost := format.Duration(inc.CatchUp).InWords(), format.Duration(inc.UntilLoss).InWords()
	answer := func(status format.Status, text string, args ...any) Answer {
		return Answer{Status: status, Text: fmt.Sprintf(text, args...)}
	}
	switch {
	case !inc.Open():
		return answer(format.Plain, "The finding is closed. These are the figures at its worst.")
	case expires && untilLoss <= 0 && inc.UntilLoss.Bound != cluster.AtLeast:
		return answer(format.Critical, "No: unread records are expiring now.")
	case inc.Verdict == insight.LosingData && !expires:
		return answer(format.Critical, "No: records have expired unread.")
	case partial && expires && untilLoss < distantExpiry:
		return answer(format.Warning, "Part of the backlog is unknown, and unread records may begin to expire in %s.", human.Duration(untilLoss))
	case partial:
		return answer(format.Unknown, "Unknown, because part of the backlog is unknown.")
	case inc.Lag.Known() && inc.Lag.Value == 0:
		return answer(format.Good, "Nothing is waiting to be read.")
	case recovers && catchUp == 0:
		return answer(format.Plain, "So far the group is behind by no more than the time between its commits.")
	case recovers && expires && catchUp < untilLoss:
		return answer(format.Good, "Yes, at this rate: the group catches up in %s, and records expire in %s.", read, lost)
	case recovers && expires && inc.UntilLoss.Bound == cluster.AtLeast:
		return answer(format.Warning, "Perhaps not: the group needs %s to catch up, and records are safe for %s.", read, lost)
	case recovers && expires:
		return answer(format.Critical, "Not at this rate: records expire in %s, and the group needs %s to catch up.", lost, read)
	case recovers:
		return answer(format.Plain, "The group catches up in %s at this rate. It is not known when records expire.", read)
	case expires && untilLoss >= distantExpiry:
		return answer(format.Plain, "The group is not catching up yet, but unread records are safe for %s.", lost)
	case expires:
		return answer(format.Warning, "The group is not catching up, and unread records may begin to expire in %s.", human.Duration(untilLoss))
	}
	return answer(format.Unknown, "Rackpulse cannot predict when the group will catch up or when records will expire.")
}

// Location is a member, host, pod, node, partition, offset or broker at fault. Its value is untrusted.
type Location struct{ Label, Value string }

// Locations lists the locations that the finding names.
func (inc *Incident) Locations() []Location {
	var locations []Location
	add := func(label, value string, known bool) {
		if known {
			locations = append(locations, Location{label, value})
		}
	}
	add("Member", inc.Member, inc.Member != "")
	add("Host", inc.Host, inc.Host != "")
	add("Pod", inc.Pod, inc.Pod != "")
	add("Node", inc.Node, inc.Node != "")
	add("Partition", inc.Partition.Value.Label(), inc.Partition.Known)
	add("Offset", fmt.Sprint(inc.Offset.Value), inc.Offset.Known)
	add("Broker", fmt.Sprint(inc.Broker.Value), inc.Broker.Known)
	return locations
}

// Measure is a labelled figure.
type Measure struct {
	Label string
	format.Figure
}

// Measures lists the size of the backlog and the forecasts for it.
func (inc *Incident) Measures() []Measure {
	return []Measure{
		{"Records behind", format.Records(inc.Lag)},
		{"Time behind", format.Duration(inc.Behind)},
		{"Catches up in", format.Forecast(inc.CatchUp)},
		{"Records expire in", format.Forecast(inc.UntilLoss)},
	}
}
