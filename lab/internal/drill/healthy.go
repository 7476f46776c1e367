package drill

import (
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

const quietSeconds = 42.0

var (
	idleSpec   = scenarioSpec{name: "idle", load: clients.ProducerSpec{Count: 10}}
	burstySpec = scenarioSpec{
		name:     "bursty",
		load:     clients.ProducerSpec{Burst: 300, Rate: 300 / quietSeconds},
		consumer: func(c *clients.ConsumerSpec) { c.HandlerTime = 20 * time.Millisecond },
	}
)

// healthySpecs returns the scenarios that have no fault. In all but the first,
// commits stay unchanged for longer than stallTime.
func healthySpecs() []scenarioSpec {
	return []scenarioSpec{
		{name: "steady", members: 2},
		idleSpec,
		burstySpec,
		{ // between transactions, a marker is the last offset of each partition
			name:     "transactional",
			load:     clients.ProducerSpec{Burst: 10, Transaction: 10, Rate: 10 / quietSeconds},
			consumer: func(c *clients.ConsumerSpec) { c.ReadCommitted = true },
		},
	}
}
