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

// until returns the polls up to and including a time.
func until(polls []poll, end time.Time) []poll {
	if i := slices.IndexFunc(polls, func(p poll) bool { return p.at.After(end) }); i >= 0 {
		return polls[:i]
	}
	return polls
}

// trial is the truth about one injected fault.
type trial struct {
	Cell
	group    string
	injected time.Time
	inPlace  time.Time

	host   string // of the victim
	topic  string
	offset int64 // of a poison record
	// bystanders are the healthy groups of the same client when a broker dies.
	bystanders []string
}

func (t trial) deadline() time.Time { return t.inPlace.Add(t.expectation().deadline()) }

// Outcome is how one watcher did on one cell. Times count from the injection.
type Outcome struct {
	Cell
	Expected string
	Deadline time.Duration
	// Found is whether the right answer came at all, and After is when.
	Found bool
	After time.Duration
	// Flaw says what was wrong with the expected verdict, if it showed but never counted.
	Flaw       string
	AtDeadline string
	// OtherAlarms are the other verdicts that warned, at any time up to the deadline.
	OtherAlarms []string
}

// Right reports whether the right answer came by the deadline.
func (o Outcome) Right() bool { return o.Found && o.After <= o.Deadline }

func (t trial) score(polls []poll) Outcome {
	o := Outcome{Cell: t.Cell, Expected: t.expectation().verdict, Deadline: t.deadline().Sub(t.injected), AtDeadline: absent}
	for _, p := range until(polls, t.deadline()) {
		o.AtDeadline = t.answer(p)
		if isAlarm(p.groups[t.group].Headline) && o.AtDeadline != o.Expected && !slices.Contains(o.OtherAlarms, o.AtDeadline) {
			o.OtherAlarms = append(o.OtherAlarms, o.AtDeadline)
		}
	}

	polls = polls[len(until(polls, t.inPlace)):]
	for _, p := range polls {
		if t.answer(p) != o.Expected {
			continue
		}
		if o.Flaw = t.flaw(p); o.Flaw == "" {
			o.Found, o.After = true, p.at.Sub(t.injected)
			break
		}
	}
	if t.Fault == BrokerLoss {
		for _, p := range until(polls, t.inPlace.Add(aftermath)) {
			if stray := t.strayFinding(p); stray != "" {
				o.Found, o.After, o.Flaw = false, 0, stray
				break
			}
		}
	}
	return o
}

// settled reports whether there is nothing left to wait for.
func (t trial) settled(polls []poll, now time.Time, patience time.Duration) bool {
	if t.Fault == BrokerLoss {
		return now.After(t.inPlace.Add(aftermath))
	}
	return now.After(t.deadline()) && (t.score(polls).Found || now.After(t.deadline().Add(patience)))
}

// answer is what a poll says is wrong.
func (t trial) answer(p poll) string {
	if t.Fault == BrokerLoss && len(brokerFindings(p)) > 0 {
		return brokerDown
	}
	return p.verdict(t.group)
}

// flaw says what a poll with the expected verdict gets wrong, if anything.
func (t trial) flaw(p poll) string {
	if t.Fault == BrokerLoss {
		if named := brokerFindings(p)[0].Broker; !named.Is(lostBroker) {
			return fmt.Sprintf("names broker %s, not %d", named, lostBroker)
		}
		return ""
	}
	names, named := t.expectation().names, p.groups[t.group].Trouble
	switch offset := named.Offset; {
	case names&namesHost != 0 && named.Host != t.host:
		return fmt.Sprintf("names host %q, not %s", named.Host, t.host)
	case names&namesPartition != 0 && (named.Topic != t.topic || !named.Partition.Is(faultyPartition)):
		return fmt.Sprintf("names partition %s of %q, not %d", named.Partition, named.Topic, faultyPartition)
	case names&namesOffset != 0 && (!offset.Known || offset.Value > t.offset || offset.Value < t.offset-offsetSlack):
		return fmt.Sprintf("names offset %s, not %d", offset, t.offset)
	}
	return ""
}

// strayFinding describes trouble that a poll does not put down to the one dead broker.
func (t trial) strayFinding(p poll) string {
	down := brokerFindings(p)
	if len(down) > 1 {
		return fmt.Sprintf("%d %s findings", len(down), brokerDown)
	}
	for _, name := range append([]string{t.group}, t.bystanders...) {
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

// Calm is how one watcher did on a group with nothing wrong. It counts polls.
type Calm struct {
	Group string
	// Fine counts the polls that said healthy or idle, without an alarm.
	Fine int
	// Alarms counts warnings and worse, by verdict; Doubts, all that is left.
	Alarms, Doubts map[string]int
}

func scoreHealthy(group string, polls []poll) Calm {
	c := Calm{Group: group, Alarms: map[string]int{}, Doubts: map[string]int{}}
	for _, p := range polls {
		switch verdict := p.verdict(group); {
		case isAlarm(p.groups[group].Headline):
			c.Alarms[verdict]++
		case verdict == "healthy" || verdict == "idle":
			c.Fine++
		default:
			c.Doubts[verdict]++
		}
	}
	return c
}
