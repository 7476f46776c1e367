package scrape

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const maxLineBytes = 1 << 20

var byteOrderMark = []byte("\uFEFF")

// parseText reads Prometheus text. It parses only lines with a wanted name, and
// each alone: most of a page is about other things, and one bad line must not
// cost the rest. It returns how many of those lines were malformed.
func parseText(page io.Reader) (clients []cluster.Client, malformed int, err error) {
	var (
		reading clientmetrics.Reading
		parser  = expfmt.NewTextParser(model.UTF8Validation)
		one     bytes.Buffer
	)
	lines := bufio.NewScanner(page)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), byteOrderMark))
		if len(line) == 0 || line[0] == '#' || !clientmetrics.Wanted(metricName(line)) {
			continue
		}
		one.Reset()
		one.Write(line)
		one.WriteByte('\n')
		if addSample(&reading, &parser, &one) != nil {
			malformed++
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, 0, fmt.Errorf("sent a line longer than the limit of %d MiB", maxLineBytes>>20)
	}
	if err := lines.Err(); err != nil {
		return nil, 0, err
	}
	return reading.Clients(), malformed, nil
}

// metricName finds the name in `name{...} 1`, `name 1` or `{"dotted.name",...} 1`.
func metricName(line []byte) string {
	line = bytes.TrimPrefix(line, []byte(`{"`))
	if end := bytes.IndexAny(line, "{\" \t"); end >= 0 {
		line = line[:end]
	}
	return string(line)
}

func addSample(reading *clientmetrics.Reading, parser *expfmt.TextParser, line io.Reader) error {
	families, err := parser.TextToMetricFamilies(line)
	if err != nil {
		return err
	}
	for name, family := range families {
		for _, sample := range family.GetMetric() {
			labels := make([]clientmetrics.Label, len(sample.GetLabel()))
			for i, label := range sample.GetLabel() {
				labels[i] = clientmetrics.Label{Name: label.GetName(), Value: label.GetValue()}
			}
			// With no TYPE line before it, every sample is untyped.
			reading.Add(name, labels, sample.GetUntyped().GetValue())
		}
	}
	return nil
}
