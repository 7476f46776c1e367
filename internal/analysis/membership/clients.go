package membership

import (
	"net/netip"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/timeseries"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Clients joins the consumers that report metrics to the members of groups.
type Clients struct {
	byID     map[string][]*cluster.Client
	byMember map[*cluster.Member]*cluster.Client
	shared   map[string]bool // addresses
	// Unmatched lists the consumers that fit no member, or more than one.
	Unmatched []cluster.Client
}

// Join matches by client id, with the member id or else the host. It never guesses
// between candidates.
func Join(snap *cluster.Snapshot) *Clients {
	c := &Clients{byID: map[string][]*cluster.Client{}, byMember: map[*cluster.Member]*cluster.Client{}}
	var consumers []*cluster.Client
	for i := range snap.Clients {
		if client := &snap.Clients[i]; client.Role == cluster.Consumer {
			consumers = append(consumers, client)
			c.byID[client.ID] = append(c.byID[client.ID], client)
		}
	}

	if len(consumers) == 0 {
		return c
	}

	members := indexMembers(snap)
	claims := map[*cluster.Member][]*cluster.Client{}
	for _, client := range consumers {
		if m := members.of(client, len(c.byID[client.ID]) == 1); m != nil {
			claims[m] = append(claims[m], client)
		}
	}
	matched := map[*cluster.Client]bool{}
	for m, claimants := range claims {
		if client := settle(m, claimants); client != nil {
			c.byMember[m], matched[client] = client, true
		}
	}
	for _, client := range consumers {
		if !matched[client] {
			c.Unmatched = append(c.Unmatched, *client)
		}
	}
	c.shared = attribution.SharedAddresses(c.byMember)
	return c
}

type seat struct {
	group  string
	member *cluster.Member
}

// memberIndex finds members without a scan, as thousands may share a client id.
type memberIndex struct {
	byID, byClientID   map[string][]seat
	byHost, byInstance map[[2]string][]seat // with the client id first
}

func indexMembers(snap *cluster.Snapshot) memberIndex {
	index := memberIndex{map[string][]seat{}, map[string][]seat{}, map[[2]string][]seat{}, map[[2]string][]seat{}}
	for i := range snap.Groups {
		g := &snap.Groups[i]
		for j := range g.Members {
			m := &g.Members[j]
			s, host, instance := seat{g.Name, m}, [2]string{m.ClientID, m.Host}, [2]string{m.ClientID, m.InstanceID}
			index.byID[m.ID] = append(index.byID[m.ID], s)
			index.byClientID[m.ClientID] = append(index.byClientID[m.ClientID], s)
			index.byHost[host] = append(index.byHost[host], s)
			index.byInstance[instance] = append(index.byInstance[instance], s)
		}
	}
	return index
}

// of returns the one member that a client can be. alone says that no other
// client reports under its id.
func (index memberIndex) of(client *cluster.Client, alone bool) *cluster.Member {
	// A member id is only the sender's word, so its client id must bear it out.
	if m := only(index.byID[client.MemberID], client.Group); m != nil && m.ClientID == client.ID {
		return m
	}

	// A member id that no group lists is out of date, which is no bar to the rest.
	if client.InstanceID != "" {
		return only(index.byInstance[[2]string{client.ID, client.InstanceID}], client.Group)
	}
	var onHost []seat
	for _, host := range client.Hosts {
		onHost = append(onHost, index.byHost[[2]string{client.ID, host}]...)
	}
	if len(onHost) == 0 && alone && client.MemberID == "" && addressSaysNothing(client) {
		return only(index.byClientID[client.ID], client.Group)
	}
	return only(onHost, client.Group)
}

// only returns the member of that group among seats, if there is just one. An
// empty group stands for any.
func only(seats []seat, group string) *cluster.Member {
	var found *cluster.Member
	for _, s := range seats {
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

// settle picks among the clients that claim one member. One that names the
// member's id outranks the rest; between such, as when a process reports in two
// ways, the latest report wins. Others are ambiguous.
func settle(m *cluster.Member, claimants []*cluster.Client) *cluster.Client {
	if len(claimants) == 1 {
		return claimants[0]
	}
	var best *cluster.Client
	for _, client := range claimants {
		if client.MemberID == m.ID && (best == nil || client.At.After(best.At)) {
			best = client
		}
	}
	return best
}

// addressSaysNothing reports whether a client's address may differ from its
// member's. One that is scraped on loopback has another address outside, and one
// that heartbeats is some member, so its address must have been translated.
func addressSaysNothing(client *cluster.Client) bool {
	const longestHeartbeatInterval = 15 * time.Second
	if age, ok := client.LastHeartbeat.Get(); ok && age <= longestHeartbeatInterval {
		return true
	}
	return slices.ContainsFunc(client.Hosts, func(host string) bool {
		addr, err := netip.ParseAddr(host)
		return err == nil && addr.IsLoopback()
	})
}

func (c *Clients) of(m *cluster.Member) *cluster.Client { return c.byMember[m] }

// current returns a client's fresh report, member or not, or nil.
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

// fresh allows for one report that came late.
func fresh(client *cluster.Client, tick timeseries.Tick) bool {
	return tick.Now.Sub(client.At) <= 2*max(tick.Interval, client.Period)+time.Second
}
