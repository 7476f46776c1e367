package pricing

import (
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/attribution"
)

// ForService returns one service's part of a whole bill, broken down only by kind. Its total equals
// the service's line in the whole bill, to the cent.
func (b *Bill) ForService(service attribution.Service) Bill {
	part := Bill{Price: b.Price, Coverage: b.Coverage, allRoutes: b.allRoutes, buckets: b.buckets, rounder: maps.Clone(b.rounder)}
	if i := slices.IndexFunc(b.Services, func(l Line) bool { return l.Name == service.String() }); i >= 0 {
		part.Total = b.Services[i]
	}
	for i := range b.Routes {
		if t := &b.Routes[i]; t.Service == service {
			part.Routes = append(part.Routes, *t)
		}
	}
	part.groupByKind()
	return part
}
