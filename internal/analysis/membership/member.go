package membership

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// leavingEpoch is the epoch of a static KIP-848 member that has left temporarily.
const leavingEpoch = -2

// Member is a member's figures, with the further facts that the rules need.
type Member struct {
	insight.Member
	// ConsumerProtocol is set in a KIP-848 group, where the broker sets the session timeout.
	ConsumerProtocol bool
	// AutoCommits is set where it commits from its poll loop on the default timer.
	AutoCommits bool
	// RepeatsCommits is set where it commits every few seconds, whether or not offsets moved.
	RepeatsCommits bool
	// CommitInterval is the shortest time between commits with which it has kept up, or else
	// its library's default.
	CommitInterval time.Duration
	// Polling is set while metrics or repeated commits show that it still polls.
	Polling bool
	// UsualGap is its longest recent poll gap that has ended.
	UsualGap time.Duration
	// WorstAt is when the gap in Poll.Worst was last seen.
	WorstAt time.Time
	// GoneBecause says what suggests that its process is gone, before it is evicted.
	GoneBecause string
	// Silence is how long a commit from it has been due.
	Silence time.Duration
	// Revoking is set while it holds partitions that it has been told to give up.
	Revoking bool
	// RecordTime is how long it takes to handle one record.
	RecordTime cluster.Maybe[time.Duration]
	// Client is its own fresh metrics, or nil.
	Client *cluster.Client
	// Stop is what has ended its process, by Kubernetes' account, or nil.
	Stop *pods.Stop
}

// member is what is remembered of one member.
type member struct {
	Key, Name                      string
	ID, InstanceID, ClientID, Host string
	// Since is when it was first seen, and IDSince when it was first seen under ID.
	Since, IDSince                                   time.Time
	Placement                                        commits.Placement
	SessionTimeout, DefaultSession, RebalanceTimeout cluster.Maybe[time.Duration]

	Location cluster.Location
	// JoinedAfter is the observation before IDSince, or zero if there was none.
	JoinedAfter time.Time

	// Restarts holds the latest times at which a static member came back under a new id.
	Restarts []time.Time
	// Replaces is set once it has been counted as the replacement of one that left.
	Replaces bool

	Traits  clientlib.Traits
	Timing  commitTiming
	History timerHistory
	Polls   pollSamples
	// CaughtUp is when it was last seen with nothing to read.
	CaughtUp time.Time
	HasLag   bool
	// Metrics is the latest that it reported, however old.
	Metrics cluster.Maybe[cluster.Client]
	// Last is the latest report on it, from which its departure is explained.
	Last Member

	// The rest follows from the latest observation alone.
	recognised          *clientlib.Library // by Traits
	requests            []commitRequest
	assigned, unvisited []cluster.TopicPartition
	backlog             memberBacklog
	attribution         attribution.Result
	revoking, leaving   bool
	gainedPartition     bool
}

// identity is what a member keeps when it leaves and joins again.
func (m *member) identity() string {
	if m.InstanceID != "" {
		return m.InstanceID
	}
	return m.ClientID + "@" + m.Host
}

