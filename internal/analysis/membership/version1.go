package membership

import "time"

// Version1 is the part of a Tracker that has other names in version 1 of the checkpoint.
type Version1 struct {
	Members map[string]struct {
		Pulse struct {
			Sign, Commit     time.Time
			Timer            time.Duration
			Proxy            pollEvidence
			Timed, Disproved bool
		}
		Polls   timerHistory
		Backlog bool
	}
	Exits []struct{ Onset time.Time }
	Churn struct {
		Spell  RebalanceSeries
		Latest time.Time
	}
}

// Upgrade copies old into t, which was decoded from the same checkpoint.
func (t *Tracker) Upgrade(old Version1) {
	t.Rebalances = rebalanceTracker{Series: old.Churn.Spell, Latest: old.Churn.Latest}
	for i, exit := range old.Exits {
		t.Exits[i].LastActive = exit.Onset
	}
	for key, was := range old.Members {
		m, p := t.Members[key], was.Pulse
		m.History, m.HasLag = was.Polls, was.Backlog
		m.Timing = commitTiming{
			LastActive: p.Sign, LastCommit: p.Commit, Interval: p.Timer, ShowsPolls: p.Proxy, OnDefaultTimer: p.Timed, NotFromPollLoop: p.Disproved,
		}
	}
}
