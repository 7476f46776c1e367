package drill

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/proxy"
)

// DefaultsOutcome is one watcher's result for one cell at default settings. Times count
// from the injection.
type DefaultsOutcome struct {
	Cell
	Expected         string
	Deadline, Healed time.Duration
	// Unseen says that the watcher cannot see this client, so only Green counts.
	Unseen bool
	// Named is how many collections in a row, up to the healing, gave the right answer.
	// Since is the time of the first of them.
	Named int
	Since time.Duration
	// Due counts the collections from the one shown at the deadline to the healing, and
	// Wrong those of them that gave another answer, by that answer.
	Due   int
	Wrong map[string]int
	// Flaw is the first wrong detail of a right verdict among those.
	Flaw string
	// Notices counts the right answers among them that raised no alarm.
	Notices int
	// Green counts the collections after the deadline that said healthy or idle. EarlyGreen
	// counts those before it, from when a stall would have been due.
	Green, EarlyGreen int
	// Before is the group's record until its fault.
	Before HealthyOutcome
	// Recovered says that the group was green at the last collection, after the healing.
	Recovered bool
}

// Scored reports whether the cell counts. A short run may heal a fault before its deadline.
func (o DefaultsOutcome) Scored() bool { return !o.Unseen && o.Deadline < o.Healed }

// Right reports whether the cause was named by the deadline and from then until the healing.
func (o DefaultsOutcome) Right() bool { return o.Scored() && o.Named > 0 && o.Since <= o.Deadline }

func isGreen(verdict string) bool { return verdict == "healthy" || verdict == "idle" }

// pollsAfter returns the polls later than a time.
func pollsAfter(polls []poll, start time.Time) []poll { return polls[len(pollsUntil(polls, start)):] }

// scoreDefaults scores a fault. One that is not healed yet counts as healed at the last poll.
func (in injection) scoreDefaults(polls []poll, metrics bool) DefaultsOutcome {
	e := in.defaultsExpectation(metrics)
	deadline, healed := in.inPlace.Add(e.signal+defaultAllowance), in.healed
	if healed.IsZero() && len(polls) > 0 {
		healed = polls[len(polls)-1].at
	}
	o := DefaultsOutcome{
		Cell: in.Cell, Expected: e.String(), Unseen: e.unseen, Wrong: map[string]int{},
		Deadline: deadline.Sub(in.injected), Healed: healed.Sub(in.injected),
		Before: scoreHealthy(in.group, pollsUntil(polls, in.injected)),
	}
	if after := pollsAfter(polls, healed); len(after) > 0 {
		o.Recovered = isGreen(after[len(after)-1].verdict(in.group))
	}

	names := in.victimNames(polls)
	stallDue := in.inPlace.Add(libraries[in.Client].stallSignal() + defaultAllowance)
	during := pollsUntil(pollsAfter(polls, in.inPlace), healed)
	shownAtDeadline := len(pollsUntil(during, deadline)) - 1
	for i, p := range during {
		verdict := p.verdict(in.group)
		right, flaw := in.judge(p, e, names)
		switch {
		case !right:
			o.Named, o.Since = 0, 0
		case o.Named == 0:
			o.Named, o.Since = 1, p.at.Sub(in.injected)
		default:
			o.Named++
		}
		if isGreen(verdict) && p.at.After(deadline) {
			o.Green++
		} else if isGreen(verdict) && p.at.After(stallDue) {
			o.EarlyGreen++
		}
		if i >= shownAtDeadline && o.Scored() {
			o.countDue(p.groups[in.group].Headline, verdict, right, flaw)
		}
	}
	return o
}

func (o *DefaultsOutcome) countDue(h product.Headline, verdict string, right bool, flaw string) {
	o.Due++
	switch {
	case flaw != "":
		o.Wrong[flawed]++
		o.Flaw = cmp.Or(o.Flaw, flaw)
	case !right:
		o.Wrong[verdict]++
	case !isAlarm(h):
		o.Notices++
	}
}

func (e defaultsExpectation) String() string {
	if e.why == "" {
		return e.verdict
	}
	return e.verdict + " or " + e.alsoRight.verdict
}

// judge reports whether a poll gives a right answer. flaw says what is wrong with one
// that has a right verdict.
func (in injection) judge(p poll, e defaultsExpectation, victimNames []string) (right bool, flaw string) {
	for _, a := range []answer{e.answer, e.alsoRight} {
		if a.verdict == p.verdict(in.group) {
			flaw = in.wrongDetail(p, a.names, victimNames)
			return flaw == "", flaw
		}
	}
	return false, ""
}

func (in injection) wrongDetail(p poll, names detail, victimNames []string) string {
	g := p.groups[in.group]
	named := g.Trouble
	least, greatest := poisonOffsets(in.Client, in.offset)
	covers := func(f product.Finding) bool {
		return f.Cause == string(OpenTransaction) && slices.Contains(f.Groups, in.group)
	}
	switch offset := named.Offset; {
	case names&namesHost != 0 && !in.isVictim(named, victimNames):
		return fmt.Sprintf("names member %q on %q, not the victim", named.Member, named.Host)
	case names&namesPartition != 0 && (named.Topic != in.topic || !named.Partition.Is(in.partition)):
		return fmt.Sprintf("names partition %s of %q, not %d", named.Partition, named.Topic, in.partition)
	case names&namesOffset != 0 && (!offset.Known || offset.Value < least || offset.Value > greatest):
		return fmt.Sprintf("names offset %s, not %d", offset, in.offset)
	case names&namesException != 0 && (!strings.Contains(g.Summary, "FAILED") || !strings.Contains(g.Summary, failedTaskException)):
		return "the summary lacks FAILED or " + failedTaskException
	case names&namesTransaction != 0 && !slices.ContainsFunc(p.findings, covers):
		return "no open-transaction finding covers the group"
	}
	return ""
}

// isVictim tells the victim by its host, as no other member of its group is behind the
// proxy. A connector's tasks share a host, so they are told by name.
func (in injection) isVictim(named product.Trouble, victimNames []string) bool {
	if in.clientID != "" {
		return slices.Contains(victimNames, named.Member)
	}
	host, err := netip.ParseAddr(named.Host)
	return err == nil && proxy.Hosts.Contains(host)
}

// victimNames returns the victim's client id, if it is told by that, and each name under
// which the API has listed it.
func (in injection) victimNames(polls []poll) []string {
	if in.clientID == "" {
		return nil
	}
	names := []string{in.clientID}
	for _, p := range polls {
		for _, m := range p.groups[in.group].Members {
			if m.ClientID == in.clientID {
				names = append(names, m.Name)
			}
		}
	}
	return distinct(names)
}
