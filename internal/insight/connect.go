package insight

import "github.com/rackpulse/rackpulse/internal/cluster"

// Sink says which Connect sink a group belongs to, and what Connect says of it.
type Sink struct {
	// Connector is always inferred, as Connect tells a connector's group only in its config.
	Connector cluster.Figure[string]
	// Guessed is set if only the group's name suggests a sink.
	Guessed bool
	Source  SinkSource
	// Status is known if Source is SinkCurrent or SinkRemembered.
	Status cluster.Maybe[cluster.Connector]
}

// SinkSource says how much the REST API tells of a sink.
type SinkSource uint8

// The sources.
const (
	SinkNotConfigured SinkSource = iota // connect.urls is not set
	SinkUnreachable                     // a worker that may have it did not answer
	SinkUnlisted                        // every worker answered, and none has it
	SinkRemembered                      // its worker no longer answers, so Status is old
	SinkCurrent
)

// Failed reports whether the connector or one of its tasks is FAILED. s may be nil.
func (s *Sink) Failed() bool { return s != nil && s.Status.Value.Failed() }

// Task returns the number of the sink task that the member is, if its client id says so.
func (m *Member) Task() cluster.Maybe[int] {
	_, task, ok := cluster.SinkTaskOf(m.ClientID)
	return cluster.Maybe[int]{Value: task, Known: ok}
}

// Connector is a sink connector that the REST API lists now.
type Connector struct {
	cluster.Connector
	Group string // empty if its consumer group is not known
}
