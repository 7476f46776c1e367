package view

import (
	"cmp"
	"strconv"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// connectBadge is never green, since a task that hangs or has lost its worker is RUNNING too.
func connectBadge(state cluster.ConnectState) (format.Status, string) {
	switch state {
	case cluster.ConnectFailed:
		return format.Warning, string(state)
	case cluster.ConnectRunning:
		return format.Plain, string(state)
	default:
		return format.Notice, string(state)
	}
}

func tasksNote(s *ui.Scope, sink *insight.Sink) string {
	if sink.Source == insight.SinkRemembered {
		return "As Connect reported them " + human.Duration(s.Now.Sub(sink.Status.Value.At)) + " ago. Its REST API has not answered since."
	}
	return "As Connect's REST API reports them. An exception's message is in the worker's log."
}

// taskTable lists a connector's tasks, the failed ones first.
func taskTable(s *ui.Scope, c *cluster.Connector) *table.Table {
	type task = cluster.Task
	status := func(t *task) format.Status { status, _ := connectBadge(t.State); return status }
	wrapper := func(t *task) string {
		if t.Exception == t.RootCause {
			return ""
		}
		return "inside " + t.Exception
	}
	return table.Spec[task]{
		ID:   "tasks",
		Noun: "task",
		Columns: []table.Column[task]{
			nameColumn("Task", func(t *task) string { return taskName(t.ID) }, noLink),
			badgeColumn("State", func(t *task) (format.Status, string) { return connectBadge(t.State) }),
			textColumn("Worker", func(t *task) string { return t.Worker }, ui.Muted),
			withDetail(textColumn("Exception", func(t *task) string { return t.RootCause }, ui.Text), "Outer exception", wrapper),
		},
		Order:    func(a, b *task) int { return cmp.Compare(status(b), status(a)) },
		Foldable: func(t *task) bool { return t.State == cluster.ConnectRunning },
		FoldedAs: "running",
	}.Apply(s.URL, c.Tasks)
}

func taskName(id int) string { return "Task " + strconv.Itoa(id) }

// connectorTable lists the sink connectors, those that have failed first.
func connectorTable(s *ui.Scope) *table.Table {
	type connector = insight.Connector
	tasks := func(c *connector) (format.Status, string) {
		for _, state := range cluster.ConnectStates {
			if n := len(c.TasksIn(state)); n > 0 {
				status, word := connectBadge(state)
				return status, format.Int(n) + " of " + format.Int(len(c.Tasks)) + " " + word
			}
		}
		return format.Notice, "None"
	}
	worst := func(c *connector) format.Status {
		own, _ := connectBadge(c.State)
		ofTasks, _ := tasks(c)
		return max(own, ofTasks)
	}
	return table.Spec[connector]{
		ID:   "connectors",
		Noun: "connector",
		Columns: []table.Column[connector]{
			nameColumn("Connector", func(c *connector) string { return c.Name }, noLink),
			badgeColumn("State", func(c *connector) (format.Status, string) { return connectBadge(c.State) }),
			badgeColumn("Tasks", tasks),
			{Title: "Group", Text: func(c *connector) string { return c.Group }, Cell: func(c *connector) templ.Component {
				if c.Group == "" {
					return ui.Muted("not known")
				}
				return ui.Name(c.Group, s.GroupLink(c.Group))
			}},
		},
		Order:    func(a, b *connector) int { return cmp.Compare(worst(b), worst(a)) },
		Foldable: func(c *connector) bool { return c.Running() && c.Group != "" },
		FoldedAs: "running",
	}.Apply(s.URL, s.Cluster.Connectors)
}
