// Package history defines the queries about stored data and their results, so that
// pages and reports need not import the store that answers them.
package history

import (
	"errors"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// ErrNotFound means that nothing is stored under that id.
var ErrNotFound = errors.New("not found")

// Range is the time from From up to and including To.
type Range struct{ From, To time.Time }

// In returns the same range in a time zone.
func (r Range) In(zone *time.Location) Range { return Range{r.From.In(zone), r.To.In(zone)} }

// Page selects part of a list.
type Page struct{ Limit, Offset int }

// EventQuery selects the events that overlap Range, newest first. With Group, Groups or
// Topics set it keeps those of those groups, those of those topics and those of
// the whole cluster.
type EventQuery struct {
	Cluster string
	Range
	Group  string
	Groups []string
	Topics []string
	Search string // text that its kind, summary, group, topic or details contain, in any case
	Page
}

// FindingQuery selects the findings that overlap Range, newest first.
type FindingQuery struct {
	Cluster string
	Range
	Group     string // if set, only findings that affect it
	Search    string // text that its title, summary, kind, severity, a group or a location contains, in any case
	EndedOnly bool
	// Brief asks only for each finding's ID, Cause, Verdict and Groups, which is faster.
	Brief bool
	Page
}

// MembershipQuery selects a group's ended memberships that overlap Range, the most
// recently ended first.
type MembershipQuery struct {
	Cluster string
	Group   string
	// Search, if set, replaces Group. It keeps the memberships of any group whose pod or host
	// contains it, in any case.
	Search string
	Range
	Page
}

// Membership is a period during which one member id was in a group.
type Membership struct {
	Group                                string
	Name                                 string // an insight.Member.Name
	MemberID, InstanceID, ClientID, Host string
	// Labels say where the member ran. Each is empty if unknown.
	cluster.Labels
	SharedAddress bool // Host seemed to be a NAT gateway's
	// Since is when the member was first seen, which a static member keeps across
	// restarts. Ended is the first collection that did not list it.
	Since, Ended time.Time
}

// Traffic is the traffic of a range. It is kept by the hour, and by the day once
// old, so the range is widened to whole buckets.
type Traffic struct {
	Range    Range             // as widened, but never past the latest collection
	Observed time.Duration     // the part of Range that was observed
	Routes   []insight.Traffic // summed over Range
	Buckets  []TrafficBucket   // oldest first; an unobserved one is absent
}

// TrafficBucket is the total of all routes for one hour or day.
type TrafficBucket struct {
	Start            time.Time
	Length, Observed time.Duration
	insight.Volume
}
