package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/platform"
	"github.com/rackpulse/rackpulse/internal/setup"
)

func (p *printer) report(c *insight.Cluster, s server, status *serverStatus) {
	p.linef("Saw %s, %s and %s.", human.Count(len(c.Brokers), "broker"), human.Count(len(c.Topics), "topic"), human.Count(len(c.Groups), "group"))
	coverage, site := setup.CoverageOf(c), setup.SiteOf(c, s.public)
	p.platform(c)
	p.sources(c)
	p.connectors(c)
	p.members(c, coverage)
	p.pushes(s, status)

	for i := range c.Sources {
		source := &c.Sources[i]
		if steps := site.ForSource(source); source.Remedy != "" || len(steps) > 0 {
			p.heading("To get more from " + string(source.Source))
			p.wrap("  ", source.Remedy)
			p.steps(steps)
		}
	}

	// The plugin is shown wherever it can run: it measures producers too, and members that join later.
	ways := site.Ways(coverage)
	if plugin := site.Plugin(); site.TakesPlugin() && (len(ways) == 0 || ways[0].Title != plugin.Title) {
		ways = append(ways, plugin)
	}
	for _, way := range ways {
		p.heading("To measure: " + way.Title)
		p.steps(way.Steps)
	}
}

func (p *printer) platform(c *insight.Cluster) {
	found := platform.Of(c.Platform.Value)
	p.heading("Platform: " + found.Name)
	if c.Platform.Known() {
		p.wrap("  ", "Inferred, because "+c.Platform.Basis+".")
	} else {
		p.wrap("  ", "Steps are given for Apache Kafka, because "+c.Platform.Basis+".")
	}
	for _, limit := range found.Limits(c.Sources) {
		p.wrap("  - ", limit)
	}
}

func (p *printer) sources(c *insight.Cluster) {
	p.heading("Sources")
	for _, s := range c.Sources {
		for _, context := range s.Contexts {
			p.wrap(fmt.Sprintf("  %-8s %-15s ", context.State, s.Source), context.Name()+": "+context.Detail)
		}
		if len(s.Contexts) == 0 {
			p.wrap(fmt.Sprintf("  %-8s %-15s ", s.State, s.Source), s.Detail)
		}
	}
	if len(c.Feeds) == 0 {
		return
	}
	faulty := slices.DeleteFunc(slices.Clone(c.Feeds), func(f cluster.Feed) bool { return f.State == cluster.SourceOK })
	p.heading(fmt.Sprintf("Feeds: %d of %d working", len(c.Feeds)-len(faulty), len(c.Feeds)))
	list(p, faulty, func(f cluster.Feed) { p.feed(f.State, f.Name, f.Detail) })
}

func (p *printer) feed(state cluster.SourceState, name, detail string) {
	p.wrap(fmt.Sprintf("  %-8s ", state), name+": "+detail)
}

func (p *printer) members(c *insight.Cluster, coverage setup.Coverage) {
	p.heading("Members with client metrics, not counting pushed metrics")
	p.linef("  %s.", coverage.Sentence())
	list(p, coverage.Gaps, func(g setup.Gap) {
		p.linef("  %-9s %s (%s)", fmt.Sprintf("%d of %d", g.Measured, g.Members), g.Group, g.LibraryNames())
	})
	if len(c.Unmatched) > 0 {
		p.heading("Unmatched clients")
		list(p, c.Unmatched, func(client cluster.Client) { p.linef("  %s from %s", cmp.Or(client.ID, noID), client.Source) })
		p.wrap("  ", setup.ForUnmatched)
	}
	if gateways := setup.Gateways(c); len(gateways) > 0 {
		p.heading("Addresses shared through NAT")
		list(p, gateways, func(g setup.Gateway) { p.linef("  %s: %s", g.Host, human.Count(g.Members, "member")) })
		p.wrap("  ", setup.ForGateway)
	}
}

func (p *printer) pushes(s server, status *serverStatus) {
	const lead = "Pushed metrics reach only a running Rackpulse server, so nothing above counts them"
	p.heading("Pushed metrics")
	if status.failure != nil {
		p.wrap("  ", fmt.Sprintf("%s, and %v at %s. If the server runs elsewhere, give its address as --listen.", lead, status.failure, s.local))
		return
	}
	share := setup.Share{Members: status.Members.Value, Measured: status.Measured.Value}
	sentences := []string{lead + ".", "The server at " + s.local + " reports, counting both scraped and pushed metrics:", share.Sentence() + "."}
	if status.Stale {
		sentences = append(sentences, "Its figures are stale.")
	}
	if len(status.Feeds) == 0 {
		sentences = append(sentences, "Nothing has been pushed to it.")
	}
	p.wrap("  ", strings.Join(sentences, " "))
	for _, f := range status.Feeds {
		p.feed(f.State, f.Name, f.Detail)
	}
}

// permissions lists every permission that Rackpulse can use. It needs nothing from the
// cluster, because an IAM role without its policy cannot even connect.
func (p *printer) permissions(identity cluster.Identity) {
	p.heading("Permissions, as arguments of kafka-acls.sh. Only the first line is required")
	for _, tier := range setup.Tiers {
		sources := make([]string, len(tier.Sources))
		for i, source := range tier.Sources {
			sources[i] = string(source)
		}
		p.wrap(fmt.Sprintf("  %-26s ", strings.Join(sources, ", ")), tier.ACL)
	}
	if identity.Kind == cluster.IAMRole {
		p.heading("The same permissions as an IAM policy, which MSK uses instead of ACLs")
		p.steps([]setup.Step{setup.Site{Identity: identity}.Grant(setup.Tiers...)})
	}
}
