package clientlib

import (
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
)

// Change is a change to a consumer, as the settings that make it in each library. A
// setting that the library lacks has no name.
type Change func(l *Library) []insight.Setting

// Allows reports whether the library has settings for a change. An unidentified one may.
func (l *Library) Allows(change Change) bool { return l.ID == "" || len(l.settings(change)) > 0 }

// Advise returns a step with the settings that make a change. For an unidentified
// library it has none, and its text ends with Java's as an example.
func (l *Library) Advise(text string, change Change) insight.Advice {
	switch {
	case l.ID == "":
		return insight.Advice{Text: text + java.example(" The client library is not known; in the Java client, that is ", change)}
	case l.untested:
		return insight.Advice{Text: text + l.example(" In "+l.Name+", that is ", change)}
	}
	return insight.Advice{Text: text, Settings: l.settings(change)}
}

func (l *Library) settings(change Change) []insight.Setting { return named(change(l)) }

// named drops the settings that a library lacks.
func named(settings []insight.Setting) []insight.Setting {
	return slices.DeleteFunc(settings, func(s insight.Setting) bool { return s.Name == "" })
}

func (l *Library) example(opening string, change Change) string {
	var lines []string
	for _, s := range l.settings(change) {
		lines = append(lines, l.line(s))
	}
	if len(lines) == 0 {
		return ""
	}
	return opening + strings.Join(lines, " and ") + "."
}

// DefaultTimeouts gives a member whose poll limit is pollLimit Java's default session
// timeout and heartbeat interval.
func DefaultTimeouts(pollLimit time.Duration) Change {
	return func(l *Library) []insight.Setting {
		settings := []insight.Setting{l.duration(l.Settings.Session, DefaultSession), l.duration(l.Settings.Heartbeat, DefaultHeartbeat)}
		if l.SessionWithinPollLimit && pollLimit < DefaultSession {
			settings = append(settings, l.duration(l.Settings.PollLimit, DefaultSession))
		}
		return settings
	}
}

// PollLimit sets the limit on the time between polls.
func PollLimit(limit time.Duration) Change {
	return func(l *Library) []insight.Setting { return []insight.Setting{l.duration(l.Settings.PollLimit, limit)} }
}

// PollRecords sets the most records that a poll returns.
func PollRecords(n int64) Change {
	return func(l *Library) []insight.Setting { return []insight.Setting{setting(l.Settings.PollRecords, n)} }
}

// FetchAtMost limits the bytes in a fetch, for each partition and in all.
func FetchAtMost(partition, total int64) Change {
	return func(l *Library) []insight.Setting {
		return []insight.Setting{setting(l.Settings.PartitionFetch, partition), setting(l.Settings.FetchMax, total)}
	}
}

// FetchAtLeast has a broker wait up to wait for that many bytes before it answers a fetch.
func FetchAtLeast(bytes int64, wait time.Duration) Change {
	return func(l *Library) []insight.Setting {
		return []insight.Setting{setting(l.Settings.FetchMin, bytes), l.duration(l.Settings.FetchWait, wait)}
	}
}

// StaticMembership is the Change that gives a member an instance id.
func StaticMembership(l *Library) []insight.Setting {
	return []insight.Setting{l.text(l.Settings.InstanceID, "<unique and stable>")}
}

// Rack is the Change that gives a consumer its rack.
func Rack(l *Library) []insight.Setting { return InRack("<the consumer's zone>")(l) }

// ConsumerProtocol is the Change to KIP-848.
func ConsumerProtocol(l *Library) []insight.Setting {
	return []insight.Setting{l.Settings.ConsumerProtocol}
}

// ResetToEarliest is the Change that has a consumer resume from the oldest record when
// its offset is out of range.
func ResetToEarliest(l *Library) []insight.Setting {
	return []insight.Setting{l.Settings.ResetToEarliest}
}

// NoAutoCommit is the Change that leaves commits to the application.
func NoAutoCommit(l *Library) []insight.Setting { return []insight.Setting{l.Settings.NoAutoCommit} }
