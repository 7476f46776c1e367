package api

import (
	"context"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

type sourcesResponse struct {
	age
	paging
	Sources []source `json:"sources"`
}

type source struct {
	Name   string  `json:"name"`
	State  string  `json:"state"`
	Detail string  `json:"detail"`
	Remedy *string `json:"remedy"`
}

func (api) sources(_ context.Context, r request) (sourcesResponse, error) {
	all := r.cluster.Sources
	return sourcesResponse{r.age(), r.paging(len(all)), each(window(r, all), newSource)}, nil
}

func newSource(s *cluster.SourceStatus) source {
	return source{Name: string(s.Source), State: string(s.State), Detail: s.Detail, Remedy: text(s.Remedy)}
}
