package clientmetrics

import (
	"fmt"

	"github.com/rackpulse/rackpulse/internal/human"
)

// Limits on input. Only the series of known metrics count towards them.
const (
	MaxClients         = 50_000   // in one reading
	MaxReadingBytes    = 64 << 20 // of memory
	MaxSeriesPerClient = 100_000  // a mirroring consumer has four for each topic
	MaxNameBytes       = 256
	MaxLabelBytes      = 1 << 10
	MaxJSONValues      = 1_000_000
)

// LimitError reports input that exceeds a limit.
type LimitError struct {
	Limit int
	Of    string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("more than the limit of %s %s", human.Int(int64(e.Limit)), e.Of)
}
