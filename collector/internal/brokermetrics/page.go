package brokermetrics

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// counterName matches the JMX exporter's names for a BrokerTopicMetrics count, in
// any case. By default the meter is in a label; common rules move it into the name.
var counterName = regexp.MustCompile(`(?i)^kafka_server_brokertopicmetrics_` +
	`(?:(bytesin|bytesout)(?:persec)?_)?(?:count|total|count_total)[{ \t]`)

var errNoCounters = errors.New("has no BrokerTopicMetrics count of BytesInPerSec and BytesOutPerSec")

// counter is one meter, which Kafka keeps for the whole broker and for each topic.
type counter struct {
	whole, topics, internal int64
	hasWhole, found         bool
}

func (c *counter) add(topic string, value int64) {
	c.found = true
	switch topic {
	case "":
		c.whole, c.hasWhole = value, true
	case "__consumer_offsets", "__transaction_state", "__share_group_state":
		c.internal += value
	default:
		c.topics += value
	}
}

// total prefers the broker's own sum, which does not fall when a topic is deleted.
func (c *counter) total() int64 {
	if c.hasWhole {
		return c.whole
	}
	return c.topics + c.internal
}

// parse reads one broker's page. Coordinators write the internal topics from
// within the broker, so those bytes in crossed no network.
func parse(page []byte) (in, out int64, err error) {
	counters := map[string]*counter{"bytesin": {}, "bytesout": {}}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	for line := range bytes.Lines(bytes.TrimPrefix(page, []byte("\uFEFF"))) {
		line = bytes.TrimSpace(line)
		name := counterName.FindSubmatch(line)
		if name == nil {
			continue
		}
		labels, value, ok := parseSample(&parser, string(line))
		meter := string(name[1])
		if meter == "" {
			meter = labels["name"]
		}
		if c := counters[strings.TrimSuffix(strings.ToLower(meter), "persec")]; ok && c != nil {
			c.add(labels["topic"], value)
		}
	}
	bytesIn, bytesOut := counters["bytesin"], counters["bytesout"]
	if !bytesIn.found || !bytesOut.found {
		return 0, 0, errNoCounters
	}
	return bytesIn.total() - bytesIn.internal, bytesOut.total(), nil
}

func parseSample(parser *expfmt.TextParser, line string) (labels map[string]string, value int64, ok bool) {
	families, err := parser.TextToMetricFamilies(strings.NewReader(line + "\n"))
	if err != nil || len(families) != 1 {
		return nil, 0, false
	}
	sample := slices.Collect(maps.Values(families))[0].GetMetric()[0]
	labels = map[string]string{}
	for _, label := range sample.GetLabel() {
		labels[label.GetName()] = label.GetValue()
	}
	// With no TYPE line before it, every sample is untyped.
	n := sample.GetUntyped().GetValue()
	return labels, int64(n), n >= 0 && n < math.MaxInt64
}
