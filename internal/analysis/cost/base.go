package cost

import (
	"maps"
	"time"
)

// Most of a ledger's offsets stand still from one cycle to the next. So it is stored whole
// only now and then, as a base, and in each cycle only as its changes since.

// gone lists the entries that were dropped since the base was made.
type gone struct{ Groups, Topics []string }

// NewBase makes the ledger as it is now the base of later Changes. Store it whole afterwards.
func (l *Ledger) NewBase() {
	l.Base, l.Gone = l.At, gone{}
	for _, g := range l.Groups {
		g.inBase = g.At.Equal(l.At) && len(g.Meters) == 0 && g.Prepaid == 0
	}
	for _, log := range l.Logs {
		log.inBase = true
	}
}

// Changes returns the ledger without the entries that are as its base has them. It shares the rest.
func (l *Ledger) Changes() *Ledger {
	changes := *l
	changes.Groups, changes.Logs = map[string]*groupLedger{}, map[string]*topicLog{}
	for name, g := range l.Groups {
		if !g.inBase || !g.At.Equal(l.At) {
			changes.Groups[name] = g
		}
	}
	for name, log := range l.Logs {
		if !log.inBase {
			changes.Logs[name] = log
		}
	}
	return &changes
}

// Complete adds to decoded Changes what they leave out. It ignores a base that is not theirs,
// whose offsets could count bytes twice: those entries are then counted from the present.
func (l *Ledger) Complete(base *Ledger) {
	if !l.Base.IsZero() && l.Base.Equal(base.Base) {
		for _, g := range base.Groups {
			g.At = l.At
		}
		l.Groups, l.Logs = withChanges(base.Groups, l.Gone.Groups, l.Groups), withChanges(base.Logs, l.Gone.Topics, l.Logs)
	}
	l.Base, l.Gone = time.Time{}, gone{}
}

func withChanges[T any](base map[string]T, dropped []string, changed map[string]T) map[string]T {
	if base == nil {
		return changed
	}
	for _, name := range dropped {
		delete(base, name)
	}
	maps.Copy(base, changed)
	return base
}

// ForgetGroup drops a group's offsets, so that it is counted from its next commits.
func (l *Ledger) ForgetGroup(name string) {
	delete(l.Groups, name)
	if !l.Base.IsZero() {
		l.Gone.Groups = append(l.Gone.Groups, name)
	}
}

func (l *Ledger) forgetTopic(name string) {
	delete(l.Logs, name)
	if !l.Base.IsZero() {
		l.Gone.Topics = append(l.Gone.Topics, name)
	}
}
