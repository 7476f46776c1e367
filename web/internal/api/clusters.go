package api

import (
	"context"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
)

type clustersResponse struct {
	paging
	Clusters []clusterRow `json:"clusters"`
}

type clusterRow struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	age
	IntervalSeconds float64  `json:"interval_seconds"`
	Outage          *outage  `json:"outage"`
	StoreFailure    *string  `json:"store_failure"`
	Cycle           *cycle   `json:"cycle"`
	Zones           []string `json:"zones"`
}

type outage struct {
	Since time.Time `json:"since"`
	Cause string    `json:"cause"`
}

type cycle struct {
	DurationSeconds float64 `json:"duration_seconds"`
	Requests        int     `json:"requests"`
	ReadBytes       int64   `json:"read_bytes"`
}

func (a api) clusters(_ context.Context, r request) (clustersResponse, error) {
	all := a.Present.Clusters()
	response := clustersResponse{paging: r.paging(len(all)), Clusters: []clusterRow{}}
	for _, c := range window(r, all) {
		response.Clusters = append(response.Clusters, newClusterRow(c, r.now))
	}
	return response, nil
}

func newClusterRow(c *insight.Cluster, now time.Time) clusterRow {
	row := clusterRow{
		Name:            c.Name,
		URL:             link.Cluster(c.Name),
		age:             ageOf(c, now),
		IntervalSeconds: c.Interval.Seconds(),
		StoreFailure:    text(c.StoreFailure),
		Cycle:           nullable(cycle{c.Took.Seconds(), c.Requests, c.BytesRead}, !c.At.IsZero()),
		Zones:           list(c.Zones),
	}
	if c.Outage != nil {
		row.Outage = &outage{Since: c.Outage.Since.UTC(), Cause: c.Outage.Cause}
	}
	return row
}
