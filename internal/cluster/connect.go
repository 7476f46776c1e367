package cluster

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// ConnectReport is what Kafka Connect's REST API says. The zero value means that no worker is configured.
type ConnectReport struct {
	Workers  int         // how many are asked
	Answered []string    // the URLs of those that answered, without credentials
	Sinks    []Connector // by name
}

// Sink returns the sink connector of that name, or nil.
func (c *ConnectReport) Sink(name string) *Connector {
	return Find(c.Sinks, name, func(s *Connector) string { return s.Name })
}

// ConnectState is the state of a connector or task, under Connect's name.
type ConnectState string

// The states.
const (
	ConnectRunning    ConnectState = "RUNNING"
	ConnectPaused     ConnectState = "PAUSED"
	ConnectStopped    ConnectState = "STOPPED"
	ConnectFailed     ConnectState = "FAILED"
	ConnectUnassigned ConnectState = "UNASSIGNED"
	ConnectRestarting ConnectState = "RESTARTING"
	ConnectOther      ConnectState = "OTHER" // a state that Rackpulse does not know
)

// ConnectStates lists every state, the worst first.
var ConnectStates = []ConnectState{
	ConnectFailed, ConnectUnassigned, ConnectRestarting, ConnectOther, ConnectStopped, ConnectPaused, ConnectRunning,
}

// Connector is a sink connector with its tasks. It never holds its config or an exception's message.
type Connector struct {
	Name string
	ConnectStatus
	Tasks []Task    // by ID
	URL   string    // of the worker that answered, without credentials
	At    time.Time // when it answered
}

// Task is one task of a connector.
type Task struct {
	ID int
	ConnectStatus
}

// ConnectStatus is the status of a connector or a task. A worker that dies leaves its
// tasks RUNNING until another takes them over, so that state proves nothing.
type ConnectStatus struct {
	State  ConnectState
	Worker string // HOST:PORT
	// Exception and RootCause are the full class names of the outermost and the innermost
	// exception of a failure. They are equal if it has no cause, and empty if not known.
	Exception, RootCause string
}

// TasksIn returns the tasks that are in that state.
func (c *Connector) TasksIn(state ConnectState) []Task {
	return slices.DeleteFunc(slices.Clone(c.Tasks), func(t Task) bool { return t.State != state })
}

// Failed reports whether the connector or any of its tasks is FAILED.
func (c *Connector) Failed() bool {
	return c.State == ConnectFailed || slices.ContainsFunc(c.Tasks, func(t Task) bool { return t.State == ConnectFailed })
}

// Running reports whether the connector has tasks, and it and all of them are RUNNING.
func (c *Connector) Running() bool {
	return c.State == ConnectRunning && len(c.Tasks) > 0 && len(c.TasksIn(ConnectRunning)) == len(c.Tasks)
}

// Suspended reports whether someone has paused or stopped the connector.
func (c *Connector) Suspended() bool { return c.State == ConnectPaused || c.State == ConnectStopped }

// SinkTaskOf reads the client id that Connect gives a sink task's consumer:
// connector-consumer-CONNECTOR-TASK.
func SinkTaskOf(clientID string) (connector string, task int, ok bool) {
	rest, ok := strings.CutPrefix(clientID, "connector-consumer-")
	last := strings.LastIndexByte(rest, '-')
	if !ok || last <= 0 {
		return "", 0, false
	}
	number, err := strconv.ParseUint(rest[last+1:], 10, 16)
	if err != nil {
		return "", 0, false
	}
	return rest[:last], int(number), true
}
