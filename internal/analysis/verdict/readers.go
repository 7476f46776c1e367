package verdict

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const positionUnknown reason = "position unknown"

// missingPosition reports whether a group that commits nothing reads some partition for
// which no client reports a position.
func (s *Signals) missingPosition() (sym symptom, missing bool) {
	sym.reason = positionUnknown
	if !s.Group.FromMetrics.Commits {
		return sym, false
	}
	i := slices.IndexFunc(s.Backlog.Partitions, func(p insight.Partition) bool { return p.Owner != "" && !p.Commit.Known })
	if i >= 0 {
		sym.member = s.member(s.Backlog.Partitions[i].Owner)
		sym.partition = cluster.Some(s.Backlog.Partitions[i].TopicPartition)
	}
	return sym, i >= 0 || s.Visibility == insight.Unobserved && s.Group.FromMetrics.Members
}

func (s *Signals) wordMissingPosition(w *wording, sym *symptom) {
	if sym.member == nil {
		w.say("The reader's metrics have stopped, and it commits nothing, so its progress cannot be seen.")
		return
	}
	w.say("No current metrics give the position of %s in %s, and it commits nothing, so its progress cannot be seen.", sym.member.Name, sym.partition.Value.Label())
}

func (list *steps) forMissingPosition() {
	list.add("See Data sources for whether its metrics can be reached. Rackpulse cannot tell a stopped process from a failed scrape.")
}

// addMetricsNote says what comes from client metrics, whatever the verdict.
func (s *Signals) addMetricsNote(w *wording) {
	switch from := s.Group.FromMetrics; {
	case from.Commits && from.Members:
		w.fact(cluster.Inferred, "It joins no group and commits nothing. Its members and offsets come from its clients' own metrics.")
	case from.Commits:
		w.fact(cluster.Inferred, "It commits nothing. Its offsets are the positions in its members' own metrics.")
	case from.Members:
		w.fact(cluster.Inferred, "Its members are the clients whose own metrics name this group.")
	}
}
