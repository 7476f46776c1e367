// Package dump reads client metrics that a user has saved or pasted. It detects the
// format from the content, and skips and reports the parts that are damaged.
package dump

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/expvar"
	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/collector/internal/promtext"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/textfile"
)

const maxBytes = 32 << 20

// The formats' display names.
const (
	prometheusText = "Prometheus text"
	openMetrics    = "OpenMetrics text"
	librdkafka     = "librdkafka statistics"
	expvarJSON     = "expvar JSON"
	otlpJSON       = "OTLP JSON"
	otlpProtobuf   = "OTLP protobuf"
)

// Contents is what was read from a dump.
type Contents struct {
	Format  string
	Clients []cluster.Client
	Skipped []string
}

// jsonKey matches keys from all parts of the JSON formats, since a paste may be partial.
var jsonKey = regexp.MustCompile(`"(resource_?[mM]etrics|dataPoints|brokers|client_id|name|type|rackpulse|rxbytes|partition)"\s*:`)

// saramaKey matches a key of sarama's in expvar's JSON.
var saramaKey = regexp.MustCompile(`ing-byte-rate[\w.-]*"\s*:`)

// Read returns an error if nothing in the dump is in a format that it knows.
func Read(r io.Reader) (Contents, error) {
	raw, err := readAll(r)
	if err != nil {
		return Contents{}, err
	}
	decoded, notText := textfile.Decode(raw)
	text := []byte(decoded)
	if len(bytes.TrimSpace(text)) == 0 {
		return Contents{}, errors.New("it is empty")
	}

	var reading clientmetrics.Reading
	var found Contents
	switch {
	case isProtobuf(raw):
		found.Format = otlpProtobuf
		err = otlp.ReadProtobuf(raw, &reading)
		if err != nil && len(reading.Reports()) > 0 {
			found.Skipped, err = []string{fmt.Sprintf("Skipped the rest: %v.", err)}, nil
		}
	case notText != nil:
		err = notText
	case saramaKey.Match(text):
		found.Format, err = expvarJSON, expvar.Read(bytes.NewReader(text), &reading)
	case jsonKey.Match(text) && !hasClientSamples(text):
		found, err = readJSON(text, &reading)
	default:
		found, err = readText(text, &reading)
	}
	if limit, ok := errors.AsType[*clientmetrics.LimitError](err); ok {
		return Contents{}, fmt.Errorf("it holds %w", limit)
	}
	if err != nil {
		return Contents{}, err
	}
	for _, report := range reading.Reports() {
		c := report.Client()
		c.Source, c.At = clientmetrics.Path(report.Process, report.Handle), report.At
		if host, isAddress := report.Host(); isAddress {
			c.Hosts = []string{host}
		}
		found.Clients = append(found.Clients, c)
	}
	found.Skipped = append(found.Skipped, reading.Skipped()...)
	return found, nil
}

func readAll(r io.Reader) ([]byte, error) {
	raw, err := readLimited(r)
	if err != nil || !bytes.HasPrefix(raw, []byte{0x1f, 0x8b}) {
		return raw, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	return readLimited(unzipped)
}

func readLimited(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(content) > maxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)
	}
	return content, err
}

// isProtobuf recognises an OTLP request. Its first tag is the same byte as a newline,
// so it must also contain the tag before its metrics, 0x12, which text does not.
func isProtobuf(raw []byte) bool {
	return raw[0] == '\n' && bytes.IndexByte(raw, 0x12) >= 0
}

func hasClientSamples(text []byte) bool {
	var reading clientmetrics.Reading
	page, _ := promtext.Read(bytes.NewReader(text), &reading) // a line of JSON may be too long
	return page.Samples > 0
}

func readText(text []byte, reading *clientmetrics.Reading) (Contents, error) {
	page, err := promtext.Check(bytes.NewReader(text), reading)
	if err == nil && page.Samples == 0 && !bytes.Contains(text, []byte("# TYPE ")) {
		err = errors.New("it is not Prometheus or OpenMetrics text, librdkafka's statistics or OTLP")
		if skipped := page.Skipped(); len(skipped) > 0 && bytes.Contains(text, []byte("kafka")) {
			err = fmt.Errorf("%w. %s", err, skipped[0])
		}
	}
	if page.OpenMetrics {
		return Contents{Format: openMetrics, Skipped: page.Skipped()}, err
	}
	return Contents{Format: prometheusText, Skipped: page.Skipped()}, err
}
