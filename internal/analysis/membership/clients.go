package membership

import (
	"net/netip"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis/fold"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Clients joins the consumers that report metrics to the members of groups.
type Clients struct {
	byID     map[string][]*cluster.Client
	byMember map[*cluster.Member]*cluster.Client
	// Unmatched lists the consumers that fit no member, or more than one.
	Unmatched []cluster.Client
}

// Join matches by client id and host. It never guesses between candidates.
func Join(snap *cluster.Snapshot) *Clients {
	c := &Clients{byID: map[string][]*cluster.Client{}, byMember: map[*cluster.Member]*cluster.Client{}}
	for i := range snap.Clients {
		if client := &snap.Clients[i]; client.Role == cluster.Consumer {
			c.byID[client.ID] = append(c.byID[client.ID], client)
		}
	}
	namesakes := map[string][]*cluster.Member{}
	for i := range snap.Groups {
		for j := range snap.Groups[i].Members {
			if m := &snap.Groups[i].Members[j]; c.byID[m.ClientID] != nil {
				namesakes[m.ClientID] = append(namesakes[m.ClientID], m)
			}
		}
	}

	for i := range snap.Clients {
		client := &snap.Clients[i]
		if client.Role != cluster.Consumer {
			continue
		}
		if m := match(client, c.byID[client.ID], namesakes[client.ID]); m != nil {
			c.byMember[m] = client
		} else {
			c.Unmatched = append(c.Unmatched, *client)
		}
	}
	return c
}

// match returns client's member, given all the clients and members with its id.
func match(client *cluster.Client, clients []*cluster.Client, members []*cluster.Member) *cluster.Member {
	var found *cluster.Member
	for _, m := range members {
		if slices.Contains(client.Hosts, m.Host) {
			if found != nil {
				return nil
			}
			found = m
		}
	}
	if found == nil {
		if len(clients) == 1 && len(members) == 1 && addressSaysNothing(client) {
			return members[0]
		}
		return nil
	}
	for _, other := range clients {
		if other != client && slices.Contains(other.Hosts, found.Host) {
			return nil
		}
	}
	return found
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

// latest returns what the same client reports now, member or not.
func (c *Clients) latest(earlier *cluster.Client) *cluster.Client {
	for _, client := range c.byID[earlier.ID] {
		if client.Source == earlier.Source {
			return client
		}
	}
	return nil
}

// fresh allows for one scrape that came late.
func fresh(client *cluster.Client, tick fold.Tick) bool {
	return tick.Now.Sub(client.At) <= 2*tick.Interval+time.Second
}
