package api

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// evidence says how the figure next to it is known.
type evidence struct {
	Kind  string  `json:"kind" doc:"measured (read directly), inferred (derived by a rule) or unknown"`
	Bound *string `json:"bound" doc:"exact; at-most or at-least if the value is an upper or lower bound; or estimate if the true value may be higher or lower"`
	Basis string  `json:"basis" doc:"In words: the source or rule, or the step that would supply the figure"`
}

func evidenceOf[T any](f cluster.Figure[T]) evidence {
	return evidence{Kind: f.Evidence.String(), Bound: nullable(format.Bound(f.Bound), f.Known()), Basis: f.Basis}
}

// nullable returns nil, which is JSON's null, for an unknown value.
func nullable[T any](v T, known bool) *T {
	if !known {
		return nil
	}
	return &v
}

func nullSeconds(d time.Duration, known bool) *float64 { return nullable(d.Seconds(), known) }

func nullString[S ~string](s S) *string { return nullable(string(s), s != "") }

func nullTime(t time.Time) *time.Time { return nullable(t.UTC(), !t.IsZero()) }

// mapSlice converts a list. The result is never nil, so an empty one is not null.
func mapSlice[T, U any](items []T, convert func(*T) U) []U {
	converted := make([]U, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	return converted
}

// nonNil makes a nil slice encode as [] and not as null.
func nonNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
