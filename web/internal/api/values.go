package api

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// evidence stands beside a figure and says how it is known.
type evidence struct {
	Kind  string  `json:"kind" doc:"measured (read directly), inferred (derived by a rule) or unknown"`
	Bound *string `json:"bound" doc:"exact, or at-most or at-least where the truth lies to one side of the value"`
	Basis string  `json:"basis" doc:"For a person: the source or rule, or the step that would supply the figure"`
}

var boundNames = [...]string{cluster.Exact: "exact", cluster.AtMost: "at-most", cluster.AtLeast: "at-least"}

func evidenceOf[T any](f cluster.Figure[T]) evidence {
	return evidence{Kind: f.Evidence.String(), Bound: nullable(boundNames[f.Bound], f.Known()), Basis: f.Basis}
}

// nullable turns what is unknown into null.
func nullable[T any](v T, known bool) *T {
	if !known {
		return nil
	}
	return &v
}

func seconds(d time.Duration, known bool) *float64 { return nullable(d.Seconds(), known) }

func text[S ~string](s S) *string { return nullable(string(s), s != "") }

func instant(t time.Time) *time.Time { return nullable(t.UTC(), !t.IsZero()) }

// each converts a list. The result is never nil, so an empty one is not null.
func each[T, U any](items []T, convert func(*T) U) []U {
	converted := make([]U, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	return converted
}

// list keeps an empty list from being null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
