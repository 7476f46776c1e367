// Package format turns figures, times and names into the text that pages and incident
// summaries show, and maps verdicts and timers to a display Status.
package format

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// UnknownText stands in place of a value that is not known.
const UnknownText = "unknown"

// Figure is a formatted value with its evidence.
type Figure struct {
	Text     string // with its bound: "≤ 45 s"
	Evidence cluster.Evidence
	Basis    string
}

// Known reports whether Text is a value.
func (f Figure) Known() bool { return f.Text != UnknownText }

// InWords is Text with its sign written out, for use in a sentence.
func (f Figure) InWords() string {
	return strings.NewReplacer("≈ ", "about ", "≥ ", "at least ", "≤ ", "at most ", "<", "under ").Replace(f.Text)
}

// Labelled is Text followed by its evidence, unless it is measured or has no value.
func (f Figure) Labelled() string {
	if !f.Known() || f.Evidence == cluster.Measured {
		return f.Text
	}
	return f.Text + " (" + f.Evidence.String() + ")"
}

// Help says how the figure is known, or how to make it known.
func (f Figure) Help() string {
	how := Capitalize(f.Evidence.String())
	if f.Known() && f.Evidence == cluster.Unknown {
		how = "Partly unknown"
	}
	if f.Basis == "" {
		return how
	}
	return how + ": " + f.Basis
}

// Of formats a figure. It does not call format for an unknown one.
func Of[T any](f cluster.Figure[T], format func(T) string) Figure {
	if !f.Known() {
		return Figure{Text: UnknownText, Basis: f.Basis}
	}
	if d, isDuration := any(&f.Value).(*time.Duration); isDuration && f.Bound == cluster.AtMost {
		*d = max(*d, time.Second) // no bound is that exact, and "≤ 0 s" would read as a measurement
	}
	bound := map[cluster.Bound]string{cluster.AtMost: "≤ ", cluster.AtLeast: "≥ ", cluster.Estimate: "≈ "}[f.Bound]
	return Figure{Text: bound + format(f.Value), Evidence: f.Evidence, Basis: f.Basis}
}

// Observed turns fact into a figure. Its basis is source if fact is known, and the reason
// in missing if not.
func Observed[T any](fact cluster.Maybe[T], source, missing string) cluster.Figure[T] {
	if v, ok := fact.Get(); ok {
		return cluster.Measure(v, source)
	}
	return cluster.Missing[T](missing)
}

// Duration formats a duration figure.
func Duration(f cluster.Figure[time.Duration]) Figure { return Of(f, human.Duration) }

// Forecast formats the time until something happens. Analysis represents "never" as an
// unknown duration whose basis starts with that word.
func Forecast(f cluster.Figure[time.Duration]) Figure {
	if !f.Known() && strings.HasPrefix(f.Basis, "never") {
		return Figure{Text: "never", Evidence: cluster.Inferred, Basis: f.Basis}
	}
	return Duration(f)
}

// Records formats a count of records.
func Records(f cluster.Figure[int64]) Figure { return Of(f, human.Int) }

// Int formats a count of any integer type.
func Int[N ~int | ~int32 | ~int64](n N) string { return human.Int(int64(n)) }

// Rate formats a number per second.
func Rate(v float64) string { return human.Number(v) + "/s" }

// ByteRate formats bytes per second.
func ByteRate(v float64) string { return human.Bytes(v) + "/s" }

// Bytes formats a whole number of bytes.
func Bytes(n int64) string { return human.Bytes(float64(n)) }

// Bound names a bound as the API and the metrics do.
func Bound(b cluster.Bound) string {
	return [...]string{cluster.Exact: "exact", cluster.AtMost: "at-most", cluster.AtLeast: "at-least", cluster.Estimate: "estimate"}[b]
}

// Signed extends a format to negative values.
func Signed(format func(float64) string) func(float64) string {
	return func(v float64) string {
		if v < 0 {
			return "−" + format(-v)
		}
		return format(v)
	}
}

// Money shows cents only below 100, and never rounds a cost down to zero.
func Money(amount float64, currency string) string {
	sign, ok := map[string]string{"USD": "$", "EUR": "€", "GBP": "£"}[currency]
	if !ok {
		sign = currency + " "
	}
	switch {
	case amount == 0:
		return sign + "0"
	case amount < 0.005:
		return "<" + sign + "0.01"
	case amount < 99.995:
		return fmt.Sprintf("%s%.2f", sign, amount)
	}
	return sign + human.Int(int64(math.Round(amount)))
}
