// Package pricing turns stored bytes into money. Prices apply when a figure is
// read, so a changed price reprices the past.
package pricing

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// The units of cloud price lists.
const (
	GiB   = 1 << 30
	Month = 730 * time.Hour
)

// Price is what traffic between zones costs. Its zero value means that none was
// chosen; For then supplies one.
type Price struct {
	PerGiB          float64 // for a GiB that crosses, every charged end together
	Currency        string  // an ISO 4217 code
	FreeReplication bool    // traffic between brokers is not billed

	// The remaining fields describe the price's origin, and affect no calculation.

	Preset    string // the name of the preset that it started from
	Direction Direction
	AsOf      string // a year and month, or a date
	Source    string
	// Assumed says why this price is in use, when the operator has chosen none.
	Assumed string
}

// Source gives a cluster's price, which may change between calls. A Price is one.
type Source interface {
	For(*insight.Cluster) Price
}

// Direction says which end of a transfer is charged.
type Direction string

const (
	BothEnds   Direction = "both-ends"
	Sender     Direction = "sender"
	ClientEnd  Direction = "client-end"
	NeitherEnd Direction = "neither-end"
)

// Description describes the direction for use in a sentence. It is empty if none is set.
func (d Direction) Description() string {
	return map[Direction]string{
		BothEnds:   "charged half at each end",
		Sender:     "charged to the sender",
		ClientEnd:  "charged at the client's end",
		NeitherEnd: "charged at neither end",
	}[d]
}

// PerGiBOf converts the price of a decimal gigabyte.
func PerGiBOf(perGB float64) float64 { return perGB * GiB / 1e9 }

// Chosen reports whether the operator set the price.
func (p Price) Chosen() bool { return p.Currency != "" && p.Assumed == "" }

// Of returns the cost of billed bytes that crossed zones.
func (p Price) Of(bytes int64) float64 { return float64(bytes) / GiB * p.PerGiB }

// Bills reports whether traffic of that kind is charged for when it crosses.
func (p Price) Bills(kind insight.TrafficKind) bool {
	return kind != insight.Replication || !p.FreeReplication
}

// rate is the cost of one crossing byte of that kind.
func (p Price) rate(kind insight.TrafficKind) float64 {
	if !p.Bills(kind) {
		return 0
	}
	return p.Of(1)
}
