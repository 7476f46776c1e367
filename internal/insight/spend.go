package insight

import "github.com/rackpulse/rackpulse/internal/cluster"

// Account identifies a running total of traffic.
type Account struct {
	Kind        TrafficKind
	Group, Team string
	Evidence    cluster.Evidence
	Currency    string
}

// Spend is an account's traffic since Rackpulse started.
type Spend struct {
	Account
	Bytes, CrossZone int64
	Cost             float64 // at the prices that applied when the bytes moved
}
