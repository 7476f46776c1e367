package api

import (
	"slices"

	"github.com/rackpulse/rackpulse/web/internal/query"
)

type departuresResponse struct {
	dataAge
	paging
	Departures []groupDeparture `json:"departures"`
}

type groupDeparture struct {
	Group string `json:"group"`
	departure
}

func (r request) departures() (departuresResponse, error) {
	all := []groupDeparture{}
	for i := range r.cluster.Groups {
		g := &r.cluster.Groups[i]
		for _, d := range mapSlice(g.Departures, newDeparture) {
			all = append(all, groupDeparture{g.Name, d})
		}
	}
	slices.SortStableFunc(all, func(a, b groupDeparture) int { return b.At.Compare(a.At) })
	return departuresResponse{r.age(), r.paging(len(all)), query.OnPage(r.page, all)}, nil
}
