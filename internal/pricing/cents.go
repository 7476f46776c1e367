package pricing

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/rackpulse/rackpulse/internal/human"
)

// Cents is money in hundredths of a currency, for figures that must add up.
type Cents int64

// Round returns the nearest cent to amount.
func Round(amount float64) Cents { return Cents(math.Round(amount * 100)) }

// Amount returns c in whole units of its currency.
func (c Cents) Amount() float64 { return float64(c) / 100 }

// In formats c to the cent: "$1,204.50", "-CHF 3.00".
func (c Cents) In(currency string) string {
	if c < 0 {
		return "-" + (-c).In(currency)
	}
	sign, ok := map[string]string{"USD": "$", "EUR": "€", "GBP": "£"}[currency]
	if !ok {
		sign = currency + " "
	}
	return fmt.Sprintf("%s%s.%02d", sign, human.Int(int64(c/100)), c%100)
}

// apportion splits total by weight. Every part is rounded down, and the leftover cents go to the
// largest remainders, with ties going to the earlier part.
func apportion(total Cents, weights []int64) []Cents {
	parts := make([]Cents, len(weights))
	var sum uint64
	for _, w := range weights {
		sum += uint64(max(w, 0))
	}
	if sum == 0 || total <= 0 {
		return parts
	}

	left, remainders, order := total, make([]uint64, len(weights)), make([]int, len(weights))
	for i, w := range weights {
		hi, lo := bits.Mul64(uint64(total), uint64(max(w, 0)))
		part, remainder := bits.Div64(hi, lo, sum)
		parts[i], remainders[i], order[i] = Cents(part), remainder, i
		left -= parts[i]
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(remainders[b], remainders[a]), a-b) })
	for _, i := range order[:left] {
		parts[i]++
	}
	return parts
}
