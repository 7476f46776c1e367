package drill

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// absent stands for the verdict of a group that the API did not list.
const absent = "absent"

// poll is what the API showed after one collection.
type poll struct {
	at           time.Time
	cycleSeconds float64
	groups       map[string]product.Group
	findings     []product.Finding // the open ones
	sources      []product.Source
}

func (p poll) verdict(group string) string { return cmp.Or(p.groups[group].Verdict, absent) }

func isAlarm(h product.Headline) bool { return h.Severity == "warning" || h.Severity == "critical" }

// pollsUntil returns the polls up to and including a time.
func pollsUntil(polls []poll, end time.Time) []poll {
	if i := slices.IndexFunc(polls, func(p poll) bool { return p.at.After(end) }); i >= 0 {
		return polls[:i]
	}
	return polls
}

// injection is the ground truth about one fault injected into one group.
type injection struct {
	Cell
	group    string
	injected time.Time
	inPlace  time.Time

	host   string // of the victim
	topic  string
	offset int64 // of a poison record
	// healthyGroups are the fault-free groups of the same client. Only broker loss sets it.
	healthyGroups []string

	// Only the drill at default settings reads the rest.
	healed    time.Time
	partition int32  // of a poison record
	clientID  string // of a victim that shares its host with another member
}

func (in injection) deadline() time.Time { return in.inPlace.Add(in.expectation().deadline()) }

// Outcome is one watcher's result for one cell. Times count from the injection.
type Outcome struct {
	Cell
	Expected string
	Deadline time.Duration
	// Found is whether the right answer came at all, and After is when.
	Found bool
	After time.Duration
	// Flaw says which detail was wrong, if the expected verdict appeared but never counted.
	Flaw       string
	AtDeadline string
	// OtherAlarms are the other verdicts that raised an alarm up to the deadline.
	OtherAlarms []string
}

// Right reports whether the right answer came by the deadline.
func (o Outcome) Right() bool { return o.Found && o.After <= o.Deadline }

func (in injection) score(polls []poll) Outcome {
	o := Outcome{Cell: in.Cell, Expected: in.expectation().verdict, Deadline: in.deadline().Sub(in.injected), AtDeadline: absent}
	for _, p := range pollsUntil(polls, in.deadline()) {
		o.AtDeadline = in.answer(p)
		if isAlarm(p.groups[in.group].Headline) && o.AtDeadline != o.Expected && !slices.Contains(o.OtherAlarms, o.AtDeadline) {
			o.OtherAlarms = append(o.OtherAlarms, o.AtDeadline)
		}
	}

	polls = pollsAfter(polls, in.inPlace)
	for _, p := range polls {
		if in.answer(p) != o.Expected {
			continue
		}
		o.Flaw = in.flaw(p)
		if o.Flaw == "" {
			o.Found, o.After = true, p.at.Sub(in.injected)
			break
		}
	}
	if in.Fault == BrokerLoss {
		for _, p := range pollsUntil(polls, in.inPlace.Add(brokerLossWindow)) {
			if separate := in.separateFinding(p); separate != "" {
				o.Found, o.After, o.Flaw = false, 0, separate
				break
			}
		}
	}
	return o
}

// isFinal reports whether the drill can stop waiting for this cell's verdict.
func (in injection) isFinal(polls []poll, now time.Time, extraWait time.Duration) bool {
	if in.Fault == BrokerLoss {
		return now.After(in.inPlace.Add(brokerLossWindow))
	}
	return now.After(in.deadline()) && (in.score(polls).Found || now.After(in.deadline().Add(extraWait)))
}

// answer returns the verdict that a poll gives for this cell.
func (in injection) answer(p poll) string {
	if in.Fault == BrokerLoss && len(brokerFindings(p)) > 0 {
		return brokerDown
	}
	return p.verdict(in.group)
}

// flaw says what a poll with the expected verdict gets wrong, if anything.
func (in injection) flaw(p poll) string {
	if in.Fault == BrokerLoss {
		if named := brokerFindings(p)[0].Broker; !named.Is(lostBroker) {
			return fmt.Sprintf("names broker %s, not %d", named, lostBroker)
		}
		return ""
	}
	names, named := in.expectation().names, p.groups[in.group].Trouble
	switch offset := named.Offset; {
	case names&namesHost != 0 && named.Host != in.host:
		return fmt.Sprintf("names host %q, not %s", named.Host, in.host)
	case names&namesPartition != 0 && (named.Topic != in.topic || !named.Partition.Is(faultyPartition)):
		return fmt.Sprintf("names partition %s of %q, not %d", named.Partition, named.Topic, faultyPartition)
	case names&namesOffset != 0 && (!offset.Known || offset.Value > in.offset || offset.Value < in.offset-offsetSlack):
		return fmt.Sprintf("names offset %s, not %d", offset, in.offset)
	}
	return ""
}

// separateFinding describes a finding or alarm that the poll does not attribute to
// the one dead broker. It returns "" if there is none.
func (in injection) separateFinding(p poll) string {
	down := brokerFindings(p)
	if len(down) > 1 {
		return fmt.Sprintf("%d %s findings", len(down), brokerDown)
	}
	for _, name := range append([]string{in.group}, in.healthyGroups...) {
		for _, f := range p.findings {
			if f.Cause != brokerDown && slices.Contains(f.Groups, name) {
				return fmt.Sprintf("a separate %s finding for %s", f.Cause, name)
			}
		}
		if g := p.groups[name]; isAlarm(g.Headline) && (len(down) == 0 || g.FindingID != down[0].ID) {
			return fmt.Sprintf("%s is %s outside the broker's finding", name, g.Verdict)
		}
	}
	return ""
}

func brokerFindings(p poll) []product.Finding {
	return slices.DeleteFunc(slices.Clone(p.findings), func(f product.Finding) bool { return f.Cause != brokerDown })
}

// HealthyOutcome is one watcher's result for a group with no fault, as counts of polls.
type HealthyOutcome struct {
	Group string
	// HealthyOrIdle counts the polls that said healthy or idle, without an alarm.
	HealthyOrIdle int
	// Alarms counts warnings and worse, and OtherVerdicts all remaining polls, by verdict.
	Alarms, OtherVerdicts map[string]int
}

func scoreHealthy(group string, polls []poll) HealthyOutcome {
	c := HealthyOutcome{Group: group, Alarms: map[string]int{}, OtherVerdicts: map[string]int{}}
	for _, p := range polls {
		switch verdict := p.verdict(group); {
		case isAlarm(p.groups[group].Headline):
			c.Alarms[verdict]++
		case isGreen(verdict):
			c.HealthyOrIdle++
		default:
			c.OtherVerdicts[verdict]++
		}
	}
	return c
}
