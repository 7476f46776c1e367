package api

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

type groupConnector struct {
	Name         string           `json:"name"`
	NameEvidence evidence         `json:"name_evidence"`
	Status       *connectorStatus `json:"status" doc:"null unless a worker in connect.urls lists the connector"`
}

type connectorStatus struct {
	connectState
	ReadAt time.Time     `json:"read_at" doc:"The last status is kept while the REST API does not answer"`
	Tasks  []connectTask `json:"tasks"`
}

type connectTask struct {
	ID int `json:"id"`
	connectState
}

type connectState struct {
	State     string  `json:"state" doc:"RUNNING, PAUSED, STOPPED, FAILED, UNASSIGNED, RESTARTING or OTHER"`
	Worker    *string `json:"worker"`
	Exception *string `json:"exception" doc:"The class of a failure's outermost exception; never its message"`
	RootCause *string `json:"root_cause" doc:"The class of its innermost cause"`
}

func newGroupConnector(sink *insight.Sink) *groupConnector {
	if sink == nil || sink.Guessed {
		return nil
	}
	return &groupConnector{
		Name: sink.Connector.Value, NameEvidence: evidenceOf(sink.Connector),
		Status: nullable(newConnectorStatus(&sink.Status.Value), sink.Status.Known),
	}
}

func newConnectorStatus(c *cluster.Connector) connectorStatus {
	return connectorStatus{
		connectState: newConnectState(&c.ConnectStatus), ReadAt: c.At.UTC(),
		Tasks: mapSlice(c.Tasks, func(t *cluster.Task) connectTask { return connectTask{t.ID, newConnectState(&t.ConnectStatus)} }),
	}
}

func newConnectState(s *cluster.ConnectStatus) connectState {
	return connectState{State: string(s.State), Worker: nullString(s.Worker), Exception: nullString(s.Exception), RootCause: nullString(s.RootCause)}
}

type connectorsResponse struct {
	dataAge
	paging
	Connectors []connector `json:"connectors"`
}

type connector struct {
	Name  string  `json:"name"`
	Group *string `json:"group" doc:"null if its consumer group is not known"`
	connectorStatus
}

func (r request) connectors() (connectorsResponse, error) {
	all := r.cluster.Connectors
	return connectorsResponse{r.age(), r.paging(len(all)), mapPage(r, all, func(c *insight.Connector) connector {
		return connector{c.Name, nullString(c.Group), newConnectorStatus(&c.Connector)}
	})}, nil
}