func (m *member) update(seen *cluster.Member, o *observation) {
	if m.ID != seen.ID {
		restarts := m.Restarts
		if planned := m.Last.Stop != nil && m.Last.Stop.Reason.Planned(); m.ID != "" && !planned {
			restarts = append(restarts[max(len(restarts)+1-thresholds.FlapCount, 0):], o.Now)
		}
		*m = member{
			Key: m.Key, Name: m.Name, Since: cmp.Or(m.Since, o.Now), IDSince: o.Now, Restarts: restarts, Replaces: m.Replaces,
			JoinedAfter: o.Previous,
			Timing:      commitTiming{LastActive: o.lastRebalance}, Placement: commits.Placement{MayHideRack: true},
		}
	}
	if !o.Continuous() {
		m.Timing.markActive(o.Now)
	}
	if m.Host != seen.Host {
		m.Location = cluster.Location{}
	}
	m.ID, m.InstanceID, m.ClientID, m.Host = seen.ID, seen.InstanceID, seen.ClientID, seen.Host
	m.SessionTimeout = cmp.Or(seen.SessionTimeout, m.SessionTimeout)
	m.DefaultSession = cmp.Or(seen.DefaultSession, m.DefaultSession)
	m.RebalanceTimeout = cmp.Or(seen.RebalanceTimeout, m.RebalanceTimeout)
	if client := o.Clients.byMember[seen]; client != nil {
		m.Metrics = cluster.Some(*client)
		m.Metrics.Value.Positions = nil // they would only swell the checkpoint
	}
	o.hasMetrics = o.hasMetrics || m.Metrics.Known
	m.noteTraits(seen, o)

	placed := m.Placement
	if !o.inClassicRebalance() {
		const firstVersionWithRack = 3
		m.Placement = commits.Placement{Rack: seen.Rack, MayHideRack: seen.SubscriptionVersion.Value < firstVersionWithRack}
	}
	m.Placement.Rack = cmp.Or(m.Placement.Rack, m.Metrics.Value.Rack)
	m.attribution = o.Resolver.Resolve(attribution.Hints{
		Group: o.Name, ClientID: m.ClientID, Address: m.Host, SharedAddress: o.Clients.sharedAddresses[m.Host],
		Rack: m.Placement.Rack, Labels: m.Metrics.Value.Labels, InstanceID: m.InstanceID, FirstSeen: m.IDSince, Earlier: m.Location,
		SessionTimeout: cmp.Or(m.SessionTimeout.Value, m.DefaultSession.Value, thresholds.PodWait), FromMetrics: o.FromMetrics.Members,
	})
	m.Location, m.Placement.Zone = m.attribution.Location, m.attribution.Zone.Value

	o.moved = o.moved || m.Placement != placed
	if o.sameMembers {
		return
	}
	m.assigned = seen.Assigned
	m.leaving = seen.Epoch == cluster.Some[int32](leavingEpoch)
	m.revoking = seen.Epoch.Known && slices.ContainsFunc(seen.Assigned, func(tp cluster.TopicPartition) bool {
		_, keeps := slices.BinarySearchFunc(seen.Target, tp, cluster.TopicPartition.Compare)
		return !keeps
	})
}

// isAssigned consumes unvisited, so it must be called with partitions in their order.
func (m *member) isAssigned(tp cluster.TopicPartition) bool {
	for ; len(m.unvisited) > 0; m.unvisited = m.unvisited[1:] {
		if m.unvisited[0] == tp {
			m.unvisited = m.unvisited[1:]
			return true
		}
		if m.unvisited[0].Compare(tp) > 0 {
			break
		}
	}
	return false
}

// memberBacklog is a member's share of its group's backlog.
type memberBacklog struct {
	lag    cluster.Sum[int64]
	behind time.Duration
	// uncommitted is set when it has a partition with records but no commit.
	uncommitted bool
	unread      bool // some partition has a backlog
}

func (b *memberBacklog) add(p *insight.Partition) {
	b.behind, b.unread = max(b.behind, p.Behind.Value), b.unread || p.HasBacklog()
	if p.Commit.Known {
		b.lag.Add(p.Lag.Figure())
	} else if p.End.Value > 0 {
		b.uncommitted = true
	}
}

func (m *member) report(r *Member, o *observation) {
	lag := m.backlog.lag.Total(insight.FromOffsets.String(), "some of its partitions could not be read")
	showsPolls := m.Timing.ShowsPolls != showsNoPolls
	*r = Member{
		Member: insight.Member{
			Name: m.Name, ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host,
			Library: m.library().ID, Rack: m.Placement.Rack, Zone: m.attribution.Zone, Since: m.Since,
			Labels: m.attribution.Labels, Location: m.Location, PodBasis: m.attribution.PodBasis,
			SharedAddress: m.Host != "" && !m.attribution.Host.Known(),
			Partitions:    len(m.assigned), Lag: lag, LastCommit: m.Timing.sinceLastCommit(o),
		},
		ConsumerProtocol: !o.classic(), AutoCommits: showsPolls && m.Timing.OnDefaultTimer,
		RepeatsCommits: showsPolls && m.Timing.Interval <= longestDefaultInterval, CommitInterval: cmp.Or(m.Timing.Interval, m.library().CommitInterval),
		Revoking: m.revoking,
	}
	if m.backlog.lag == (cluster.Sum[int64]{}) {
		r.Lag.Basis = "it has no partition with a commit"
		if o.Kind().Has(cluster.SharedPartitions) {
			r.Lag.Basis = "it has no partition of its own with a start offset"
		}
	}
	if m.Metrics.Known && fresh(&m.Metrics.Value, o.Tick) {
		r.Client, r.Metrics = new(m.Metrics.Value), m.Metrics.Value.Source
	}

	// A partition with no commit may hold only records from before the member joined, so
	// it counts as a backlog only where the member has no commit at all.
	m.HasLag = m.backlog.unread || m.backlog.uncommitted && !lag.Known()
	m.timePolls(r, o)
	m.timeHeartbeat(r, o)
	r.Stop = m.currentStop(o)
	if !m.HasLag {
		m.CaughtUp = o.Now
	}
	m.Last = *r
	m.Last.Client = nil
}
