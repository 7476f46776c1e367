package tally

import (
	"math/bits"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// Share is the part of a span that falls in one hour.
type Share struct {
	Hour     time.Time
	Observed time.Duration

	before, span time.Duration
}

// Split divides the span that ends at end into hours. It returns at least one share.
func Split(end time.Time, span time.Duration) []Share {
	if span <= 0 {
		return []Share{{Hour: end.Add(-1).Truncate(time.Hour)}}
	}
	var shares []Share
	for before := time.Duration(0); before < span; {
		at := end.Add(before - span).Round(0)
		hour := at.Truncate(time.Hour)
		observed := min(hour.Add(time.Hour).Sub(at), span-before)
		shares = append(shares, Share{hour, observed, before, span})
		before += observed
	}
	return shares
}

// Of returns this share of the span's volume. The shares add up to v exactly.
func (s Share) Of(v insight.Volume) insight.Volume {
	if s.Observed == s.span {
		return v
	}
	// Each figure is the previous one plus a difference, so that rounding keeps their order.
	low := s.of(v.CrossZoneLow)
	expected := low + s.of(v.CrossZone-v.CrossZoneLow)
	high := expected + s.of(v.CrossZoneHigh-v.CrossZone)
	return insight.Volume{
		Bytes:     high + s.of(v.Bytes-v.CrossZoneHigh),
		CrossZone: expected, CrossZoneLow: low, CrossZoneHigh: high,
		Unsized: s.of(v.Unsized),
	}
}

func (s Share) of(n int64) int64 { return s.upTo(n, s.before+s.Observed) - s.upTo(n, s.before) }

// upTo returns n × elapsed / span, rounded towards zero.
func (s Share) upTo(n int64, elapsed time.Duration) int64 {
	sign := int64(1)
	if n < 0 {
		sign = -1
	}
	high, low := bits.Mul64(uint64(sign*n), uint64(elapsed))
	quotient, _ := bits.Div64(high, low, uint64(s.span))
	return sign * int64(quotient)
}
