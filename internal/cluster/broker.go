package cluster

// Broker is one live Kafka server.
type Broker struct {
	ID      int32
	Address string // host:port, as advertised
	Rack    string // empty without broker.rack
	// RackAware reports whether replica.selector.class names Kafka's rack-aware
	// selector. It is unknown when the config is hidden or names another class.
	RackAware Maybe[bool]
	// Failure says why the broker did not answer this cycle. It is empty when it
	// did, even with a refusal.
	Failure string
}
