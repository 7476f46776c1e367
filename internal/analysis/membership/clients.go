package membership

import (
	"net/netip"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Clients joins the consumers that report metrics to the members of groups.
type Clients struct {
	byID            map[string][]*cluster.Client
	byMember        map[*cluster.Member]*cluster.Client
	sharedAddresses map[string]bool
	consumers       []*cluster.Client
	matched         map[*cluster.Client]bool
}

// Join matches by client id, with the member id or else the host. It never guesses
// between candidates.
func Join(snap *cluster.Snapshot) *Clients {
	c := &Clients{byID: map[string][]*cluster.Client{}, byMember: map[*cluster.Member]*cluster.Client{}, matched: map[*cluster.Client]bool{}}
	for i := range snap.Clients {
		if client := &snap.Clients[i]; client.Role == cluster.Consumer {
			c.consumers = append(c.consumers, client)
			c.byID[client.ID] = append(c.byID[client.ID], client)
		}
	}

	if len(c.consumers) == 0 {
		return c
	}

	members := indexMembers(snap)
	matches := map[*cluster.Member][]*cluster.Client{}
	for _, client := range c.consumers {
		if m := members.of(client, len(c.byID[client.ID]) == 1); m != nil {
			matches[m] = append(matches[m], client)
		}
	}
	for m, clients := range matches {
		if client := chooseClient(m, clients); client != nil {
			c.Attach(m, client)
		}
	}
	c.joinUnnamed(snap)
	c.sharedAddresses = attribution.SharedAddresses(c.byMember)
	return c
}

// Attach records that client is the member m.
func (c *Clients) Attach(m *cluster.Member, client *cluster.Client) {
	c.byMember[m], c.matched[client] = client, true
}

// Of returns a member's client, or nil.
func (c *Clients) Of(m *cluster.Member) *cluster.Client { return c.byMember[m] }

// Matched reports whether a client of the snapshot is some member's.
func (c *Clients) Matched(client *cluster.Client) bool { return c.matched[client] }

// Unmatched lists the consumers that fit no member, or more than one.
func (c *Clients) Unmatched() (clients []cluster.Client) {
	clients = slices.Grow(clients, max(len(c.consumers)-len(c.matched), 0))
	for _, client := range c.consumers {
		if !c.matched[client] {
			clients = append(clients, *client)
		}
	}
	return clients
}

type groupMember struct {
	group  string
	member *cluster.Member
}

// memberIndex finds members without a scan, as thousands may share a client id.
type memberIndex struct {
	byID, byClientID   map[string][]groupMember
	byHost, byInstance map[[2]string][]groupMember // with the client id first
}

func indexMembers(snap *cluster.Snapshot) memberIndex {
	var n int
	for i := range snap.Groups {
		n += len(snap.Groups[i].Members)
	}
	index := memberIndex{make(map[string][]groupMember, n), make(map[string][]groupMember, n), make(map[[2]string][]groupMember, n), map[[2]string][]groupMember{}}
	for i := range snap.Groups {
		g := &snap.Groups[i]
		for j := range g.Members {
			m := &g.Members[j]
			s, host, instance := groupMember{g.Name, m}, [2]string{m.ClientID, m.Host}, [2]string{m.ClientID, m.InstanceID}
			index.byID[m.ID] = append(index.byID[m.ID], s)
			index.byClientID[m.ClientID] = append(index.byClientID[m.ClientID], s)
			index.byHost[host] = append(index.byHost[host], s)
			if m.InstanceID != "" {
				index.byInstance[instance] = append(index.byInstance[instance], s)
			}
		}
	}
	return index
}

// of returns the one member that a client can be. uniqueID says that no other
// client reports under its client id.
func (index memberIndex) of(client *cluster.Client, uniqueID bool) *cluster.Member {
	// A sender can report any member id, so the client id must match too.
	if m := only(index.byID[client.MemberID], client.Group); m != nil && m.ClientID == client.ID {
		return m
	}

	if client.ID == "" {
		return nil // see joinUnnamed
	}

	// A member id that no group lists is out of date, so the other fields are tried.
	if client.InstanceID != "" {
		return only(index.byInstance[[2]string{client.ID, client.InstanceID}], client.Group)
	}
	var onHost []groupMember
	for _, host := range client.Hosts {
		onHost = append(onHost, index.byHost[[2]string{client.ID, host}]...)
	}
	if len(onHost) == 0 && uniqueID && client.MemberID == "" && addressMayDiffer(client) {
		return only(index.byClientID[client.ID], client.Group)
	}
	return only(onHost, client.Group)
}

// only returns the member of that group among candidates, if there is just one. An
// empty group stands for any.
func only(candidates []groupMember, group string) *cluster.Member {
	var found *cluster.Member
	for _, s := range candidates {
		if group != "" && group != s.group {
			continue
		}
		if found != nil {
			return nil
		}
		found = s.member
	}
	return found
}

// chooseClient picks among the clients that match one member. Only one that reports the
// member's id can be chosen. If several do, as when a process reports in two ways,
// the latest report wins.
func chooseClient(m *cluster.Member, matches []*cluster.Client) *cluster.Client {
	if len(matches) == 1 {
		return matches[0]
	}
	var best *cluster.Client
	for _, client := range matches {
		if client.MemberID == m.ID && (best == nil || client.At.After(best.At)) {
			best = client
		}
	}
	return best
}

// addressMayDiffer reports whether a client's address may differ from its
// member's. A client that is scraped on loopback has another address outside. One that
// heartbeats is a member of some group, so its address must have been translated.
func addressMayDiffer(client *cluster.Client) bool {
	if age, ok := client.LastHeartbeat.Get(); ok && age <= thresholds.LiveHeartbeatAge {
		return true
	}
	return slices.ContainsFunc(client.Hosts, func(host string) bool {
		addr, err := netip.ParseAddr(host)
		return err == nil && addr.IsLoopback()
	})
}

// current returns a client's fresh metrics, whether or not it is a member, or nil.
func (c *Clients) current(source, id string, tick timeseries.Tick) *cluster.Client {
	for _, client := range c.byID[id] {
		if client.Source == source {
			if !fresh(client, tick) {
				return nil
			}
			return client
		}
	}
	return nil
}

func fresh(client *cluster.Client, tick timeseries.Tick) bool {
	return Fresh(client.At, client.Period, tick)
}

// Fresh reports whether a report that was read at that time, from a source with that period, is still current.
func Fresh(at time.Time, period time.Duration, tick timeseries.Tick) bool {
	return tick.Now.Sub(at) <= thresholds.FreshReports*max(tick.Interval, period)+thresholds.FreshSlack
}
