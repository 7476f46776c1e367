// Package expvar reads sarama's metrics from the JSON of Go's expvar package. go-metrics
// writes them there as "NAME.count" keys, or as an object for each metric.
package expvar

import (
	"errors"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// maxDepth allows for a variable, a metric within it and a statistic within that.
	maxDepth = 3
	// maxTokenBytes limits a name or a string, which the decoder must hold whole.
	maxTokenBytes = 1 << 20
)

// Read streams text, and adds the samples of sarama's metrics to reading.
func Read(text io.Reader, reading *clientmetrics.Reading) error {
	d := &decoder{source: text, reading: reading}
	d.json = jsontext.NewDecoder(d, clientmetrics.LenientJSON)
	if kind := d.json.PeekKind(); kind != '{' && kind != 0 {
		return errors.New("it is not expvar's JSON, which is an object")
	}
	return clientmetrics.JSONError(d.object("", 1), "expvar's JSON")
}

type decoder struct {
	source  io.Reader
	read    int64
	json    *jsontext.Decoder
	reading *clientmetrics.Reading
}

// Read gives the JSON decoder its input, and enforces maxTokenBytes.
func (d *decoder) Read(p []byte) (int, error) {
	if d.read-d.json.InputOffset() > maxTokenBytes {
		return 0, &clientmetrics.LimitError{Limit: maxTokenBytes, Of: "bytes in one JSON value"}
	}
	n, err := d.source.Read(p)
	d.read += int64(n)
	return n, err
}

func (d *decoder) object(prefix string, depth int) error {
	if _, err := d.json.ReadToken(); err != nil {
		return err
	}
	for {
		key, err := d.json.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err
		}
		name := prefix + key.String()
		switch kind := d.json.PeekKind(); {
		case len(name) <= clientmetrics.MaxNameBytes && kind == '{' && depth < maxDepth:
			err = d.object(name+".", depth+1)
		case kind == '0':
			err = d.number(name)
		default:
			err = d.json.SkipValue()
		}
		if err != nil {
			return err
		}
	}
}

func (d *decoder) number(name string) error {
	number, err := d.json.ReadValue()
	m, known := clientmetrics.Lookup([]byte(name))
	if err != nil || !known || m.Library != cluster.Sarama {
		return err
	}
	value, _ := strconv.ParseFloat(string(number), 64) // one out of range is infinite, and so unknown
	return d.reading.Add(m, clientmetrics.Labels{}, clientmetrics.Sample{Value: value})
}
