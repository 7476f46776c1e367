// Package otlp reads OpenTelemetry metrics requests, and encodes the responses.
//
// It scans the protobuf in place instead of unmarshalling it, because about nine
// metrics in ten are unused, and the Java client repeats its resource for each.
package otlp

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
)

// ReadProtobuf adds the samples of known metrics to reading.
func ReadProtobuf(request []byte, reading *clientmetrics.Reading) error {
	d := decoder{reading: reading}
	for t, v := range d.fields(request) {
		if t == requestResourceMetrics {
			d.resourceMetrics(v.bytes)
		}
	}
	return d.err
}

// maxPoints is more data points of known metrics than fit in a real request.
const maxPoints = 500_000

var errTooManyPoints = &clientmetrics.LimitError{Limit: maxPoints, Of: "data points"}

// scopeLabel is the label in which Prometheus exporters put the name of a metric's scope.
var scopeLabel = []byte("otel_scope_name")

type decoder struct {
	reading *clientmetrics.Reading
	err     error // the first
	points  int   // of known metrics

	resource []byte // the encoded resource that labels came from
	labels   clientmetrics.Labels
}

func (d *decoder) resourceMetrics(message []byte) {
	labelsRead := false
	for t, scope := range d.fields(message) {
		if t != resourceMetricsScopes {
			continue
		}
		name := d.last(d.last(scope.bytes, scopeScope).bytes, scopeName).bytes
		for t, metric := range d.fields(scope.bytes) {
			if t != scopeMetrics {
				continue
			}
			if m, wanted := clientmetrics.Lookup(d.last(metric.bytes, metricName).bytes); wanted {
				if !labelsRead {
					d.readResource(message)
					labelsRead = true
				}
				labels := d.labels
				labels.Set(scopeLabel, name)
				d.metric(m, &labels, metric.bytes)
			}
		}
	}
}

// readResource sets d.labels from the message's resource. The field may repeat, and
// protobuf merges the repeats: the broker plugin adds its attributes that way.
func (d *decoder) readResource(resourceMetrics []byte) {
	var resource []byte
	for t, piece := range d.fields(resourceMetrics) {
		if t == resourceMetricsResource {
			resource = append(resource, piece.bytes...)
		}
	}
	if bytes.Equal(resource, d.resource) {
		return
	}
	d.resource, d.labels = resource, clientmetrics.Labels{}
	for t, v := range d.fields(resource) {
		if t == resourceAttributes {
			d.attribute(v.bytes, &d.labels)
		}
	}
	d.labels.LockIdentity()
}

func (d *decoder) metric(m clientmetrics.Metric, labels *clientmetrics.Labels, message []byte) {
	for kind, data := range d.fields(message) {
		if kind != metricGauge && kind != metricSum {
			continue
		}
		d.countPoints(data.bytes)
		delta := kind == metricSum && d.last(data.bytes, sumTemporality).number == temporalityDelta
		if kind == metricSum && d.last(data.bytes, sumMonotonic).number != 0 {
			m = m.AsCounter()
		}
		for t, point := range d.fields(data.bytes) {
			if t == dataPoints {
				d.point(m, *labels, point.bytes, delta)
			}
		}
	}
}

// countPoints fails past the limit, which takes far less time than reading the points.
func (d *decoder) countPoints(data []byte) {
	for t := range d.fields(data) {
		if t == dataPoints {
			d.points++
		}
		if d.points > maxPoints {
			d.err = errTooManyPoints
		}
	}
}

func (d *decoder) point(m clientmetrics.Metric, labels clientmetrics.Labels, message []byte, delta bool) {
	sample, absent := clientmetrics.Sample{Value: math.NaN(), Delta: delta}, false
	for t, v := range d.fields(message) {
		switch t {
		case pointAttributes:
			d.attribute(v.bytes, &labels)
		case pointDouble:
			sample.Value = math.Float64frombits(v.number)
		case pointInt:
			sample.Value = float64(int64(v.number))
		case pointFlags:
			absent = v.number&flagNoRecordedValue != 0
		case pointTime:
			sample.At = timeOf(int64(v.number))
		}
	}
	if absent {
		sample.Value = math.NaN()
	}
	if d.err == nil {
		d.err = d.reading.Add(m, labels, sample)
	}
}

// timeOf reads a point's time, where zero means none.
func timeOf(unixNano int64) time.Time {
	if unixNano <= 0 {
		return time.Time{}
	}
	return time.Unix(0, unixNano)
}

func (d *decoder) attribute(message []byte, labels *clientmetrics.Labels) {
	key := d.last(message, attributeKey).bytes
	for t, v := range d.fields(d.last(message, attributeValue).bytes) {
		switch t {
		case valueString:
			labels.Set(key, v.bytes)
		case valueInt:
			labels.Set(key, strconv.AppendInt(nil, int64(v.number), 10))
		}
	}
}
