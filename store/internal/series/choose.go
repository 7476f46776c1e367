package series

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rackpulse/rackpulse/internal/history"
)

// Source passes some details to visit, and can do so again. Each is valid during the call.
type Source func(visit func(*Detail))

// Choose returns the series that have a sample in view, sorted by metric and key. Only those
// that q chooses have points, so that the points of a wide group are never all in memory.
// If it has others, the source is read twice.
func Choose(source Source, v View, q history.SeriesQuery) []history.Series {
	set, peaks, most := NewSet(Exact), map[ID]int64{}, cmp.Or(q.Highest, 1000)
	source(func(d *Detail) {
		d.raisePeaks(peaks, v)
		if len(peaks) > cmp.Or(q.Limit, most) {
			set = nil
		}
		if set != nil {
			set.AddDetail(d, All)
			set.Condense(v)
		}
	})
	if set != nil {
		return set.Series(v)
	}

	var chosen map[ID]bool
	if q.Limit > 0 {
		chosen = onPage(peaks, q)
	} else {
		chosen = highest(peaks, most)
	}
	set = NewSet(Exact)
	source(func(d *Detail) {
		part := Detail{ticks: d.ticks, columns: slices.DeleteFunc(slices.Clone(d.columns), func(c column) bool { return !chosen[c.ID] })}
		set.AddDetail(&part, All)
		set.Condense(v)
	})
	all := slices.Grow(set.Series(v), len(peaks)-len(chosen))
	for id := range peaks {
		if !chosen[id] {
			all = append(all, history.Series{Metric: id.Metric, Key: id.Key})
		}
	}
	slices.SortFunc(all, func(a, b history.Series) int { return ID{a.Metric, a.Key}.compare(ID{b.Metric, b.Key}) })
	return all
}

// raisePeaks raises the peak of each series to its highest sample in view.
func (d *Detail) raisePeaks(peaks map[ID]int64, v View) {
	inView := make([]bool, len(d.ticks))
	for i, t := range d.ticks {
		for n := int64(0); n <= t.repeats && !inView[i]; n++ {
			inView[i] = t.cycleAt(n) >= v.From && t.cycleAt(n) <= v.To
		}
	}
	for _, c := range d.columns {
		peak, found := peaks[c.ID]
		for i, value := range c.each {
			if inView[i] && (value > peak || !found) {
				peak, found = value, true
			}
		}
		if found {
			peaks[c.ID] = peak
		}
	}
}

// highest chooses that many series of each metric, by their peaks.
func highest(peaks map[ID]int64, most int) map[ID]bool {
	type ranked struct {
		ID
		peak int64
	}
	all := make([]ranked, 0, len(peaks))
	for id, peak := range peaks {
		all = append(all, ranked{id, peak})
	}
	slices.SortFunc(all, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.peak, a.peak), a.compare(b.ID)) })
	chosen, counts := map[ID]bool{}, map[history.Metric]int{}
	for _, s := range all {
		if counts[s.Metric] < most {
			chosen[s.ID] = true
			counts[s.Metric]++
		}
	}
	return chosen
}

// onPage chooses the series on q's page, and the few before it: the answer may also have one
// series from rollups for each metric.
func onPage(peaks map[ID]int64, q history.SeriesQuery) map[ID]bool {
	ids := slices.SortedFunc(maps.Keys(peaks), func(a, b ID) int {
		return cmp.Or(slices.Index(q.Metrics, a.Metric)-slices.Index(q.Metrics, b.Metric), a.compare(b))
	})
	chosen := map[ID]bool{}
	for i := max(q.Offset-len(q.Metrics), 0); i < min(q.Offset+q.Limit, len(ids)); i++ {
		chosen[ids[i]] = true
	}
	return chosen
}
