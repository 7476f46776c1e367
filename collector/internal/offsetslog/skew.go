package offsetslog

import "time"

// skew is how far a broker's clock is taken to be ahead of ours.
type skew time.Duration

// fit returns the skew nearest to s under which the events were written after
// one time and before another. So clocks are taken to agree until the records
// show otherwise, and the estimate tightens as writes fall near reads.
func (s skew) fit(events []event, after, before time.Time) skew {
	if len(events) == 0 {
		return s
	}
	atMost := skew(time.UnixMilli(events[0].millis).Sub(after))
	atLeast := skew(time.UnixMilli(events[len(events)-1].millis).Sub(before))
	return max(min(s, atMost), atLeast)
}

// correct puts a broker's timestamp on our clock.
func (s skew) correct(millis int64) time.Time {
	return time.UnixMilli(millis).Add(-time.Duration(s))
}
