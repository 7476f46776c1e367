package query

import (
	"net/url"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

const (
	day = 24 * time.Hour
	// MaxWindow is a little more than the store's longest default retention.
	MaxWindow = 732 * day
)

// WallClock is the layout of a form's time field, which has no zone. A browser leaves out
// the seconds if they are zero.
const WallClock, wallClockMinute = "2006-01-02T15:04:05", "2006-01-02T15:04"

// Preset is a time range that ends now.
type Preset struct {
	Name   string
	Length time.Duration
}

// The default ranges of pages.
var (
	LastHour = Preset{"1h", time.Hour}
	LastDay  = Preset{"24h", day}
	LastWeek = Preset{"7d", 7 * day}
)

// Presets lists the choices, shortest first.
var Presets = []Preset{{"15m", 15 * time.Minute}, LastHour, {"6h", 6 * time.Hour}, LastDay, LastWeek, {"30d", 30 * day}}

// Window is the time range that a page shows.
type Window struct {
	history.Range
	Preset string // empty for a fixed range
	// Chosen is the encoded query that selects this window on another page. It is empty when
	// the page uses its default.
	Chosen string

	fixedEnd bool
}

// Past reports whether the window was chosen to end at a fixed time, which has come.
func (w Window) Past(now time.Time) bool { return w.fixedEnd && !w.To.After(now) }

// Fit returns the range to chart if the data begins at first. A range that was chosen by its
// times is kept. Any other skips an empty start, so that a short history fills the chart.
func (w Window) Fit(first time.Time) history.Range {
	const shortest = time.Minute
	r := w.Range
	if empty := first.Sub(r.From); w.Preset != "" && empty > r.To.Sub(r.From)/10 && first.Before(r.To) {
		r.From = r.To.Add(-max(r.To.Sub(first), shortest))
	}
	return r
}

// ParseWindow reads from and to, or else range. A missing to means now. The
// window is in the zone of now.
func ParseWindow(values url.Values, now time.Time, fallback Preset) (Window, error) {
	if values.Has("from") || values.Has("to") {
		return fixedWindow(values, now)
	}
	name := strings.ToLower(strings.TrimSpace(values.Get("range")))
	if name == "" {
		return fallback.ending(now, ""), nil
	}
	names := make([]string, len(Presets))
	for i, p := range Presets {
		if p.Name == name {
			return p.ending(now, "range="+name), nil
		}
		names[i] = p.Name
	}
	return Window{}, NotOneOf("range", values.Get("range"), names)
}

func (p Preset) ending(now time.Time, chosen string) Window {
	return Window{Range: history.Range{From: now.Add(-p.Length), To: now}, Preset: p.Name, Chosen: chosen}
}

// Between returns a fixed window.
func Between(from, to time.Time) Window {
	chosen := url.Values{"from": {from.UTC().Format(time.RFC3339)}, "to": {to.UTC().Format(time.RFC3339)}}
	return Window{Range: history.Range{From: from, To: to}, Chosen: chosen.Encode(), fixedEnd: true}
}

func fixedWindow(values url.Values, now time.Time) (Window, error) {
	from, err := parseTime(values, "from", now.Location())
	if err != nil {
		return Window{}, err
	}
	to, chosen := now, url.Values{"from": {from.UTC().Format(time.RFC3339)}}
	if values.Has("to") {
		to, err = parseTime(values, "to", now.Location())
		if err != nil {
			return Window{}, err
		}
		chosen.Set("to", to.UTC().Format(time.RFC3339))
	}
	switch length := to.Sub(from); {
	case length < time.Second:
		return Window{}, &Error{"from", values.Get("from"), "before the end of the range"}
	case length > MaxWindow:
		return Window{}, &Error{"from", values.Get("from"), "at most two years before the end of the range"}
	}
	return Window{Range: history.Range{From: from, To: to}, Chosen: chosen.Encode(), fixedEnd: values.Has("to")}, nil
}

// TypedTime returns what a form's time field holds for a parameter, even if that is no valid time.
func TypedTime(values url.Values, name string, zone *time.Location) string {
	t, err := time.Parse(time.RFC3339, values.Get(name))
	if err != nil {
		return values.Get(name)
	}
	return t.In(zone).Format(WallClock)
}

// parseTime reads a time in RFC 3339, or a form's time in zone.
func parseTime(values url.Values, name string, zone *time.Location) (time.Time, error) {
	// The plus of an offset arrives as a space when it is typed unescaped.
	text := strings.ReplaceAll(strings.TrimSpace(values.Get(name)), " ", "+")
	for _, layout := range []string{time.RFC3339, WallClock, wallClockMinute} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil && t.Year() >= 2000 && t.Year() <= 2200 {
			return t.In(zone), nil
		}
	}
	return time.Time{}, &Error{name, values.Get(name), "a date and time from the year 2000 on"}
}
