package otlp

import (
	"bytes"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics/metricstest"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func read(t *testing.T, decode func([]byte, *clientmetrics.Reading) error, request []byte) []cluster.Client {
	t.Helper()
	var reading clientmetrics.Reading
	if err := decode(request, &reading); err != nil {
		t.Fatal(err)
	}
	return metricstest.Clients(&reading)
}

func TestJSON(t *testing.T) {
	got := read(t, ReadJSON, []byte(`{"resourceMetrics": [{
	"resource": {"attributes": [
		{"key": "k8s.pod.name", "value": {"stringValue": "p"}},
		{"key": "process.command_args", "value": {"arrayValue": {"values": [{"stringValue": "java"}]}}}]},
	"fromTheFuture": 1,
	"scopeMetrics": [{"metrics": [
		{"name": "http.server.request.duration", "histogram": {"dataPoints": [{"count": "1",
			"exemplars": [{"traceId": "5b8efff798038103d269b633813fc60c", "spanId": "eee19b7ec3c1b174"}]}]}},
		{"name": "kafka.consumer.time_between_poll_max", "gauge": {"dataPoints": [
			{"asDouble": "NaN", "attributes": [{"key": "client-id", "value": {"stringValue": "c"}}]}]}},
		{"name": "kafka.consumer.last_poll_seconds_ago", "gauge": {"dataPoints": [
			{"asInt": "7", "attributes": [{"key": "client-id", "value": {"stringValue": "c"}}]}]}},
		{"name": "kafka.consumer.last_heartbeat_seconds_ago", "gauge": {"dataPoints": [
			{"asDouble": 0, "flags": 1, "attributes": [{"key": "client-id", "value": {"stringValue": "c"}}]},
			{"asDouble": 0, "flags": "1", "attributes": [{"key": "client-id", "value": {"stringValue": "c"}}]}]}},
		{"name": "kafka.consumer.incoming_byte_total", "sum": {"aggregationTemporality": 2, "dataPoints": [
			{"asDouble": 5, "timeUnixNano": "1767268800000000000", "attributes": [
				{"key": "client-id", "value": {"stringValue": "c"}}, {"key": "node.id", "value": {"intValue": 2}}]},
			{"asDouble": 9, "timeUnixNano": 1767268810000000000, "attributes": [
				{"key": "client-id", "value": {"stringValue": "c"}}, {"key": "node.id", "value": {"intValue": "2"}}]}]}}
	]}]}]}`))
	want := []cluster.Client{{
		ID: "c", Role: cluster.Consumer, Labels: cluster.Labels{Pod: "p"},
		LastPoll: cluster.Some(7 * time.Second), BytesInByBroker: map[int32]int64{2: 9},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDataPointCannotOverrideThePluginsClientID(t *testing.T) {
	var request metrics.MetricsData
	text := []byte(`{"resourceMetrics": [{
	"resource": {"attributes": [
		{"key": "kafka.client.id", "value": {"stringValue": "real"}},
		{"key": "kafka.client.instance.id", "value": {"stringValue": "i"}}]},
	"scopeMetrics": [{"metrics": [{"name": "org.apache.kafka.consumer.last.poll.seconds.ago", "gauge": {"dataPoints": [
		{"asInt": "7", "attributes": [{"key": "kafka.client.id", "value": {"stringValue": "other"}}]}]}}]}]}]}`)
	if err := protojson.Unmarshal(text, &request); err != nil {
		t.Fatal(err)
	}
	binary, err := proto.Marshal(&request)
	if err != nil {
		t.Fatal(err)
	}
	for _, got := range [][]cluster.Client{read(t, ReadJSON, text), read(t, ReadProtobuf, binary)} {
		if len(got) != 1 || got[0].ID != "real" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestJSONOfTooManyObjects(t *testing.T) {
	err := ReadJSON(bytes.Repeat([]byte("{},"), clientmetrics.MaxJSONValues+1), new(clientmetrics.Reading))
	if _, ok := errors.AsType[*clientmetrics.LimitError](err); !ok {
		t.Errorf("the error is %v", err)
	}
}

func javaPush(at time.Time) *metrics.MetricsData {
	return metricstest.Request(metricstest.Attributes("group_id", "g", "kafka.client.id", "forged"),
		metricstest.Gauge("org.apache.kafka.consumer.io.ratio", at, 1),
		metricstest.Gauge("org.apache.kafka.consumer.time.between.poll.max", at, math.NaN()),
		metricstest.Delta("org.apache.kafka.consumer.node.incoming.byte.total", at, 10, "node_id", "node-1"))
}

// withSecondResource appends a resource to each ResourceMetrics, as the plugin does.
func withSecondResource(request *metrics.MetricsData, attributes ...string) (wire []byte) {
	more := metricstest.Request(metricstest.Attributes(attributes...), nil).GetResourceMetrics()[0]
	more.ScopeMetrics = nil
	for _, original := range request.GetResourceMetrics() {
		first, _ := proto.Marshal(original)
		both, _ := proto.MarshalOptions{}.MarshalAppend(first, more)
		wire = protowire.AppendBytes(protowire.AppendTag(wire, 1, protowire.BytesType), both)
	}
	return wire
}

func TestResourceInTwoPiecesAndTwoPushesInOneRequest(t *testing.T) {
	request := append(withSecondResource(javaPush(noon), "kafka.client.id", "c"), withSecondResource(javaPush(noon.Add(time.Second)), "kafka.client.id", "c")...)
	want := []cluster.Client{{ID: "c", Role: cluster.Consumer, Group: "g", BytesInByBroker: map[int32]int64{1: 20}}}
	if diff := cmp.Diff(want, read(t, ReadProtobuf, request)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestJSONReadsAsProtobufDoes(t *testing.T) {
	twice := metricstest.Protobuf(javaPush(noon), javaPush(noon.Add(time.Second)))
	for _, wire := range [][]byte{twice, metricstest.Capture("plugin-classic.pb"), metricstest.Capture("opentelemetry-agent.pb")} {
		var request metrics.MetricsData
		if err := proto.Unmarshal(wire, &request); err != nil {
			t.Fatal(err)
		}
		for _, style := range []protojson.MarshalOptions{{UseEnumNumbers: true}, {UseProtoNames: true, EmitUnpopulated: true}} {
			got := read(t, ReadJSON, []byte(style.Format(&request)))
			if diff := cmp.Diff(read(t, ReadProtobuf, wire), got); diff != "" || len(got) == 0 {
				t.Errorf("%d clients (-protobuf +JSON):\n%s", len(got), diff)
			}
		}
	}
}

func TestResponses(t *testing.T) {
	for want, got := range map[string][]byte{
		"":                         Success(Protobuf, 0, ""),
		"{}":                       Success(JSON, 0, ""),
		"\n\x06\x08\x03\x12\x02no": Success(Protobuf, 3, "no"),
		`{"partialSuccess":{"rejectedDataPoints":"3","errorMessage":"no"}}`: Success(JSON, 3, "no"),
		"\x12\x02no":         Failure(Protobuf, "no"),
		`{"message":"\"no"}`: Failure(JSON, `"no`),
	} {
		if string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzReadJSON(f *testing.F) {
	f.Add(protojson.Format(javaPush(noon)))
	f.Fuzz(func(t *testing.T, request string) {
		var reading clientmetrics.Reading
		_ = ReadJSON([]byte(request), &reading)
		metricstest.CheckSane(t, metricstest.Clients(&reading))
	})
}

func FuzzReadProtobuf(f *testing.F) {
	f.Add(metricstest.Protobuf(javaPush(noon)))
	f.Add(withSecondResource(javaPush(noon), "kafka.client.instance.id", "i"))
	f.Fuzz(func(t *testing.T, request []byte) {
		var reading clientmetrics.Reading
		err := ReadProtobuf(request, &reading)
		if errors.Is(err, errMalformed) && proto.Unmarshal(request, new(metrics.MetricsData)) == nil {
			t.Error("refused what the protobuf library reads")
		}
		metricstest.CheckSane(t, metricstest.Clients(&reading))
	})
}
