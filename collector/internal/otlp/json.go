package otlp

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
)

// ReadJSON adds the samples of known metrics to reading.
func ReadJSON(text []byte, reading *clientmetrics.Reading) error {
	d := &jsonDecoder{text: text, reading: reading}
	request := struct {
		ResourceMetrics elements `json:"resourceMetrics"`
	}{d.resourceMetrics}
	return clientmetrics.DecodeJSON(text, &request, "OTLP metrics", jsonOptions)
}

// Some encoders keep protobuf's own names, such as resource_metrics.
var jsonOptions = json.JoinOptions(clientmetrics.LenientJSON, json.MatchCaseInsensitiveNames(true))

// maxMetrics limits the known metrics of one resource, which wait in memory for its end.
const maxMetrics = 100_000

// jsonDecoder never decodes an array into a slice, where an empty element would take many
// times its size. An object's fields may come in any order, so it notes where the points of
// known metrics are, and reads them at the end of their resource.
type jsonDecoder struct {
	text    []byte
	reading *clientmetrics.Reading
	points  int // of known metrics

	waiting  []jsonMetric
	resource []byte // the attributes that labels came from
	labels   clientmetrics.Labels
}

// jsonMetric is a known metric whose points are yet to be read.
type jsonMetric struct {
	clientmetrics.Metric
	scope  string
	delta  bool
	points array
}

func (d *jsonDecoder) resourceMetrics(in *jsontext.Decoder) error {
	var group struct {
		Resource struct {
			Attributes array `json:"attributes"`
		} `json:"resource"`
		ScopeMetrics elements `json:"scopeMetrics"`
	}
	d.waiting, group.ScopeMetrics = d.waiting[:0], d.scopeMetrics
	if err := json.UnmarshalDecode(in, &group); err != nil || len(d.waiting) == 0 {
		return err
	}
	if resource := group.Resource.Attributes; !bytes.Equal(resource.in(d.text), d.resource) {
		d.resource, d.labels = resource.in(d.text), clientmetrics.Labels{}
		if err := resource.read(d.text, attributesInto(&d.labels)); err != nil {
			return err
		}
		d.labels.LockIdentity()
	}
	for i := range d.waiting {
		if err := d.readPoints(&d.waiting[i]); err != nil {
			return err
		}
	}
	return nil
}

func (d *jsonDecoder) scopeMetrics(in *jsontext.Decoder) error {
	var scope struct {
		Scope struct {
			Name string `json:"name"`
		} `json:"scope"`
		Metrics elements `json:"metrics"`
	}
	first := len(d.waiting)
	scope.Metrics = d.metric
	err := json.UnmarshalDecode(in, &scope)
	for i := first; i < len(d.waiting); i++ {
		d.waiting[i].scope = scope.Scope.Name
	}
	return err
}

func (d *jsonDecoder) metric(in *jsontext.Decoder) error {
	type data struct {
		Temporality scalar `json:"aggregationTemporality"`
		Monotonic   bool   `json:"isMonotonic"`
		Points      array  `json:"dataPoints"`
	}
	var metric struct {
		Name  string `json:"name"`
		Gauge data   `json:"gauge"`
		Sum   data   `json:"sum"`
	}
	if err := json.UnmarshalDecode(in, &metric); err != nil {
		return err
	}
	m, known := clientmetrics.Lookup([]byte(metric.Name))
	for _, data := range [...]data{metric.Gauge, metric.Sum} {
		if !known || data.Points.length == 0 {
			continue
		}
		if data.Monotonic {
			m = m.AsCounter()
		}
		delta := string(data.Temporality) == strconv.Itoa(temporalityDelta) || strings.HasSuffix(string(data.Temporality), "_DELTA")
		d.waiting = append(d.waiting, jsonMetric{Metric: m, delta: delta, points: data.Points})
		d.points += data.Points.length
	}
	switch {
	case d.points > maxPoints:
		return errTooManyPoints
	case len(d.waiting) > maxMetrics:
		return &clientmetrics.LimitError{Limit: maxMetrics, Of: "metrics in one resource"}
	}
	return nil
}

func (d *jsonDecoder) readPoints(m *jsonMetric) error {
	scoped := d.labels
	scoped.Set(scopeLabel, []byte(m.scope))
	var (
		labels clientmetrics.Labels
		point  jsonPoint
	)
	attributes := attributesInto(&labels)
	return m.points.read(d.text, func(in *jsontext.Decoder) error {
		labels, point = scoped, jsonPoint{Attributes: attributes}
		if err := json.UnmarshalDecode(in, &point); err != nil {
			return err
		}
		return d.reading.Add(m.Metric, labels, point.sample(m.delta))
	})
}

func attributesInto(labels *clientmetrics.Labels) elements {
	var attribute jsonAttribute
	return func(in *jsontext.Decoder) error {
		attribute = jsonAttribute{}
		err := json.UnmarshalDecode(in, &attribute)
		labels.Set([]byte(attribute.Key), []byte(attribute.Value.String+string(attribute.Value.Int)))
		return err
	}
}

type jsonAttribute struct {
	Key   string `json:"key"`
	Value struct {
		String string `json:"stringValue"`
		Int    scalar `json:"intValue"`
	} `json:"value"`
}

type jsonPoint struct {
	Attributes elements `json:"attributes"`
	Time       scalar   `json:"timeUnixNano"`
	Double     scalar   `json:"asDouble"`
	Int        scalar   `json:"asInt"`
	Flags      scalar   `json:"flags"`
}

func (p *jsonPoint) sample(delta bool) clientmetrics.Sample {
	value, err := strconv.ParseFloat(string(p.Double+p.Int), 64)
	if flags, _ := strconv.ParseUint(string(p.Flags), 10, 32); err != nil || flags&flagNoRecordedValue != 0 {
		value = math.NaN()
	}
	// A float accepts JavaScript's exponents, and is exact to a microsecond.
	nanoseconds, _ := strconv.ParseFloat(string(p.Time), 64)
	if !(nanoseconds > 0 && nanoseconds < math.MaxInt64) {
		nanoseconds = 0
	}
	return clientmetrics.Sample{Value: value, At: timeOf(int64(nanoseconds)), Delta: delta}
}
