package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/rackpulse/rackpulse/internal/pricing"
)

// Growth is a line's change as a share of its earlier cost, for equal observed time.
func (r *Report) Growth(l *Line) (float64, bool) {
	if r.Change == nil || l.Previous == nil || l.Unsized {
		return 0, false
	}
	cost, previous := cmp.Or(l.Unrounded, l.Cost.Amount()), cmp.Or(l.PreviousUnrounded, l.Previous.Amount())
	if previous == 0 {
		return 0, false
	}
	return cost/previous*r.Change.ObservedSeconds/r.Coverage.ObservedSeconds - 1, true
}

// Trend formats Growth.
func (r *Report) Trend(l *Line) string {
	switch growth, ok := r.Growth(l); {
	case !ok && l.Previous != nil && l.Cost > 0:
		return "new"
	case !ok:
		return ""
	case math.Abs(growth) < 0.005:
		return "0%"
	case growth > 0:
		return "+" + Percent(growth)
	default:
		return "−" + Percent(-growth)
	}
}

// CoverageDiffers reports whether the two periods were observed for noticeably different times.
func (r *Report) CoverageDiffers() bool {
	return r.Change != nil && math.Abs(r.Coverage.ObservedSeconds/r.Change.ObservedSeconds-1) >= 0.005
}

// Part is one cause of the change.
type Part struct {
	Name, Meaning string
	Amount        pricing.Cents
}

// Parts explains the change. The amounts sum to it.
func (r *Report) Parts() []Part {
	c := r.Change
	if c == nil {
		return nil
	}
	either := func(amount pricing.Cents, up, down, level string) string {
		return [...]string{down, level, up}[cmp.Compare(amount, 0)+1]
	}
	var parts []Part
	if c.Coverage != 0 {
		hours := func(seconds float64) string { return strconv.FormatFloat(math.Round(seconds/360)/10, 'f', -1, 64) }
		parts = append(parts, Part{"Time observed", fmt.Sprintf("%s hours were observed in the earlier period and %s in this one", hours(c.ObservedSeconds), hours(r.Coverage.ObservedSeconds)), c.Coverage})
	}
	return append(parts,
		Part{"Volume", either(c.Volume, "more data was moved", "less data was moved", "the same amount of data was moved"), c.Volume},
		Part{"Placement", either(c.Placement, "a larger share of it crossed zones", "a smaller share of it crossed zones", "the same share of it crossed zones"), c.Placement},
		Part{"Price", either(c.Price, "the price rose", "the price fell", "the price made no difference"), c.Price})
}
