package clientmetrics

import (
	"math"
	"strconv"
	"strings"
)

// Label is one name and value of a series.
type Label struct{ Name, Value string }

// series says what a sample is about.
type series struct{ client, topic, node string }

var unpunctuated = strings.NewReplacer("-", "", "_", "", ".", "")

func seriesOf(labels []Label) (s series) {
	for _, label := range labels {
		s.set(label.Name, label.Value)
	}
	// Strimzi's rules let the rest of the MBean's name leak into the client id:
	// "c, topic=t" or "c, node-id=node-1".
	for _, name := range [...]string{"node-id", "topic"} {
		if client, leaked, ok := strings.Cut(s.client, ", "+name+"="); ok {
			s.client = client
			s.set(name, leaked)
		}
	}
	return series{client: unquote(s.client), topic: s.topic, node: unquote(s.node)}
}

// unquote undoes what JMX does to a value with special characters, which from
// Kafka 4.4 includes every coordinator's node id.
func unquote(value string) string {
	if unquoted, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		return unquoted
	}
	return value
}

// set takes a label in any spelling: client_id, clientId, clientid, client-id.
func (s *series) set(name, value string) {
	switch strings.ToLower(unpunctuated.Replace(name)) {
	case "clientid":
		s.client = value
	case "topic":
		s.topic = value
	case "nodeid":
		s.node = value
	}
}

// brokerOf returns the broker at the other end of a Java client's connection.
// A bootstrap connection, "node--1", has none that can be known. The one to a
// coordinator is "node-+3" from Kafka 4.4, and counts down from MaxInt32 before.
func brokerOf(node string) (broker int32, ok bool) {
	const lowestCoordinator = math.MaxInt32 - math.MaxInt32/16 // leaves room for large broker ids
	id, err := strconv.ParseInt(strings.TrimPrefix(node, "node-"), 10, 32)
	switch {
	case err != nil || id < 0:
		return 0, false
	case id >= lowestCoordinator:
		return int32(math.MaxInt32 - id), true
	default:
		return int32(id), true
	}
}
