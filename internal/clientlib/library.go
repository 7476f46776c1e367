// Package clientlib describes Kafka client libraries: how to recognise each, its
// defaults, and how its settings are written. libraries.go has a row for each.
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

	Session   time.Duration // the default session timeout
	PollLimit time.Duration // the default limit on the time between polls; zero if it has none
	// CommitsInPoll is set if auto-commit runs in the poll loop, so that commits show polls.
	CommitsInPoll bool
	// BackgroundCommitInterval is the default interval of a library that commits from
	// a timer of its own, whose commits say nothing about polls. Otherwise it is zero.
	BackgroundCommitInterval time.Duration

	Settings SettingNames

	isDefaultID func(clientID, instanceID string) bool
	syntax      syntax
	producer    producerSettings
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

// ByClientID recognises a library by its default client id.
func ByClientID(clientID, instanceID string) *Library {
	for _, l := range All {
		if l.isDefaultID(clientID, instanceID) {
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
