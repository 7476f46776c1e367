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

// LeadUp is how long before its onset a finding keeps evidence.
const LeadUp = 30 * time.Minute

// Incident is a finding with what surrounds it.
type Incident struct {
	insight.Finding
	Cluster string
	Teams   []string // of its groups; empty where none is configured
	Demo    bool
	// AsOf is when an open finding was last seen, in the reader's time zone. Stale
	// means that this is too long ago to say that it goes on.
	AsOf  time.Time
	Stale bool
	// Changes came between LeadUp before the onset and the finding's opening, newest
	// first. They are the latest of ChangeCount, which is unknown if they could not
	// be read.
	Changes     []insight.Event
	ChangeCount cluster.Maybe[int]
	// Sequels are the findings that are open on its groups once it has ended. An
	// alert outlasts a change of verdict, and the link that it sent does not.
	Sequels []insight.Finding
}

// FindSequels sets Sequels from the findings that are open, worst first.
func (in *Incident) FindSequels(open []insight.Finding) {
	affected := func(group string) bool {
		_, found := slices.BinarySearch(in.Groups, group)
		return found
	}
	for _, f := range open {
		if !in.Open() && slices.ContainsFunc(f.Groups, affected) {
			in.Sequels = append(in.Sequels, f)
		}
	}
}

// Open reports whether the trouble goes on.
func (in *Incident) Open() bool { return in.End.IsZero() }

// Spell is the time from the onset to the end, or as far as is known.
func (in *Incident) Spell() history.Range {
	if in.Open() {
		return history.Range{From: in.Since, To: in.AsOf}
	}
	return history.Range{From: in.Since, To: in.End}
}

// Answer is the headline of the finding's page.
func (in *Incident) Answer() Answer {
	a := Answer{Status: format.SeverityStatus(in.Severity), Text: format.Headline(&in.Finding), Detail: in.Summary}
	if !in.Open() {
		a.Status, a.Text, a.Detail = format.Plain, a.Text+" (ended)", "At its worst: "+a.Detail
	}
	return a
}

// Reality says how long the trouble has been seen.
func (in *Incident) Reality() string {
	lasted, zone := format.Elapsed(in.Since, in.Spell().To), in.AsOf.Location()
	switch {
	case in.Open() && in.Stale:
		return fmt.Sprintf("It began at %s and was still open at %s. Nothing newer is known.", format.Stamp(in.Since, zone), format.Stamp(in.AsOf, zone))
	case in.Open():
		return fmt.Sprintf("It has gone on for %s, since %s.", lasted, format.Stamp(in.Since, zone))
	case len(in.Sequels) > 0:
		return fmt.Sprintf("It lasted %s, from %s. Other trouble has followed, and goes on.", lasted, format.Stamp(in.Since, zone))
	}
	return fmt.Sprintf("It lasted %s, from %s, and is over.", lasted, format.Stamp(in.Since, zone))
}

// Width says how far the trouble reaches.
func (in *Incident) Width() string {
	switch {
	case len(in.Groups) == 0:
		return "No group is known to be affected."
	case len(in.Groups) > 1:
		return human.Count(len(in.Groups), "group") + " with one cause."
	case in.Member != "":
		return "One group, and one member stands out."
	}
	return "One group."
}

var causeKinds = map[insight.Cause]string{
	insight.BrokerDown:        "Not the consumers: a broker is down.",
	insight.SharedCoordinator: "Probably not the consumers: these groups share a coordinator.",
	insight.OpenTransaction:   "Not the consumers: a producer has left a transaction open.",
}

// Kind says what sort of trouble it is.
func (in *Incident) Kind() string {
	if kind, ok := causeKinds[in.Cause]; ok {
		return kind
	}
	if traits := in.Verdict.Traits(); traits.OpensFinding {
		return traits.Description
	}
	return format.Kind(&in.Finding) + "."
}

