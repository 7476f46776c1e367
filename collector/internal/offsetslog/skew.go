package offsetslog

import "time"

// clockSkew estimates how far a broker's clock is ahead of the local one.
type clockSkew time.Duration

// adjust returns the skew nearest to s that places the events between after and
// before. The clocks are assumed to agree until records show otherwise, and the
// estimate improves whenever a write happens close to a read.
func (s clockSkew) adjust(events []event, after, before time.Time) clockSkew {
	if len(events) == 0 {
		return s
	}
	atMost := clockSkew(time.UnixMilli(events[0].millis).Sub(after))
	atLeast := clockSkew(time.UnixMilli(events[len(events)-1].millis).Sub(before))
	return max(min(s, atMost), atLeast)
}

// toLocalTime converts a broker's timestamp to the local clock.
func (s clockSkew) toLocalTime(millis int64) time.Time {
	return time.UnixMilli(millis).Add(-time.Duration(s))
}
