package metricstest

import (
	"slices"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	metrics "go.opentelemetry.io/proto/otlp/metrics/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/protobuf/proto"
)

// Attributes builds string attributes from alternating keys and values.
func Attributes(pairs ...string) (attributes []*common.KeyValue) {
	for pair := range slices.Chunk(pairs, 2) {
		attributes = append(attributes, &common.KeyValue{Key: pair[0], Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: pair[1]}}})
	}
	return attributes
}

func points(at time.Time, value float64, attributes []string) []*metrics.NumberDataPoint {
	return []*metrics.NumberDataPoint{{
		TimeUnixNano: uint64(at.UnixNano()),
		Value:        &metrics.NumberDataPoint_AsDouble{AsDouble: value},
		Attributes:   Attributes(attributes...),
	}}
}

// Gauge returns a gauge with one point.
func Gauge(name string, at time.Time, value float64, attributes ...string) *metrics.Metric {
	return &metrics.Metric{Name: name, Data: &metrics.Metric_Gauge{Gauge: &metrics.Gauge{DataPoints: points(at, value, attributes)}}}
}

// Delta returns a delta sum with one point.
func Delta(name string, at time.Time, value float64, attributes ...string) *metrics.Metric {
	return &metrics.Metric{Name: name, Data: &metrics.Metric_Sum{Sum: &metrics.Sum{
		DataPoints:             points(at, value, attributes),
		AggregationTemporality: metrics.AggregationTemporality_AGGREGATION_TEMPORALITY_DELTA,
		IsMonotonic:            true,
	}}}
}

// Request returns a request that repeats the resource for each metric, as Java's
// client does.
func Request(attributes []*common.KeyValue, all ...*metrics.Metric) *metrics.MetricsData {
	var request metrics.MetricsData
	for _, metric := range all {
		request.ResourceMetrics = append(request.ResourceMetrics, &metrics.ResourceMetrics{
			Resource:     &resource.Resource{Attributes: attributes},
			ScopeMetrics: []*metrics.ScopeMetrics{{Metrics: []*metrics.Metric{metric}}},
		})
	}
	return &request
}

// Protobuf joins requests into one.
func Protobuf(requests ...*metrics.MetricsData) (wire []byte) {
	for _, request := range requests {
		var err error
		wire, err = proto.MarshalOptions{}.MarshalAppend(wire, request)
		if err != nil {
			panic(err)
		}
	}
	return wire
}
