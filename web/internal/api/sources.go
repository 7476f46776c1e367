package api

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/platform"
	"github.com/rackpulse/rackpulse/internal/setup"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

type sourcesResponse struct {
	dataAge
	Platform clusterPlatform `json:"platform"`
	paging
	Sources []source `json:"sources"`
}

type clusterPlatform struct {
	ID       *string  `json:"id"`
	Name     *string  `json:"name"`
	Evidence evidence `json:"evidence"`
	Limits   []string `json:"limits" doc:"In words: the data that this cluster does not provide"`
}

func platformOf(c *insight.Cluster) clusterPlatform {
	p := platform.Of(c.Platform.Value)
	return clusterPlatform{nullString(p.ID), nullable(p.Name, c.Platform.Known()), evidenceOf(c.Platform), nonNil(p.Limits(c.Sources))}
}

type source struct {
	Name    string  `json:"name"`
	State   string  `json:"state" doc:"ok, partial, failed or off"`
	Offered bool    `json:"offered" doc:"False if the source is off because the cluster does not have it"`
	Detail  string  `json:"detail"`
	Remedy  *string `json:"remedy"`
	Steps   []step  `json:"steps"`
}

type step struct {
	Text string `json:"text"`
	Code string `json:"code"`
}

func (r request) sources() (sourcesResponse, error) {
	all, site := setup.Sources(r.cluster, r.now), setup.SiteOf(r.Whole, query.BaseURL(r.http))
	return sourcesResponse{r.age(), platformOf(r.Whole), r.paging(len(all)), mapPage(r, all, func(s *cluster.SourceStatus) source {
		return source{string(s.Source), string(s.State), !s.NotOffered, s.Detail, nullString(s.Remedy), mapSlice(site.ForSource(s), newStep)}
	})}, nil
}

func newStep(s *setup.Step) step { return step{Text: s.Text, Code: s.Code} }

type feedsResponse struct {
	dataAge
	paging
	Feeds []feed `json:"feeds"`
}

type feed struct {
	Name        string     `json:"name"`
	Kind        string     `json:"kind"`
	State       string     `json:"state"`
	Detail      string     `json:"detail"`
	ClientCount int        `json:"client_count"`
	LastReadAt  *time.Time `json:"last_read_at"`
}

var feedKinds = []string{
	string(cluster.ScrapeFeed), string(cluster.FederationFeed), string(cluster.OTLPFeed),
	string(cluster.PluginFeed), string(cluster.LibrdkafkaFeed), string(cluster.TextFeed),
}

func (r request) feeds() (feedsResponse, error) {
	kinds := r.kinds()
	all := slices.DeleteFunc(slices.Clone(r.cluster.Feeds), func(f cluster.Feed) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, string(f.Kind))
	})
	return feedsResponse{r.age(), r.paging(len(all)), mapPage(r, all, func(f *cluster.Feed) feed {
		return feed{f.Name, string(f.Kind), string(f.State), f.Detail, f.Clients, nullTime(f.LastOK)}
	})}, nil
}

type coverageResponse struct {
	dataAge
	MemberCount   *int     `json:"member_count"`
	MeasuredCount *int     `json:"measured_count"`
	MeasuredShare *float64 `json:"measured_share"`
	Ways          []way    `json:"ways"`
	paging
	Groups []gap `json:"groups"`
}

// way is one method of collecting client metrics.
type way struct {
	Title string `json:"title"`
	Steps []step `json:"steps"`
}

// gap is a group with members that report no metrics.
type gap struct {
	Name          string    `json:"name"`
	URL           string    `json:"url"`
	MemberCount   int       `json:"member_count"`
	MeasuredCount int       `json:"measured_count"`
	Libraries     []*string `json:"libraries"`
}

func (r request) coverage() (coverageResponse, error) {
	c := r.cluster
	all, collected := setup.CoverageOf(c), !c.At.IsZero()
	return coverageResponse{
		dataAge:       r.age(),
		MemberCount:   nullable(all.Members, collected),
		MeasuredCount: nullable(all.Measured, collected),
		MeasuredShare: nullable(float64(all.Measured)/float64(all.Members), all.Members > 0),
		Ways:          mapSlice(setup.SiteOf(r.Whole, query.BaseURL(r.http)).Ways(all), func(w *setup.Way) way { return way{w.Title, mapSlice(w.Steps, newStep)} }),
		paging:        r.paging(len(all.Gaps)),
		Groups: mapPage(r, all.Gaps, func(g *setup.Gap) gap {
			libraries := mapSlice(g.Libraries, func(l *cluster.Library) *string { return nullString(*l) })
			return gap{g.Group, r.prefix + link.Group(c.Name, g.Group), g.Members, g.Measured, libraries}
		}),
	}, nil
}

type sharedAddressesResponse struct {
	dataAge
	paging
	Addresses []sharedAddress `json:"addresses"`
}

type sharedAddress struct {
	Host        string   `json:"host"`
	MemberCount int      `json:"member_count"`
	Groups      []string `json:"groups"`
}

func (r request) sharedAddresses() (sharedAddressesResponse, error) {
	all := setup.Gateways(r.cluster)
	return sharedAddressesResponse{r.age(), r.paging(len(all)), mapPage(r, all, func(g *setup.Gateway) sharedAddress {
		return sharedAddress{g.Host, g.Members, g.Groups}
	})}, nil
}
