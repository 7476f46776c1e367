package collector

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/collector/internal/routing"
	"github.com/rackpulse/rackpulse/collector/internal/scrape"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// Routing gives each scraped client to the Kafka cluster that it belongs to. The collectors
// of all clusters share one.
type Routing struct{ byName map[string]*routing.Cluster }

// NewRouting takes the config of every cluster. Each needs its own Name.
func NewRouting(configs ...Config) *Routing {
	r := &Routing{map[string]*routing.Cluster{}}
	for _, c := range configs {
		r.byName[c.Name] = &routing.Cluster{Sources: c.scrape().Sources(), Match: c.ScrapeMatch}
	}
	return r
}

func (c *Config) scrape() *scrape.Config {
	return &scrape.Config{Targets: c.ScrapeTargets, Files: c.ScrapeFiles, Federate: c.Federate, Discover: c.Kubernetes != nil && c.Kubernetes.scrape}
}

// routedScrape returns what to scrape, with the cluster's router.
func (c *Config) routedScrape() (scrape.Config, error) {
	shared, config := c.Routing, *c.scrape()
	if shared == nil {
		shared = NewRouting(*c)
	}
	own := shared.byName[c.Name]
	if own == nil {
		return config, fmt.Errorf("the routing has no cluster named %q", c.Name)
	}
	config.Router = routing.NewRouter(own, slices.Collect(maps.Values(shared.byName)))
	return config, nil
}

// noteLeftOut adds to a status the clients that were scraped but not taken.
func noteLeftOut(status *cluster.SourceStatus, left routing.LeftOut) {
	if left.Others > 0 {
		status.Detail += fmt.Sprintf(" Left out %s of other clusters.", human.Count(left.Others, "client"))
	}
	if left.Undecided > 0 {
		status.State = cluster.SourcePartial
		status.Detail += fmt.Sprintf(" Left out %s that could belong to another cluster.", human.Count(left.Undecided, "client"))
		if status.Remedy != "" {
			status.Remedy += " "
		}
		status.Remedy += "Set scrape.match for each cluster to the labels that identify its clients."
	}
}
