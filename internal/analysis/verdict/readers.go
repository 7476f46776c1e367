package verdict

import (
	"slices"

	"github.com/rackpulse/rackpulse/internal/analysis/membership"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

const (
	positionUnknown reason = "position unknown"
	retriesRecords  reason = "retries records"
)

// rereader reports a stall that only a client's count of records shows.
func rereader(s *Signals, report func(symptom)) {
	from, members := &s.Group.FromMetrics, s.Membership.Members
	if i := slices.IndexFunc(members, func(m membership.Member) bool { return m.ID == from.Rereader }); i >= 0 && from.Rereader != "" {
		report(symptom{reason: retriesRecords, onset: from.RereadsSince, member: &members[i]})
	}
}

func (s *Signals) wordRereader(w *wording, sym *symptom) {
	w.say("%s has been reading the same records again and again for %s.", sym.member.Name, s.ago(sym.onset))
	w.fact(cluster.Inferred, "Its own metrics show it consuming records far faster than its position moves, as happens when it seeks back to a record that fails. "+
		"Its lag leaves out the batch that it retries.")
}

func (list *steps) forRereader(m *membership.Member) {
	list.add("Look in the logs of " + m.Name + " for a record that keeps failing, and send it to a dead-letter topic.")
}

// readerMayBeInPoll leaves the stall of a self-assigned client that is not polling to the
// slow-poll rule, which names the cause. It has no limit or session to excuse a long poll.
func (s *Signals) readerMayBeInPoll(p *stall) bool {
	return s.Group.FromMetrics.Members && p.owner != nil && inHandler(p.owner) && !p.owner.Polling && !p.OpenTransaction &&
		p.owner.Poll.Current.Value < thresholds.UnlimitedGapWarning
}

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
	list.add("Check on the Data sources page whether its metrics can be reached. Rackpulse cannot tell a stopped process from a failed scrape.")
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
