package history

import "time"

// MaxCells is the most cells that a Grid has, for a range of up to two years.
const MaxCells = 75

// Grid divides a range into equal cells, which begin at round times in UTC.
type Grid struct {
	From  time.Time
	Step  time.Duration
	Cells int
	// Block is the length of a round number of cells, to which labels and zooming align.
	Block time.Duration
}

const day = 24 * time.Hour

var gridSteps = []struct{ cell, block time.Duration }{
	{10 * time.Second, time.Minute}, {20 * time.Second, 2 * time.Minute}, {30 * time.Second, 3 * time.Minute},
	{time.Minute, 5 * time.Minute}, {2 * time.Minute, 10 * time.Minute}, {5 * time.Minute, 30 * time.Minute},
	{10 * time.Minute, time.Hour}, {20 * time.Minute, 2 * time.Hour},
	{time.Hour, 6 * time.Hour}, {3 * time.Hour, 12 * time.Hour}, {6 * time.Hour, day}, {12 * time.Hour, 3 * day},
	{day, 6 * day}, {3 * day, 18 * day}, {10 * day, 60 * day},
}

// NewGrid returns the finest grid that covers r, in cells that are a multiple of finest.
// It keeps the end of a range that is too long.
func NewGrid(r Range, finest time.Duration) (g Grid) {
	for _, step := range gridSteps {
		if step.cell%finest != 0 {
			continue
		}
		from := floor(r.From, step.cell)
		cells := max(int((r.To.Sub(from)-1)/step.cell)+1, 1)
		g = Grid{From: from, Step: step.cell, Cells: cells, Block: step.block}
		if cells <= MaxCells {
			return g
		}
	}
	g.From, g.Cells = floor(r.To, g.Step).Add(-(MaxCells-1)*g.Step), MaxCells
	return g
}

// floor rounds down to a multiple of step since the Unix epoch.
func floor(t time.Time, step time.Duration) time.Time {
	ms, length := t.UnixMilli(), step.Milliseconds()
	return time.UnixMilli(ms - (ms%length+length)%length).UTC()
}

// Start returns when a cell begins, which is when the one before it ends.
func (g Grid) Start(cell int) time.Time { return g.From.Add(time.Duration(cell) * g.Step) }

// Range returns the time that the grid covers.
func (g Grid) Range() Range { return Range{g.From, g.Start(g.Cells)} }

// CellAt returns the cell that holds t. It may lie outside the grid.
func (g Grid) CellAt(t time.Time) int { return int(floor(t, g.Step).Sub(g.From) / g.Step) }

// BeginsBlock reports whether a cell is the first of a block.
func (g Grid) BeginsBlock(cell int) bool { return floor(g.Start(cell), g.Block).Equal(g.Start(cell)) }
