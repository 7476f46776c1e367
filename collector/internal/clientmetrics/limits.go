package clientmetrics

import (
	"bytes"
	"fmt"

	"github.com/rackpulse/rackpulse/internal/human"
)

// The limits. Only series that are understood count.
const (
	MaxClients         = 50_000    // in one reading
	MaxSeries          = 2_000_000 // in one reading
	MaxSeriesPerClient = 100_000   // a mirroring consumer has four for each topic
	MaxLabelBytes      = 1 << 10
	MaxJSONValues      = 1_000_000
)

// LimitError says which limit some input went past.
type LimitError struct {
	Limit int
	Of    string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("more than the limit of %s %s", human.Int(int64(e.Limit)), e.Of)
}

// CheckJSONSize bounds the memory that decoding takes, which for tiny values is
// many times their text.
func CheckJSONSize(text []byte) error {
	if bytes.Count(text, []byte(",")) > MaxJSONValues {
		return &LimitError{MaxJSONValues, "JSON values"}
	}
	return nil
}
