package admin

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// produceOfKafka37 is the version of Produce that came with Kafka 3.7, the first release to cap
// min.insync.replicas at the number of replicas. No API gives the release itself.
const produceOfKafka37 = 10

// serves reports whether b is known to serve that version of an API, or a later one.
func (b *broker) serves(api kmsg.Key, version int16) bool {
	newest, ok := b.link.Versions()[api]
	return ok && newest >= version
}

func (b *broker) capsMinInSync() cluster.Maybe[bool] {
	return cluster.Maybe[bool]{Value: b.serves(kmsg.Produce, produceOfKafka37), Known: b.serves(kmsg.Produce, 0)}
}

// applyMinInSyncCap tells each topic's config what the brokers do. That stays unknown while they
// differ, as in a rolling upgrade.
func (r *Reader) applyMinInSyncCap(topics []cluster.Topic) {
	var caps cluster.Maybe[bool]
	for _, b := range r.brokers {
		switch own := b.capsMinInSync(); {
		case !caps.Known:
			caps = own
		case own.Known && own != caps:
			return
		}
	}
	for i := range topics {
		if config := &topics[i].Config; config.Known {
			config.Value.CapsMinInSync = caps
		}
	}
}
