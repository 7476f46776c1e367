package alert

import (
	"encoding/json"
)

// Version changes when an alert must be stored again. It ignores the wording and the figures,
// which the first collection after a restart renews, and timers that decide nothing.
func (a *Alert) Version() string {
	lasting := *a
	lasting.Summary, lasting.Facts, lasting.Advice, lasting.Waiting, lasting.Held = "", nil, nil, "", ""
	if !a.Fired.IsZero() {
		lasting.Timers = timers{Healthy: a.Timers.Healthy}
	}
	return digestJSON(&lasting)
}

// Version changes when a silence must be stored again.
func (s *Silence) Version() string { return digestJSON(s) }

func digestJSON(value any) string {
	text, _ := json.Marshal(value) // a value that fails here also fails to be stored, which is reported
	return digest(string(text))
}
