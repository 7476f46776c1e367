package findings

import (
	"github.com/rackpulse/rackpulse/internal/analysis/lag"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// measure sums a finding's size over its groups, taking the worst of each time.
func (cy *cycle) measure(f *insight.Finding) {
	if len(f.Groups) == 0 {
		const none = "no group is affected"
		f.Lag.Basis, f.Behind.Basis, f.CatchUp.Basis, f.UntilLoss.Basis = none, none, none, none
		return
	}
	first := cy.lagOf(f.Groups[0])
	f.Lag, f.Behind, f.CatchUp, f.UntilLoss = first.Records, first.Behind, first.CatchUp, first.UntilLoss
	if len(f.Groups) == 1 {
		return
	}
	var sum cluster.Sum[int64]
	for _, name := range f.Groups {
		g := cy.lagOf(name)
		sum.Add(g.Records)
		if g.Behind.Value > f.Behind.Value {
			f.Behind = g.Behind
		}
		if f.CatchUp.Known() && (!g.CatchUp.Known() || g.CatchUp.Value > f.CatchUp.Value) {
			f.CatchUp = g.CatchUp
		}
		if g.UntilLoss.Known() && (!f.UntilLoss.Known() || g.UntilLoss.Value < f.UntilLoss.Value) {
			f.UntilLoss = g.UntilLoss
		}
	}
	f.Lag = sum.Total("the sum over the groups", "the lag of some groups is unknown")
}

func (cy *cycle) lagOf(group string) insight.Lag {
	if g := cy.Group(group); g != nil {
		return g.Lag
	}
	return lag.Unknown("no broker lists the group")
}
