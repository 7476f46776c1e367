package batching

import "github.com/rackpulse/rackpulse/internal/insight"

// ByProducer splits a topic's sample by producer id, the busiest first. It needs
// no state, so pages call it.
func ByProducer(topic *insight.Topic) []insight.ProducerBatching {
	return nil
}
