package format

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// FactsIn returns a copy of facts whose times are in the zone of near.
func FactsIn(facts []insight.Fact, near time.Time) []insight.Fact {
	facts = slices.Clone(facts)
	for i := range facts {
		facts[i].Text = human.InZone(facts[i].Text, near)
	}
	return facts
}

// FindingIn returns a copy of f whose texts have their times in a zone.
func FindingIn(f insight.Finding, zone *time.Location) insight.Finding {
	near := f.Since.In(zone)
	f.Summary, f.Latest.Summary = human.InZone(f.Summary, near), human.InZone(f.Latest.Summary, near)
	f.Facts, f.Seen = FactsIn(f.Facts, near), slices.Clone(f.Seen)
	for i := range f.Seen {
		f.Seen[i].Summary = human.InZone(f.Seen[i].Summary, near)
	}
	f.Advice = slices.Clone(f.Advice)
	for i := range f.Advice {
		f.Advice[i].Text = human.InZone(f.Advice[i].Text, near)
	}
	return f
}

// EventIn returns an event's summary, with its times in a zone.
func EventIn(e *insight.Event, zone *time.Location) string {
	return human.InZone(e.Summary, e.At.In(zone))
}
