package membership

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// departureCause explains why a member left: by its metrics if it had any, and
// otherwise by how long it was silent before it left.
func (m *member) departureCause(o *observation, left window, hadRecords bool) (cause insight.DepartureCause, basis string) {
	if !o.Continuous() {
		return insight.UnknownCause, "it left while Rackpulse could not read the group"
	}
	// A coordinator that comes back gives each member that it remembers one more session,
	// even if that client dropped its id during the outage and joined again.
	silentSinceGap := m.Since.Before(o.ResumedAt) && !m.IDSince.After(o.ResumedAt) && m.Timing.LastCommit.Before(o.ResumedAt)
	if silentSinceGap && o.lastRebalance.Sub(o.ResumedAt) <= thresholds.SessionsAfterGap*m.sessionLimit().Value {
		return insight.UnknownCause, "it committed nothing after a broker failed, its coordinator moved or Rackpulse could read it again"
	}
	if cause, basis := m.causeByMetrics(o); cause != "" {
		return cause, basis
	}
	return m.causeBySilence(o, left, hadRecords)
}

func (m *member) causeByMetrics(o *observation) (insight.DepartureCause, string) {
	if !m.Metrics.Known {
		return "", ""
	}
	client := o.Clients.current(m.Metrics.Value.Source, m.Metrics.Value.ID, o.Tick)
	if client == nil {
		if m.Last.GoneBecause != "" && !m.leaving {
			return insight.Crash, m.Last.GoneBecause
		}
		return "", ""
	}

	// The metrics may have been read just before the member left.
	gap := max(client.LastPoll.Value+max(o.Now.Sub(client.At), 0)+thresholds.DepartureSlack, client.PollGapMax.Value)
	limit := cmp.Or(m.RebalanceTimeout, cluster.Some(thresholds.ShortestAssumedPollLimit)).Value
	if library := m.library(); library.PollLimit > 0 && !library.SendsPollLimit {
		limit = library.PollLimit
	}
	switch {
	case gap >= limit && m.HasLag && (client.LastPoll.Value > clientlib.AutoCommitInterval || client.PollGapMax.Value >= limit):
		return insight.PollTimeout, "its own metrics show a poll gap of " + human.Duration(max(client.LastPoll.Value, client.PollGapMax.Value))
	case client.LastHeartbeat.Value >= m.sessionLimit().Value:
		return insight.Crash, "its own metrics show no heartbeat for " + human.Duration(client.LastHeartbeat.Value)
	}
	return "", ""
}

type durationRange struct{ low, high time.Duration }

// candidateCause is a cause, with the silence before a departure that it would produce.
type candidateCause struct {
	cause   insight.DepartureCause
	silence durationRange
	because string
}

// fit says how well the cause explains the silence that was seen: it is the share of
// the cause's range that overlaps seen.
func (c candidateCause) fit(seen durationRange) float64 {
	low, high := c.silence.low-thresholds.DepartureSlack, c.silence.high+thresholds.DepartureSlack
	return float64(max(min(high, seen.high)-max(low, seen.low), 0)) / float64(high-low)
}

// window is the span in which something happened.
type window struct{ from, to time.Time }

// departureWindow returns when the members that are gone can have left. The offsets topic
// records the rebalance that followed: at once, or in a classic group when each
// remaining member has heard of it and has finished its poll. One that is still running
// began no longer ago than that takes.
func (t *Tracker) departureWindow(o *observation) window {
	justBegan := o.Log != nil && o.inClassicRebalance() && !t.Rebalances.underway()
	if !o.rebalanceTimed && !justBegan {
		return window{o.Previous, o.lastRebalance}
	}
	var rejoin time.Duration
	for _, m := range t.Members {
		if !o.classic() {
			break
		}
		poll := m.Last.Poll.Current.Value
		if m.library().BackgroundCommitInterval == 0 {
			poll = max(poll, m.Timing.Gap)
		} else if poll <= longestDefaultInterval {
			poll = 0
		}
		rejoin = max(rejoin, clientlib.DefaultHeartbeat+poll)
	}
	return window{latest(o.Previous.Add(-thresholds.CommitSlack), o.firstRebalance.Add(-rejoin-thresholds.DepartureSlack)), o.lastRebalance}
}

