package proxy_test

import (
	"testing"
	"time"
)

func TestDelayAffectsOnlyOneClientAndBroker(t *testing.T) {
	const delay = 50 * time.Millisecond
	f := newFixture(t)
	f.Delay("slow", brokerID, delay)
	f.Delay("other", brokerID+1, time.Hour)

	client, broker := f.connect("other")
	f.send(broker, client, response(0, 10))

	client, broker = f.connect("slow")
	began := time.Now()
	f.send(broker, client, response(0, 10))
	if took := time.Since(began); took < delay {
		t.Errorf("the answer came after %v", took)
	}
}
