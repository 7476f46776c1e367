package membership

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// leavingEpoch is the epoch of a static KIP-848 member that has left for now.
const leavingEpoch = -2

// Member is a member's figures, with the signs that rules judge it by.
type Member struct {
	insight.Member
	// NextGen is set in a KIP-848 group, where the broker owns session timing.
	NextGen bool
	// AutoCommits is set where its commits have shown the habits of auto-commit.
	AutoCommits bool
	// RepeatsCommits is set where it commits every few seconds, moved or not.
	RepeatsCommits bool
	// CommitTimer is the shortest time between commits with which it has kept up.
	CommitTimer time.Duration
	// Polling is set while metrics or repeated commits show that polls go on.
	Polling bool
	// UsualGap is its longest poll gap in ordinary times.
	UsualGap time.Duration
	// WorstAt is when the gap in Poll.Worst was last seen.
	WorstAt time.Time
	// Vanished says what suggests that its process is gone, ahead of its eviction.
	Vanished string
	// Quiet is how long it has given no sign of polling.
	Quiet time.Duration
	// Revoking is set while it holds partitions that it has been told to give up.
	Revoking bool
	// RecordTime is how long one record takes it.
	RecordTime cluster.Maybe[time.Duration]
	// Client is its own metrics, or nil.
	Client *cluster.Client
}

// Placement is where a member runs, and what it tells brokers about that.
type Placement struct {
	Zone string // empty if unknown
	Rack string
	// MayHideRack is set for a client that can fetch with a rack without telling
	// its group, as sarama and Java 4.0 under KIP-848 do.
	MayHideRack bool
}

// member is what is remembered of one member.
type member struct {
	Key, Name                          string
	ID, InstanceID, ClientID, Host     string
	Since                              time.Time
	Placement                          Placement
	Session, DefaultSession, Rebalance cluster.Maybe[time.Duration]

	// Restarts holds when a static member last came back under a new id.
	Restarts []time.Time

	Pulse commitTiming
	Polls polls
	// CaughtUp is when it was last seen with nothing to read.
	CaughtUp time.Time
	Backlog  bool
	// Metrics is the latest that it reported, however old.
	Metrics cluster.Maybe[cluster.Client]
	// Last is the latest report on it, which explains its exit.
	Last Member

	// What only the present look shows.
	assigned, unvisited              []cluster.TopicPartition
	share                            load
	zone                             cluster.Figure[string]
	revoking, leaving, sharedAddress bool
}

// identity is what a member keeps when it leaves and joins again.
func (m *member) identity() string {
	if m.InstanceID != "" {
		return m.InstanceID
	}
	return m.ClientID + "@" + m.Host
}