// hadRecords reports whether a member that left would have committed, had it been well:
// it had a backlog, or it was committing when last seen and records have kept coming.
func hadRecords(m *member, owners map[cluster.TopicPartition]*member, table *commits.Table) bool {
	var written int64
	for tp, owner := range owners {
		if owner == m {
			written += table.Find(tp).Progress.Written
		}
	}
	wasBusy := m.CaughtUp.Sub(m.Timing.LastActive) <= m.Timing.Gap+thresholds.CommitSlack
	return m.HasLag || wasBusy && written > thresholds.PossibleMarkers
}

func (m *member) causeBySilence(o *observation, left window, hadRecords bool) (insight.DepartureCause, string) {
	if o.commitsReadTo().Before(o.Previous) {
		return insight.UnknownCause, "the offsets topic had not been read that far"
	}
	active := m.Timing.LastActive
	seen := durationRange{max(left.from.Sub(active), 0), max(left.to.Sub(active), 0)}
	if o.Log == nil {
		seen.high += o.Interval
	}
	seen.high = max(seen.high, seen.low+time.Millisecond) // an empty range would overlap nothing

	candidates := m.candidateCauses(o)
	slices.SortStableFunc(candidates, func(a, b candidateCause) int { return cmp.Compare(b.fit(seen), a.fit(seen)) })
	best, next := candidates[0], candidates[1]
	silence := "it left " + human.Duration((seen.low+seen.high)/2) + " after its last commit or join"
	switch {
	case best.fit(seen) <= thresholds.CauseMargin*next.fit(seen):
		return insight.UnknownCause, silence + ", which does not point to a single cause"
	case best.cause != insight.CleanClose && seen.high-seen.low > thresholds.MaxUncertainSessions*m.sessionLimit().Value+thresholds.DepartureSlack:
		return insight.UnknownCause, "Rackpulse reads the cluster too seldom to tell how long the member was inactive before it left"
	case best.cause != insight.CleanClose && !hadRecords && m.Timing.ShowsPolls != showsAllPolls:
		return insight.UnknownCause, "it had nothing to commit, so the time since its last commit does not show the cause"
	}
	return best.cause, silence + ", " + best.because
}

// shortestExpiry is how soon after it dies a member can be evicted: its session
// runs from its last heartbeat.
func (m *member) shortestExpiry() time.Duration {
	session := m.sessionLimit().Value
	return session - min(timeseries.Scale(session, thresholds.HeartbeatIntervalShare), thresholds.MaxHeartbeatInterval)
}

func (m *member) candidateCauses(o *observation) []candidateCause {
	commitGap, session := m.commitGap(o), m.sessionLimit()
	// It may have stopped as late as the last time that it had nothing to commit.
	idle := latest(m.commitDueSince(o), m.Timing.MaybeActive).Sub(m.Timing.LastActive)

	closing := durationRange{0, min(thresholds.CleanCloseSilence, timeseries.Scale(session.Value, thresholds.CleanCloseShare))}
	if o.Log == nil { // the commit that it makes on closing cannot be told from the next owner's
		closing.high = commitGap + o.Interval
	}
	candidates := []candidateCause{
		{insight.CleanClose, closing, "as a client does when it is closed"},
		{insight.Crash, durationRange{m.shortestExpiry(), session.Value + commitGap + idle + thresholds.ExpiryDelay}, "which fits its " + FormatLimit(session) + " session timeout"},
	}
	if limit := m.pollLimit(); limit.Known() {
		timeout := durationRange{limit.Value, limit.Value + min(commitGap, max(m.library().CommitInterval, clientlib.AutoCommitInterval)) + idle}
		if !m.library().CommitsInPoll && m.Timing.ShowsPolls == showsNoPolls { // a timer may commit once more after the last poll
			timeout.low -= clientlib.AutoCommitInterval
		}
		if o.Kind().Has(cluster.Acknowledgements) { // a poll whose locks expired leaves no trace
			timeout.high += limit.Value
		}
		if m.InstanceID != "" { // a static member does not leave: it stops heartbeating
			timeout = durationRange{timeout.low + session.Value - clientlib.DefaultHeartbeat, timeout.high + session.Value}
		}
		candidates = append(candidates, candidateCause{insight.PollTimeout, timeout, "which fits its " + FormatLimit(limit) + " poll limit"})
	}
	return candidates
}
