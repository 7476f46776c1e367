package proxy_test

import (
	"testing"
	"time"
)

func TestDelayHoldsBackOneClientsAnswers(t *testing.T) {
	const delay = 50 * time.Millisecond
	r := newRig(t)
	r.Delay("slow", brokerID, delay)
	r.Delay("other", brokerID+1, time.Hour)

	client, broker := r.connect("other")
	r.pass(broker, client, response(0, 10))

	client, broker = r.connect("slow")
	began := time.Now()
	r.pass(broker, client, response(0, 10))
	if took := time.Since(began); took < delay {
		t.Errorf("the answer came after %v", took)
	}
}
