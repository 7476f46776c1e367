package pricing

import (
	"cmp"
	"fmt"
	"math"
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

// rounder gives lines their cents. Each amount is rounded up or down so that a breakdown sums to
// its total. One amount can be in several breakdowns, as when a team has a single group, so the
// rounder repeats its earlier choice wherever the total allows.
type rounder map[amountKey]roundedAmount

type roundedAmount struct{ cost, monthly Cents }

// amountKey is the same for lines that bill the same routes.
type amountKey struct {
	billed int64
	first  streamName
}

// round sets the cents of parts, which together hold the routes of total.
func (r rounder) round(total *Line, parts []*Line) {
	costs, months := make([]rounding, len(parts)), make([]rounding, len(parts))
	for i, part := range parts {
		earlier, seen := r[amountKey{part.Billed, part.firstBilled}]
		share := float64(part.Billed) / float64(max(total.Billed, 1))
		costs[i] = roundDown(&part.Cents, share*total.Cost, earlier.cost, seen)
		months[i] = roundDown(&part.MonthlyCents, share*total.Monthly, earlier.monthly, seen)
	}
	roundUp(costs, total.Cents)
	roundUp(months, total.MonthlyCents)
	for _, part := range parts {
		key := amountKey{part.Billed, part.firstBilled}
		if _, seen := r[key]; !seen && part.Billed > 0 {
			r[key] = roundedAmount{part.Cents, part.MonthlyCents}
		}
	}
}

// rounding is an amount that has been rounded down.
type rounding struct {
	cents *Cents
	// priority is highest for the amount to round up first. It is the remainder, plus or minus one
	// where the amount was rounded up or down before.
	priority float64
}

func roundDown(into *Cents, amount float64, earlier Cents, seen bool) rounding {
	whole, remainder := math.Modf(amount * 100)
	*into = Cents(whole)
	switch {
	case seen && earlier > *into:
		return rounding{into, remainder + 1}
	case seen, remainder == 0:
		return rounding{into, remainder - 1}
	}
	return rounding{into, remainder}
}

// roundUp adds a cent to as many amounts as it takes to reach total. Ties go to the earlier one.
func roundUp(amounts []rounding, total Cents) {
	for _, a := range amounts {
		total -= *a.cents
	}
	order := make([]int, len(amounts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(amounts[b].priority, amounts[a].priority), a-b) })
	for _, i := range order[:min(max(int(total), 0), len(amounts))] {
		*amounts[i].cents++
	}
}
