package history

import "math"

// Direction is the way that a timer's share of its limit is moving.
type Direction string

// The directions. The empty one means that there are too few readings to tell.
const (
	Rising  Direction = "rising"
	Falling Direction = "falling"
	NoTrend Direction = "none"
)

const (
	minTrendCells = 8
	// A trend must move by minTrendChange of the limit, and its slope must be minTrendErrors
	// standard errors from zero.
	minTrendChange = 0.1
	minTrendErrors = 4
)

// Trend fits a straight line to the share of the limit in each cell, by least squares.
type Trend struct {
	n, x, y, xx, xy, yy float64 // a count, and sums
	first, last         float64 // cells
	lastShares          [2]float64
}

// Add adds the next cell's reading, if that has a share. One past the limit counts as the limit.
func (t *Trend) Add(cell int, r Reading) {
	share, known := r.Share()
	if !known {
		return
	}
	x, y := float64(cell), min(share, 1)
	if t.n == 0 {
		t.first = x
	}
	t.last, t.lastShares = x, [2]float64{t.lastShares[1], y}
	t.n, t.x, t.y, t.xx, t.xy, t.yy = t.n+1, t.x+x, t.y+y, t.xx+x*x, t.xy+x*y, t.yy+y*y
}

// Fit returns the direction, and the change in share from one end of the line to the other.
// The latest readings must agree, so a spike that has passed is not a rise.
func (t *Trend) Fit() (direction Direction, change float64) {
	if t.n < minTrendCells {
		return "", 0
	}
	xx, xy, yy := t.xx-t.x*t.x/t.n, t.xy-t.x*t.y/t.n, t.yy-t.y*t.y/t.n
	slope := xy / xx
	change = min(max(slope*(t.last-t.first), -1), 1)
	standardError := math.Sqrt(max(yy-slope*xy, 0) / (t.n - 2) / xx)
	latest := max(t.lastShares[0], t.lastShares[1]) // the last cell may have only begun
	switch mean := t.y / t.n; {
	case math.Abs(change) < minTrendChange || math.Abs(slope) < minTrendErrors*standardError:
	case change > 0 && latest > mean:
		return Rising, change
	case change < 0 && latest < mean:
		return Falling, change
	}
	return NoTrend, change
}
