package chart

import (
	"math"
	"strconv"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Unit says how values are formatted, and which ones are round.
type Unit struct {
	text  func(float64) string
	tick  func(float64) string
	round func(float64) float64 // up to the next round value
}

var (
	Count    = Unit{human.Number, compact, func(v float64) float64 { return roundDecimal(max(v, 1)) }}
	Rate     = Unit{format.Rate, compact, roundDecimal}
	Seconds  = Unit{format.Seconds, format.Seconds, roundSeconds}
	Bytes    = Unit{human.Bytes, human.Bytes, roundBinary}
	ByteRate = Unit{format.ByteRate, human.Bytes, roundBinary}
	Share    = Unit{human.Percent, human.Percent, roundDecimal}
)

// Money is the unit of a currency.
func Money(currency string) Unit {
	money := func(v float64) string { return format.Money(v, currency) }
	return Unit{money, money, roundDecimal}
}

// scale returns the top of a value axis that starts at zero and holds highest,
// with its ticks.
func (u Unit) scale(highest float64) (float64, []Tick) {
	const most = 3
	if highest <= 0 {
		highest = 1
	}
	step := u.round(highest / most)
	steps := math.Ceil(highest / step)
	var ticks []Tick
	for i := 0.0; i <= steps; i++ {
		ticks = append(ticks, Tick{side - side*i/steps, u.tick(i * step)})
	}
	return steps * step, ticks
}

// roundDecimal rounds up to 1, 2 or 5 times a power of ten. The minimum is 0.01, the
// least that a label can show.
func roundDecimal(v float64) float64 {
	v = max(v, 0.01)
	power := math.Pow(10, math.Floor(math.Log10(v)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= v {
			return multiple * power
		}
	}
	return 10 * power
}

func roundBinary(v float64) float64 { return math.Exp2(math.Ceil(math.Log2(max(v, 1)))) }

// roundSeconds uses decimal steps up to 100 s, while human.Duration still shows seconds.
func roundSeconds(v float64) float64 {
	if v <= 100 {
		return roundDecimal(v)
	}
	return stepFor(format.ToDuration(v)).Seconds()
}

// compact keeps a tick's label short: "1.5k", "20M".
func compact(v float64) string {
	suffixes := []string{"", "k", "M", "G", "T", "P", "E"}
	for v >= 1000 && len(suffixes) > 1 {
		v, suffixes = v/1000, suffixes[1:]
	}
	return strconv.FormatFloat(math.Round(v*100)/100, 'f', -1, 64) + suffixes[0]
}
