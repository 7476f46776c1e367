package chart

import (
	"fmt"
	"slices"
)

// Flow is a Sankey diagram: ribbons from a column of sources to a column of targets,
// each as thick as its amount.
type Flow struct {
	Label            string   // for screen readers
	Sources, Targets []string // top to bottom
	Ribbons          []Ribbon
}

// Ribbon is one amount. A later one is drawn over an earlier.
type Ribbon struct {
	Source, Target int // indexes
	Amount         float64
	Class, Title   string
}

// node is a source or a target, laid out.
type node struct {
	Label       string
	Top, Height float64
}

type tracedRibbon struct {
	Ribbon
	Path string
}

// The height of one gap between nodes, and the most that all gaps may take. Gaps keep
// the labels of thin nodes apart.
const (
	nodeGap     = 0.08 * side
	allNodeGaps = 0.5 * side
)

func (f Flow) layout() (sources, targets []node, ribbons []tracedRibbon) {
	var total float64
	for _, r := range f.Ribbons {
		total += r.Amount
	}
	if total <= 0 {
		return nil, nil, nil
	}
	gaps := float64(max(len(f.Sources), len(f.Targets)) - 1)
	gap := min(nodeGap, allNodeGaps/max(gaps, 1))
	scale := (side - gap*gaps) / total

	// stack returns a column's nodes, and where each ribbon meets it.
	stack := func(labels []string, here, there func(Ribbon) int) ([]node, []float64) {
		order := make([]int, len(f.Ribbons))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return there(f.Ribbons[a]) - there(f.Ribbons[b]) })

		nodes, tops := make([]node, len(labels)), make([]float64, len(f.Ribbons))
		y := gap * (gaps - float64(len(labels)-1)) / 2
		for n, label := range labels {
			top := y
			for _, i := range order {
				if here(f.Ribbons[i]) == n {
					tops[i], y = y, y+f.Ribbons[i].Amount*scale
				}
			}
			nodes[n], y = node{label, top, y - top}, y+gap
		}
		return nodes, tops
	}
	source, target := func(r Ribbon) int { return r.Source }, func(r Ribbon) int { return r.Target }
	sources, lefts := stack(f.Sources, source, target)
	targets, rights := stack(f.Targets, target, source)

	for i, r := range f.Ribbons {
		thick := r.Amount * scale
		ribbons = append(ribbons, tracedRibbon{r, fmt.Sprintf("M0 %[1]sC%[5]s %[1]s %[5]s %[2]s %[6]s %[2]sV%[3]sC%[5]s %[3]s %[5]s %[4]s 0 %[4]sZ",
			coord(lefts[i]), coord(rights[i]), coord(rights[i]+thick), coord(lefts[i]+thick), coord(side/2), coord(side))})
	}
	return sources, targets, ribbons
}
