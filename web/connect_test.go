package web_test

import (
	"net/http"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
)

func TestASinkIsShownByConnectorAndTask(t *testing.T) {
	const name = "<b>db</b>"
	c, p := shopCluster("orders")
	running := cluster.ConnectStatus{State: cluster.ConnectRunning, Worker: "w2:8083"}
	failed := cluster.ConnectStatus{State: cluster.ConnectFailed, Worker: "w1:8083", Exception: "a.Outer", RootCause: "b.Inner"}
	status := cluster.Connector{Name: name, ConnectStatus: running, At: now, Tasks: []cluster.Task{
		{ID: 0, ConnectStatus: failed},
		{ID: 1, ConnectStatus: running},
	}}
	g := c.Group("orders")
	g.Sink = &insight.Sink{Connector: cluster.Infer(name, cluster.Exact, "client ids"), Source: insight.SinkCurrent, Status: cluster.Some(status)}
	g.Members[0].ClientID = "connector-consumer-" + name + "-1"
	c.Connectors = []insight.Connector{{Connector: status, Group: "orders"}, {Connector: cluster.Connector{Name: "new", ConnectStatus: failed}}}
	h := newHandler(c, p)

	get(t, h, root+"/groups", http.StatusOK).wantText("Connect sink " + name)
	get(t, h, link.Group("shop", "orders"), http.StatusOK).wantText("Connect sink", "Task 0 FAILED w1:8083 b.Inner inside a.Outer", "Task 1 of "+name)
	get(t, h, root+"/sources", http.StatusOK).wantText(name+" RUNNING 1 of 2 FAILED orders", "new FAILED None not known")
	get(t, h, "/api/v1"+link.Group("shop", "orders"), http.StatusOK).wantText(`"kind":"connect-sink"`, `"task":1`, `"streams":null`,
		`{"id":0,"state":"FAILED","worker":"w1:8083","exception":"a.Outer","root_cause":"b.Inner"}`)
	get(t, h, "/api/v1"+root+"/connectors", http.StatusOK).wantText(`"name":"new","group":null,"state":"FAILED"`)
}

func TestAStreamsApplicationShowsItsLagsApart(t *testing.T) {
	c, p := shopCluster("orders")
	lag := func(n int64) cluster.Figure[int64] { return cluster.Measure(n, "offsets") }
	c.Group("steady").Streams = &insight.Streams{InputLag: lag(3), InternalLag: lag(4), Topics: []insight.StreamsTopic{
		{Name: "clicks", Role: insight.StreamsInput, Lag: lag(3)}, {Name: "orders", Role: insight.StreamsRepartition, Lag: lag(4)},
	}}
	c.Topics[0].Owner = cluster.Some(insight.StreamsOwner{Application: "steady", Role: insight.StreamsRepartition})
	h := newHandler(c, p)

	get(t, h, link.Group("shop", "steady"), http.StatusOK).wantText("Streams application", "Input lag 3", "Internal lag 4", "clicks Input 3", "orders Internal: repartition 4")
	get(t, h, link.Topic("shop", "orders"), http.StatusOK).wantText("Streams application steady", "Internal: repartition")
	get(t, h, "/api/v1"+link.Group("shop", "steady"), http.StatusOK).wantText(`"kind":"streams-application"`, `"input_lag":3`, `"internal_lag":4`, `"connector":null`)
	get(t, h, "/api/v1"+link.Topic("shop", "orders"), http.StatusOK).wantText(`"streams":{"application":"steady","role":"repartition"}`)
}

func TestConnectsWorkersAreNoProblem(t *testing.T) {
	c := healthyCluster(30)
	c.Groups = append(c.Groups, insight.Group{
		Name: "workers", Type: cluster.ClassicGroup, ProtocolType: "connect", Kind: cluster.KindConnect, Diagnosis: insight.Diagnosis{Verdict: insight.Unknown},
	})
	h := newHandler(c, &fakePast{})
	d := get(t, h, root+"/groups", http.StatusOK)
	d.wantText("No group needs attention", "19 more groups with nothing wrong")
	d.wantNoText("Unknown 1")
	get(t, h, link.Group("shop", "workers"), http.StatusOK).wantText("Kind Connect workers")
}