// Changed says how much happened just before.
func (in *Incident) Changed() string {
	n, known := in.ChangeCount.Get()
	switch {
	case !known:
		return "Unknown: the timeline cannot be read."
	case n == 0:
		return "No change was recorded in the 30 minutes before."
	}
	return human.Count(n, "change") + " from 30 minutes before until it was noticed."
}

// ample is time enough to mend things by day.
const ample = 24 * time.Hour

// Outlook says whether the backlog will be read before it expires.
func (in *Incident) Outlook() Answer {
	catchUp, recovers := in.CatchUp.Get()
	untilLoss, expires := in.UntilLoss.Get()
	partial := in.Lag.Known() && in.Lag.Bound == cluster.AtLeast
	read, lost := format.Duration(in.CatchUp).Words(), format.Duration(in.UntilLoss).Words()
	reply := func(t format.Status, format string, args ...any) Answer {
		return Answer{Status: t, Text: fmt.Sprintf(format, args...)}
	}
	switch {
	case !in.Open():
		return reply(format.Plain, "It has ended. These are the figures at its worst.")
	case expires && untilLoss <= 0 && in.UntilLoss.Bound != cluster.AtLeast:
		return reply(format.Critical, "No: unread records are expiring now.")
	case in.Verdict == insight.LosingData && !expires:
		return reply(format.Critical, "No: records have expired unread.")
	case partial && expires && untilLoss < ample:
		return reply(format.Warning, "Part of the backlog is unknown, and unread records may begin to expire in %s.", human.Duration(untilLoss))
	case partial:
		return reply(format.Unknown, "That cannot be told while part of the backlog is unknown.")
	case in.Lag.Known() && in.Lag.Value == 0:
		return reply(format.Good, "Nothing is waiting to be read.")
	case recovers && catchUp == 0:
		return reply(format.Plain, "So far the backlog is no older than the time between its commits.")
	case recovers && expires && catchUp < untilLoss:
		return reply(format.Good, "Yes, at this pace: it catches up in %s, and records expire in %s.", read, lost)
	case recovers && expires && in.UntilLoss.Bound == cluster.AtLeast:
		return reply(format.Warning, "Perhaps not: it needs %s to catch up, and records are safe for %s.", read, lost)
	case recovers && expires:
		return reply(format.Critical, "Not at this pace: records expire in %s, and it needs %s to catch up.", lost, read)
	case recovers:
		return reply(format.Plain, "It catches up in %s at this pace, and no time of expiry is known.", read)
	case expires && untilLoss >= ample:
		return reply(format.Plain, "No recovery is in sight yet, but unread records are safe for %s.", lost)
	case expires:
		return reply(format.Warning, "No recovery is in sight, and unread records may begin to expire in %s.", human.Duration(untilLoss))
	}
	return reply(format.Unknown, "Neither a recovery nor an expiry can be foreseen.")
}

// Place is one part of where the trouble sits. Its value is untrusted.
type Place struct{ Label, Value string }

// Places lists what is known of where the trouble sits, besides its groups.
func (in *Incident) Places() []Place {
	var places []Place
	add := func(label, value string, known bool) {
		if known {
			places = append(places, Place{label, value})
		}
	}
	add("Member", in.Member, in.Member != "")
	add("Host", in.Host, in.Host != "")
	add("Partition", in.Partition.Value.Label(), in.Partition.Known)
	add("Offset", fmt.Sprint(in.Offset.Value), in.Offset.Known)
	add("Broker", fmt.Sprint(in.Broker.Value), in.Broker.Known)
	return places
}

// Measure is one figure of the trouble's size.
type Measure struct {
	Label string
	format.Figure
}

// Measures lists the size of the trouble.
func (in *Incident) Measures() []Measure {
	return []Measure{
		{"Records behind", format.Records(in.Lag)},
		{"Time behind", format.Duration(in.Behind)},
		{"Catches up in", format.Forecast(in.CatchUp)},
		{"Records expire in", format.Forecast(in.UntilLoss)},
	}
}
