package timers

import (
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// CellOf returns what a group's timer did in one cycle. evicted holds the members that this
// timer has evicted since the previous one.
func CellOf(g *insight.Group, kind insight.TimerKind, evicted []*insight.Departure) history.TimerCell {
	cell := history.TimerCell{HadMembers: len(g.LastMembers) > 0}
	var worst *insight.Member
	for i := range g.Members {
		t := kind.OfMember(&g.Members[i])
		worse := cell.Add(&history.TimerCell{Reading: history.NewReading(t.Cycle, t.Limit), HadMembers: true})
		if worse {
			worst = &g.Members[i]
		}
	}
	if share, _ := cell.Share(); share >= kind.NearLimitShare() {
		cell.Member = history.MemberName{Name: worst.Name, Pod: worst.Labels.PodName()}
	}
	for _, d := range evicted {
		eviction := history.TimerCell{Evictions: 1, HadMembers: true}
		if t := kind.Of(g); t.Member == d.Member {
			eviction.Reading, eviction.Member = history.NewReading(t.Worst, t.Limit), history.MemberName{Name: d.Member, Pod: d.Pod}
		}
		cell.Add(&eviction)
	}
	return cell
}
