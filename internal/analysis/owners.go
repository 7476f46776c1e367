package analysis

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/analysis/pods"
	"github.com/rackpulse/rackpulse/internal/analysis/thresholds"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// followOwner remembers the members, so that the group keeps its team, service and
// workloads while it is empty.
func (g *group) followOwner(out *insight.Group, c *cycle) {
	if len(out.Members) == 0 || len(g.Workloads) > 0 && awaitsPods(out.Members, c) {
		return
	}
	was, same := g.Clients, len(g.Clients) == len(out.Members)
	g.Clients, g.Workloads = g.Clients[:0], g.Workloads[:0]
	for i := range out.Members {
		m := &out.Members[i]
		client := attribution.ClientAt(m.ClientID, m.Labels, &m.Location)
		same = same && was[i] == client
		g.Clients = append(g.Clients, client)
		workload := pods.Workload{Context: m.Location.Context, WorkloadID: m.Location.Workload}
		if workload.Name != "" && !slices.Contains(g.Workloads, workload) {
			g.Workloads = append(g.Workloads, workload)
		}
	}
	if !same {
		g.setOwner(out.Name, c)
	}
	out.Team, out.Service = g.Team, g.Service
}

func (g *group) setOwner(name string, c *cycle) {
	g.Team, g.Service = c.settings.Teams.OfGroup(name, g.Clients...), c.settings.Services.OfGroup(name, g.Clients...)
}

// awaitsPods reports whether no member's pod is known, but Kubernetes may yet tell.
func awaitsPods(members []insight.Member, c *cycle) bool {
	if slices.ContainsFunc(members, func(m insight.Member) bool { return m.Location.Pod != "" }) {
		return false
	}
	return !c.resolver.KubernetesCurrent() ||
		slices.ContainsFunc(members, func(m insight.Member) bool { return c.tick.Now.Sub(m.Since) < thresholds.PodWait })
}

// describeClients lists the producers and the unmatched consumers, each with its pod and owner.
func (c *cycle) describeClients() {
	c.out.Unmatched = c.clients.Unmatched()
	for i := range c.snap.Clients {
		if client := &c.snap.Clients[i]; client.Role == cluster.Producer {
			c.out.Producers = append(c.out.Producers, *client)
		}
	}
	c.out.Owners = map[insight.ProducerKey]attribution.Owner{}
	for _, clients := range [][]cluster.Client{c.out.Unmatched, c.out.Producers} {
		for i := range clients {
			client := &clients[i]
			found := c.resolver.Resolve(attribution.HintsOf(client))
			client.Labels = found.Labels
			known := attribution.ClientAt(client.ID, found.Labels, &found.Location)
			owner := attribution.Owner{Team: c.settings.Teams.OfClient(known), Service: c.settings.Services.OfClient(known)}
			if owner.Known() {
				c.out.Owners[insight.KeyOf(client)] = owner
			}
		}
	}
}

// findTopicOwners gives each topic the team and service that the config names, or else
// those that its known writers share. It keeps them while no writer is known.
func (c *cycle) findTopicOwners() {
	writers := map[string][]attribution.Owner{} // by topic, as client metrics spell it
	for i := range c.out.Producers {
		producer := &c.out.Producers[i]
		for _, topic := range producer.Topics {
			writers[topic] = append(writers[topic], c.out.Owners[insight.KeyOf(producer)])
		}
	}
	earlier := c.memory.Writers
	c.memory.Writers = map[string]attribution.Owner{}
	for i := range c.out.Topics {
		t := &c.out.Topics[i]
		owners := writers[strings.ReplaceAll(t.Name, ".", "_")]
		if streams, internal := t.Owner.Get(); internal {
			g := c.out.Group(streams.Application)
			owners = []attribution.Owner{{Team: g.Team, Service: g.Service}}
		}
		writer := earlier[t.Name]
		if slices.ContainsFunc(owners, attribution.Owner.Known) {
			writer = attribution.SharedOwner(owners)
		}
		if writer.Known() {
			c.memory.Writers[t.Name] = writer
		}
		t.Team, t.Service = c.settings.Teams.OfTopic(t.Name), cmp.Or(c.settings.Services.OfTopic(t.Name), writer.Service)
		if !attribution.Attributed(t.Team) {
			t.Team = c.settings.Teams.Named(writer.Team)
		}
	}
}

// listFoundTeams lists the teams that own something and that the config does not name.
func (c *cycle) listFoundTeams() {
	found := map[string]bool{}
	for i := range c.out.Groups {
		found[c.out.Groups[i].Team] = true
	}
	for i := range c.out.Topics {
		found[c.out.Topics[i].Team] = true
	}
	for _, owner := range c.out.Owners {
		found[owner.Team] = true
	}
	for i := range c.settings.Teams {
		delete(found, c.settings.Teams[i].Name)
	}
	delete(found, attribution.Unattributed)
	c.out.FoundTeams = slices.Sorted(maps.Keys(found))
}
