// Package pricing turns stored bytes into money. Prices apply when a figure is
// read, so a changed price reprices the past.
package pricing

import "time"

const (
	gib = 1 << 30
	// Month is the length of a month on cloud price lists.
	Month = 730 * time.Hour
)

// Price is what traffic between zones costs.
type Price struct {
	PerGiB   float64 // for a GiB that crosses, both ends together
	Currency string  // an ISO 4217 code
	// Assumed names the price list in use when the operator has set no price.
	Assumed string
}

// Default applies until a price is configured.
var Default = Price{PerGiB: 0.02, Currency: "USD", Assumed: "AWS, $0.01 a GiB at each end"}

// Of returns the cost of bytes that crossed zones.
func (p Price) Of(bytes int64) float64 { return float64(bytes) / gib * p.PerGiB }
