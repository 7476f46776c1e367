// Package clientlib describes Kafka client libraries: how to recognise each, its
// defaults, and how its settings are written. Each has a row in All.
package clientlib

import (
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Library describes one client library.
type Library struct {
	ID   cluster.Library
	Name string // as its makers write it

	// OnJava is set for a framework that reads through Java's consumer, and so has its metrics.
	OnJava bool

	Session   time.Duration // the default session timeout; zero if it never joins a group
	PollLimit time.Duration // the default limit on the time between polls; zero if it has none
	// SendsPollLimit is set if the rebalance timeout that it sends is its poll limit.
	SendsPollLimit bool
	// PollRecordsDefault is the most records that a poll returns; zero if it sets no limit.
	PollRecordsDefault int
	// HandlerStopsHeartbeats is set if a handler that runs long can stop its heartbeats.
	HandlerStopsHeartbeats bool

	// CommitInterval is the default time between commits while it reads. It is zero if it
	// commits after each batch or record, or has no default.
	CommitInterval time.Duration
	// CommitsInPoll is set if auto-commit runs in the poll loop, so that commits show polls.
	CommitsInPoll bool
	// BackgroundCommitInterval is the default interval of a library that commits from
	// a timer of its own, whose commits say nothing about polls. Otherwise it is zero.
	BackgroundCommitInterval time.Duration

	Settings SettingNames

	syntax   syntax
	producer producerSettings
}

// SettingNames names a library's consumer settings. One that it lacks is empty.
type SettingNames struct {
	Session, Heartbeat, PollLimit, PollRecords     string
	FetchMin, FetchWait, PartitionFetch, FetchMax  string
	InstanceID, Rack                               string
	Cooperative, ConsumerProtocol, ResetToEarliest insight.Setting
}

// syntax is how a library's settings are written.
type syntax struct {
	line        string // a format for the name and the value
	goDurations bool   // otherwise a duration is a number of milliseconds
}

var (
	properties = syntax{line: "%s=%s"}
	keywords   = syntax{line: "%s=%s,"}
	jsFields   = syntax{line: "%s: %s,"}
	goFields   = syntax{line: "config.%s = %s", goDurations: true}
	goOptions  = syntax{line: "%s(%s),", goDurations: true}
)

// Of returns a library's row. Any other id gets a row with an empty ID and Name.
func Of(id cluster.Library) *Library {
	for _, l := range All {
		if l.ID == id {
			return l
		}
	}
	return &unidentified
}

// Duration gives a setting a duration in the library's syntax.
func (l *Library) Duration(name string, d time.Duration) insight.Setting {
	switch {
	case !l.syntax.goDurations:
		return Setting(name, d.Milliseconds())
	case d > 0 && d%time.Second == 0:
		return Setting(name, fmt.Sprintf("%d * time.Second", d/time.Second))
	}
	return Setting(name, fmt.Sprintf("%d * time.Millisecond", d.Milliseconds()))
}

// Setting returns a setting with its value as text.
func Setting[T any](name string, value T) insight.Setting {
	return insight.Setting{Name: name, Value: fmt.Sprint(value)}
}
