package routing

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// liveHeartbeat is the oldest heartbeat that shows a client to be some group's member.
// It is shorter than analysis's LiveHeartbeatAge, and need not follow it: here it rules out whole
// clusters, so a client that has just left its group could be given to the wrong one.
const liveHeartbeat = 10 * time.Second

// facts are what a snapshot says about its clients. They never change once made.
type facts struct {
	at       time.Time
	complete bool // every group's members are here

	memberIDs, clientIDs, hosts map[string]bool
	clientsAt                   map[[2]string]bool // by client id and host
	topics                      map[string]bool    // with _ for each dot, as in metrics
	brokers                     map[int32]bool
}

func factsOf(snap *cluster.Snapshot) *facts {
	f := &facts{
		at: snap.At, complete: snap.GroupsComplete,
		memberIDs: map[string]bool{}, clientIDs: map[string]bool{}, hosts: map[string]bool{},
		clientsAt: map[[2]string]bool{}, topics: map[string]bool{}, brokers: map[int32]bool{},
	}
	for i := range snap.Groups {
		g := &snap.Groups[i]
		f.complete = f.complete && g.MembersKnown
		for j := range g.Members {
			m := &g.Members[j]
			f.memberIDs[m.ID], f.clientIDs[m.ClientID], f.hosts[m.Host] = true, true, true
			f.clientsAt[[2]string{m.ClientID, m.Host}] = true
		}
	}
	for i := range snap.Topics {
		f.topics[strings.ReplaceAll(snap.Topics[i].Name, ".", "_")] = true
	}
	for _, b := range snap.Brokers {
		f.brokers[b.ID] = true
	}
	return f
}

func (f *facts) hasMemberID(c *cluster.Client) bool {
	return c.MemberID != "" && f.memberIDs[c.MemberID]
}

// hasMemberAt reports whether a member has the consumer's id and address. A producer is never
// placed by a member, as its process may copy from one cluster to another.
func (f *facts) hasMemberAt(c *cluster.Client) bool {
	return c.Role == cluster.Consumer && c.ID != "" &&
		slices.ContainsFunc(c.Hosts, func(host string) bool { return f.clientsAt[[2]string{c.ID, host}] })
}

// couldServe reports whether the cluster has one of the client's topics and one of its
// brokers, as far as it names any. It may still name some that are gone.
func (f *facts) couldServe(c *cluster.Client) bool {
	topics := slices.Concat(c.Topics, c.TopicsRead)
	for _, p := range c.Positions {
		topics = append(topics, p.Topic)
	}
	brokers := slices.AppendSeq(slices.Collect(maps.Keys(c.BytesInByBroker)), maps.Keys(c.BytesOutByBroker))
	return hasAny(f.topics, topics) && hasAny(f.brokers, brokers)
}

func hasAny[K comparable](set map[K]bool, keys []K) bool {
	return len(keys) == 0 || slices.ContainsFunc(keys, func(key K) bool { return set[key] })
}

// isMember reports whether a client is in some group, and can be looked for by its id or, if
// it gives none, by its address. uniqueID says that no other consumer has its id.
func isMember(c *cluster.Client, uniqueID bool) bool {
	if c.ID == "" {
		return c.Heartbeats.Value > 0 && len(c.Hosts) > 0
	}
	return uniqueID && c.LastHeartbeat.Known && c.LastHeartbeat.Value <= liveHeartbeat
}

func (f *facts) couldHaveMember(c *cluster.Client) bool {
	if c.ID == "" {
		return hasAny(f.hosts, c.Hosts)
	}
	return f.clientIDs[c.ID]
}
