package connectors

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// listing is the answer to GET /connectors?expand=status, by connector name.
type listing map[string]struct {
	Status *struct {
		Type      string   `json:"type"`
		Connector status   `json:"connector"`
		Tasks     []status `json:"tasks"`
	} `json:"status"`
}

type status struct {
	ID     int                  `json:"id"` // of a task
	State  cluster.ConnectState `json:"state"`
	Worker string               `json:"worker_id"`
	Trace  string               `json:"trace"`
}

// errNotAListing stands for any decoding error, since those quote the answer.
var errNotAListing = errors.New("did not answer with connectors' states, as a worker of Kafka 2.3 or later does")

// parse returns the connectors that are not sources, in no order. A worker that cannot
// load a connector's class gives its type as "unknown".
func parse(body []byte) ([]cluster.Connector, error) {
	var all listing
	if err := json.Unmarshal(body, &all); err != nil || all == nil {
		return nil, errNotAListing
	}
	var sinks []cluster.Connector
	for name, entry := range all {
		if entry.Status == nil {
			return nil, errNotAListing
		}
		if entry.Status.Type == "source" {
			continue
		}
		sink := cluster.Connector{Name: name, ConnectStatus: entry.Status.Connector.withoutTrace()}
		for _, task := range entry.Status.Tasks {
			sink.Tasks = append(sink.Tasks, cluster.Task{ID: task.ID, ConnectStatus: task.withoutTrace()})
		}
		slices.SortFunc(sink.Tasks, func(a, b cluster.Task) int { return cmp.Compare(a.ID, b.ID) })
		sinks = append(sinks, sink)
	}
	return sinks, nil
}

func (s status) withoutTrace() cluster.ConnectStatus {
	out := cluster.ConnectStatus{State: s.State, Worker: s.Worker}
	if !slices.Contains(cluster.ConnectStates, s.State) {
		out.State = cluster.ConnectOther
	}
	if s.State == cluster.ConnectFailed {
		out.Exception, out.RootCause = exceptionClasses(s.Trace)
	}
	return out
}

// className matches a class with its package, up to the colon before the message.
const className = `((?:[a-zA-Z_][\w$]{0,60}\.){1,15}[A-Z][\w$]{0,100})(?::|\r?\n|$)`

var (
	outermost = regexp.MustCompile(`^` + className)
	// Java prints a cause straight after a stack frame, which sets it apart from the
	// same words in a message of several lines.
	cause = regexp.MustCompile(`\n\t+(?:at |\.\.\. )[^\n]*\nCaused by: ` + className)
)

// exceptionClasses takes the outermost and the innermost class from a Java stack trace.
// Nothing else of it may be kept: messages quote records, SQL and passwords.
func exceptionClasses(trace string) (outer, root string) {
	if match := outermost.FindStringSubmatch(trace); match != nil {
		outer = match[1]
	}
	root = outer
	for rest := trace; ; {
		match := cause.FindStringSubmatchIndex(rest)
		if match == nil {
			break
		}
		root, rest = rest[match[2]:match[3]], rest[match[3]:]
	}
	// The copies let the trace be freed.
	return strings.Clone(cmp.Or(outer, root)), strings.Clone(root)
}