func (m *member) update(seen *cluster.Member, l *observation, world World) {
	if m.ID != seen.ID {
		restarts := m.Restarts
		if m.ID != "" {
			restarts = append(restarts[max(len(restarts)+1-flapExits, 0):], l.Now)
		}
		*m = member{Key: m.Key, Name: m.Name, Since: cmp.Or(m.Since, l.Now), Restarts: restarts, Pulse: commitTiming{Sign: l.lastRound}}
		m.Placement.MayHideRack = true
	}
	if !l.Continuous() {
		m.Pulse.interrupt(l.Now)
		if !m.Since.Equal(l.Now) {
			m.Pulse.Resighted = l.Now
		}
	}
	m.ID, m.InstanceID, m.ClientID, m.Host = seen.ID, seen.InstanceID, seen.ClientID, seen.Host
	if seen.SessionTimeout.Known {
		m.Session = seen.SessionTimeout
	}
	m.DefaultSession = cmp.Or(seen.DefaultSession, m.DefaultSession)
	if seen.RebalanceTimeout.Known {
		m.Rebalance = seen.RebalanceTimeout
	}
	if client := world.Clients.of(seen); client != nil {
		m.Metrics = cluster.Some(*client)
	}
	if !l.paused() {
		const firstVersionWithRack = 3
		m.Placement = Placement{Rack: seen.Rack, MayHideRack: seen.SubscriptionVersion.Value < firstVersionWithRack}
	}
	m.Placement.Rack = cmp.Or(m.Placement.Rack, m.Metrics.Value.Rack)
	where := world.Resolver.Resolve(attribution.Hints{
		Group: l.Name, ClientID: m.ClientID, Address: m.Host, SharedAddress: world.Clients.shared[m.Host],
		Rack: m.Placement.Rack, Labels: m.Metrics.Value.Labels,
	})
	m.zone, m.sharedAddress = where.Zone, m.Host != "" && !where.Host.Known()
	m.Placement.Zone = m.zone.Value

	m.assigned, m.unvisited, m.share = seen.Assigned, seen.Assigned, load{}
	m.leaving = seen.Epoch == cluster.Some[int32](leavingEpoch)
	m.revoking = seen.Epoch.Known && slices.ContainsFunc(seen.Assigned, func(tp cluster.TopicPartition) bool {
		_, keeps := slices.BinarySearchFunc(seen.Target, tp, cluster.TopicPartition.Compare)
		return !keeps
	})
}

// isAssigned must be asked about partitions in their order, once a look.
func (m *member) isAssigned(tp cluster.TopicPartition) bool {
	for len(m.unvisited) > 0 && m.unvisited[0].Compare(tp) < 0 {
		m.unvisited = m.unvisited[1:]
	}
	return len(m.unvisited) > 0 && m.unvisited[0] == tp
}

// load is a member's share of its group's backlog.
type load struct {
	lag    cluster.Figure[int64]
	behind time.Duration
	// uncommitted is set when it has a partition with records but no commit.
	uncommitted bool
}

func (l *load) add(p *insight.Partition) {
	l.behind = max(l.behind, p.Behind.Value)
	switch {
	case !p.Lag.Known():
		l.uncommitted = l.uncommitted || p.End.Value > 0
	case !l.lag.Known() || p.Lag.Bound != cluster.Exact:
		sum := l.lag.Value + p.Lag.Value
		l.lag = p.Lag
		l.lag.Value = sum
	default:
		l.lag.Value += p.Lag.Value
	}
}

func (m *member) report(l *observation) Member {
	share := m.share
	if !share.lag.Known() {
		share.lag.Basis = "it has no partition with a commit"
	}
	r := Member{
		Member: insight.Member{
			Name: m.Name, ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host,
			Library: m.library(), Rack: m.Placement.Rack, Zone: m.zone, Since: m.Since,
			Labels: m.Metrics.Value.Labels, SharedAddress: m.sharedAddress,
			Partitions: len(m.assigned), Lag: share.lag, LastCommit: m.Pulse.lastCommit(l),
		},
		NextGen: !l.stopsTheWorld(), AutoCommits: m.Pulse.Proxy != noProxy && m.Pulse.Timed,
		RepeatsCommits: m.Pulse.Proxy != noProxy && m.Pulse.Timer <= slowTimer, CommitTimer: m.Pulse.Timer,
		Revoking: m.revoking, Client: m.freshMetrics(l),
	}
	if r.Client != nil {
		r.Metrics = r.Client.Source
	}

	// A partition with no commit may hold only records from before the member came.
	m.Backlog = share.lag.Value > 0 || share.uncommitted && !share.lag.Known()
	m.timePolls(&r, l, share.behind)
	m.timeHeartbeat(&r, l)
	if !m.Backlog {
		m.CaughtUp = l.Now
	}
	m.Last = r
	m.Last.Client = nil
	return r
}

func (m *member) freshMetrics(l *observation) *cluster.Client {
	if m.Metrics.Known && fresh(&m.Metrics.Value, l.Tick) {
		return new(m.Metrics.Value)
	}
	return nil
}
