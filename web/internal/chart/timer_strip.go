package chart

import (
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// TimerAxis is the time axis that the strips of a timer's heat map share. Cells are too narrow
// for a finger, so each block of them is one link that zooms.
type TimerAxis struct {
	history.Grid
	Observed []bool // for each cell
	Zone     *time.Location
}

// Zoom returns the link to a range.
type Zoom func(history.Range) string

// block is the cells from First up to End. Its Range is the whole block, even if the grid
// holds only a part.
type block struct {
	First, End int
	history.Range
}

func (a *TimerAxis) blocks() (all []block) {
	for cell := range a.Cells {
		if cell == 0 || a.BeginsBlock(cell) {
			from := cell
			for !a.BeginsBlock(from) {
				from--
			}
			all = append(all, block{First: cell, Range: history.Range{From: a.Start(from), To: a.Start(from).Add(a.Block)}})
		}
		all[len(all)-1].End = cell + 1
	}
	return all
}

// width is the class that makes a block as wide as its cells.
func (b block) width() string { return "n" + strconv.Itoa(b.End-b.First) }

// label returns the time at which a block begins, for as many blocks as there is room for.
// A narrow screen shows only the major ones.
func (a *TimerAxis) label(b block) (text string, major bool) {
	every := int64(1)
	if a.Cells*int(a.Step/time.Second) > 7*int(a.Block/time.Second) {
		every = 2
	}
	number := b.From.UnixMilli() / a.Block.Milliseconds()
	if !a.BeginsBlock(b.First) || number%every != 0 || b.First > a.Cells*15/16 {
		return "", false
	}
	t, layout := b.From.In(a.Zone), "15:04"
	if a.Block >= day/2 || t.Hour() == 0 && t.Minute() == 0 {
		layout = "2 Jan"
	}
	return t.Format(layout), number%(2*every) == 0
}

// shadeShares are the shares of the limit above which each darker shade begins. Most
// readings are small, so the first steps are too.
var shadeShares = [shades - 1]float64{0.12, 0.25, 0.45}

// cellClass colours a cell by its share of the limit. An upper bound has no share: it is
// hatched where it shows that there was room, and else a gap like any unknown.
func cellClass(c *history.TimerCell, observed bool) string {
	share, hasShare := c.Share()
	switch status := format.ShareStatus(share); {
	case c.Evictions > 0:
		return format.Critical.String()
	case status != format.Plain:
		return status.String()
	case hasShare:
		return shade(sort.SearchFloat64s(shadeShares[:], share))
	case c.Reached():
		return "unlimited"
	case c.Evidence != cluster.Unknown && (c.Limit == 0 || float64(c.Value) < format.WarningShare*float64(c.Limit)):
		return "bounded"
	case observed && !c.HadMembers:
		return "vacant"
	}
	return "unseen"
}

// markClass names the most important event of a cell, or is empty.
func markClass(c *history.TimerCell) string {
	switch {
	case c.Evictions > 0:
		return "evicted"
	case c.RolledOut:
		return "rolled-out"
	case c.Rebalanced:
		return "rebalanced"
	}
	return ""
}

// drawnBlock is one block of one strip.
type drawnBlock struct {
	block
	Classes []string // for each cell
	Text    string
	// Notable blocks are the ones that the Tab key stops at. The axis leads to the others.
	Notable bool
}

// draw lays out a strip. cells is nil if nothing is stored.
func (a *TimerAxis) draw(cells []history.TimerCell) (all []drawnBlock) {
	for _, b := range a.blocks() {
		d := drawnBlock{block: b}
		var total history.TimerCell
		seen := false
		for i := b.First; i < b.End; i++ {
			cell, observed := &history.TimerCell{}, i < len(cells) && a.Observed[i]
			if observed {
				cell, seen = &cells[i], true
			}
			total.Add(cell)
			d.Classes = append(d.Classes, strings.TrimSpace(cellClass(cell, observed)+" "+markClass(cell)))
		}
		share, _ := total.Share()
		d.Notable = total.Evictions > 0 || total.RolledOut || share >= format.WarningShare
		d.Text = format.TimeRange(b.Range, a.Zone) + ": " + describeCell(&total, seen)
		all = append(all, d)
	}
	return all
}

func describeCell(c *history.TimerCell, observed bool) string {
	var parts []string
	value := format.Duration(cluster.Figure[time.Duration]{Value: c.Value, Evidence: c.Evidence, Bound: c.Bound})
	switch {
	case !observed:
		return "no data"
	case !c.HadMembers:
		parts = append(parts, "no member")
	case !value.Known():
		parts = append(parts, "not measured")
	case c.Limit > 0:
		parts = append(parts, value.InWords()+" of "+human.Duration(c.Limit))
	default:
		parts = append(parts, value.InWords())
	}
	if c.Evictions > 0 {
		parts = append(parts, human.Count(c.Evictions, "eviction"))
	}
	if c.RolledOut {
		parts = append(parts, "rollout")
	}
	if c.Rebalanced {
		parts = append(parts, "rebalance")
	}
	return strings.Join(parts, ", ")
}
