package headers

import "github.com/rackpulse/rackpulse/internal/cluster"

// commitHistory remembers every commit for one cycle.
type commitHistory struct {
	previous, current map[commitKey]int64
}

type commitKey struct {
	group string
	cluster.TopicPartition
}

// turnOver begins a cycle.
func (h *commitHistory) turnOver() {
	h.previous, h.current = h.current, h.previous
	if h.current == nil {
		h.current = map[commitKey]int64{}
	}
	clear(h.current)
}

// moved records c, and reports whether it stood elsewhere in the previous cycle.
func (h *commitHistory) moved(group string, c *cluster.Commit) bool {
	key := commitKey{group, c.TopicPartition}
	h.current[key] = c.Offset
	before, seen := h.previous[key]
	return seen && before != c.Offset
}
