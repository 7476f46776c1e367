// Package format puts figures, times and names into the words that pages and
// incident summaries share.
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

// Figure is a value in words, with how it is known.
type Figure struct {
	Text     string // with its bound: "≤ 45 s"
	Evidence cluster.Evidence
	Basis    string
}

// Known reports whether Text is a value.
func (f Figure) Known() bool { return f.Text != UnknownText }

// Words is Text for a sentence, with no signs.
func (f Figure) Words() string {
	return strings.NewReplacer("≈ ", "about ", "≥ ", "at least ", "≤ ", "at most ", "<", "under ").Replace(f.Text)
}

// Labelled is Text followed by its evidence, unless it is measured or has no value.
func (f Figure) Labelled() string {
	if !f.Known() || f.Evidence == cluster.Measured {
		return f.Text
	}
	return f.Text + " (" + f.Evidence.String() + ")"
}

// Help says how the figure is known, or what would make it so.
func (f Figure) Help() string {
	how := Capital(f.Evidence.String())
	if f.Known() && f.Evidence == cluster.Unknown {
		how = "Partly unknown"
	}
	if f.Basis == "" {
		return how
	}
	return how + ": " + f.Basis
}

// Of spells a figure with format. It never formats an unknown one.
func Of[T any](f cluster.Figure[T], format func(T) string) Figure {
	if !f.Known() {
		return Figure{Text: UnknownText, Basis: f.Basis}
	}
	bound := map[cluster.Bound]string{cluster.AtMost: "≤ ", cluster.AtLeast: "≥ "}[f.Bound]
	return Figure{Text: bound + format(f.Value), Evidence: f.Evidence, Basis: f.Basis}
}

// Observed turns a fact into a figure: measured from source, or else missing.
func Observed[T any](fact cluster.Maybe[T], source, missing string) cluster.Figure[T] {
	if v, ok := fact.Get(); ok {
		return cluster.Measure(v, source)
	}
	return cluster.Missing[T](missing)
}

// Duration spells a figure of time.
func Duration(f cluster.Figure[time.Duration]) Figure { return Of(f, human.Duration) }

// Forecast spells the time until something happens. Analysis gives "never" as an
// unknown time whose basis starts with that word.
func Forecast(f cluster.Figure[time.Duration]) Figure {
	if !f.Known() && strings.HasPrefix(f.Basis, "never") {
		return Figure{Text: "never", Evidence: cluster.Inferred, Basis: f.Basis}
	}
	return Duration(f)
}

// Records spells a figure that counts records.
func Records(f cluster.Figure[int64]) Figure { return Of(f, human.Int) }

// Int spells a count of any integer type.
func Int[N ~int | ~int32 | ~int64](n N) string { return human.Int(int64(n)) }

// Rate spells a number a second.
func Rate(v float64) string { return human.Number(v) + "/s" }

// ByteRate spells bytes a second.
func ByteRate(v float64) string { return human.Bytes(v) + "/s" }

// Bytes spells a whole number of bytes.
func Bytes(n int64) string { return human.Bytes(float64(n)) }

// Money keeps cents only below a hundred, and never rounds a cost down to zero.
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
