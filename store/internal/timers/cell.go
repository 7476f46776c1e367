package timers

import (
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// CellOf returns what a group's timer did in one cycle. evicted holds the members that this
// timer has evicted since the previous one.
func CellOf(g *insight.Group, kind insight.TimerKind, evicted []*insight.Departure) history.TimerCell {
	cell := history.TimerCell{HadMembers: len(g.Members)+len(g.LastMembers)+len(evicted) > 0, Evictions: len(evicted)}
	for i := range g.Members {
		m := &g.Members[i]
		t := kind.OfMember(m)
		if r := history.NewReading(t.Cycle, t.Limit); i == 0 || r.Compare(cell.Reading) > 0 {
			cell.Reading, cell.Member = r, history.MemberName{Name: m.Name, Pod: m.Labels.PodName()}
		}
	}
	for _, d := range evicted {
		t := kind.Of(g)
		if r := history.NewReading(t.Worst, t.Limit); t.Member == d.Member && r.Compare(cell.Reading) >= 0 {
			cell.Reading, cell.Member = r, history.MemberName{Name: d.Member, Pod: d.Pod}
		}
	}
	if share, _ := cell.Share(); share < kind.NearLimitShare() {
		cell.Member = history.MemberName{}
	}
	return cell
}
