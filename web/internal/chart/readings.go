package chart

import (
	"encoding/json"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
)

// readingList holds the values that the crosshair shows. The server formats them, so the
// script needs no units. They are most of a chart's bytes, and two parallel lists are
// smaller than a list of objects.
type readingList struct {
	Until []int    `json:"x"` // where each text stops applying, in tenths of a position
	Texts []string `json:"v"`
}

const noReading = "–"

// readings returns the reading at the right edge, and all of them as JSON.
func readings(a axis, points []history.Point, text func(history.Point) string) (latest, encoded string) {
	list := readingList{make([]int, 0, len(points)+2), make([]string, 0, len(points)+2)}
	add := func(until time.Time, text string) {
		x := int(a.x(until) * 10)
		if last := len(list.Texts) - 1; last >= 0 && list.Texts[last] == text {
			list.Until[last] = x
			return
		}
		list.Until, list.Texts = append(list.Until, x), append(list.Texts, text)
	}
	for _, run := range runs(points) {
		if run[0].At.After(a.From) {
			add(run[0].At, noReading)
		}
		for _, p := range run {
			add(end(p), text(p))
		}
	}
	latest = noReading
	if n := len(points); n > 0 && follows(points[n-1], a.To) {
		latest = text(points[n-1])
	}
	add(a.To, latest)
	data, _ := json.Marshal(list) // numbers and strings always encode
	return latest, string(data)
}
