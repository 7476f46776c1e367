package brokermetrics

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/promtext"
)

// counterName matches the JMX exporter's names for a BrokerTopicMetrics count, in
// any case. By default the meter is in a label; common rules move it into the name.
var counterName = regexp.MustCompile(`(?i)^kafka_server_brokertopicmetrics_(?:(bytesin|bytesout)(?:persec)?_)?(?:count|total|count_total)$`)

var errNoCounters = errors.New("has no BrokerTopicMetrics count of BytesInPerSec and BytesOutPerSec")

// counter is one meter, which Kafka keeps for the whole broker and for each topic.
type counter struct {
	brokerWide, topics, internal int64
	hasBrokerWide, found         bool
}

func (c *counter) add(topic string, value int64) {
	c.found = true
	switch topic {
	case "":
		c.brokerWide, c.hasBrokerWide = value, true
	case "__consumer_offsets", "__transaction_state", "__share_group_state":
		c.internal += value
	default:
		c.topics += value
	}
}

// total prefers the broker's own sum, which does not fall when a topic is deleted.
func (c *counter) total() int64 {
	if c.hasBrokerWide {
		return c.brokerWide
	}
	return c.topics + c.internal
}

// parse returns a broker's bytes in and out from its exporter's page. Bytes in
// exclude the internal topics, which the broker writes without using the network.
func parse(page []byte) (in, out int64, err error) {
	var bytesIn, bytesOut counter
	counters := map[string]*counter{"bytesin": &bytesIn, "bytesout": &bytesOut}
	var meterInName string
	labels := map[string]string{}
	_, err = promtext.Scan(bytes.NewReader(page), promtext.Visitor{
		Name: func(name []byte) bool {
			match := counterName.FindSubmatch(name)
			if match != nil {
				meterInName = string(match[1])
				clear(labels)
			}
			return match != nil
		},
		Label: func(name, value []byte) { labels[string(name)] = string(value) },
		Sample: func(sample clientmetrics.Sample) error {
			meter := strings.ToLower(cmp.Or(meterInName, labels["name"]))
			if c := counters[strings.TrimSuffix(meter, "persec")]; c != nil && sample.Value >= 0 && sample.Value < math.MaxInt64 {
				c.add(labels["topic"], int64(sample.Value))
			}
			return nil
		},
	})
	if err != nil {
		return 0, 0, fmt.Errorf("sent %w", err)
	}
	if !bytesIn.found || !bytesOut.found {
		return 0, 0, errNoCounters
	}
	return bytesIn.total() - bytesIn.internal, bytesOut.total(), nil
}
