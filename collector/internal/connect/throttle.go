package connect

import (
	"context"
	"errors"
	"maps"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Throttle is the delay that a broker asked for because a quota was exceeded. The broker
// answers at once, and then reads nothing from that connection until the delay is over.
type Throttle struct {
	Delay time.Duration
	Until time.Time
}

// Throttles holds the longest recent throttle of each address. It is safe for concurrent use.
type Throttles struct {
	mu        sync.Mutex
	byAddress map[string]Throttle
}

func (t *Throttles) record(address string, delay time.Duration) {
	if delay <= 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byAddress == nil {
		t.byAddress = map[string]Throttle{}
	}
	t.byAddress[address] = Throttle{max(delay, t.byAddress[address].Delay), time.Now().Add(delay)}
}

// OnBrokerThrottle makes Throttles a hook of franz-go, which waits out each delay by itself.
func (t *Throttles) OnBrokerThrottle(broker kgo.BrokerMetadata, delay time.Duration, _ bool) {
	t.record(net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))), delay)
}

// Of returns an address's throttle, which is zero if it has none.
func (t *Throttles) Of(address string) Throttle {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byAddress[address]
}

// Longest returns the longest delay and the latest end among all addresses.
func (t *Throttles) Longest() (longest Throttle) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, one := range t.byAddress {
		longest.Delay = max(longest.Delay, one.Delay)
		if one.Until.After(longest.Until) {
			longest.Until = one.Until
		}
	}
	return longest
}

// ForgetEnded drops the throttles whose delay is over.
func (t *Throttles) ForgetEnded() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.byAddress, func(_ string, one Throttle) bool { return time.Now().After(one.Until) })
}

// Wait returns when the delay is over or ctx ends, and after fallbackTimeout at the latest.
func (t Throttle) Wait(ctx context.Context) {
	if left := time.Until(t.Until); left > 0 {
		select {
		case <-time.After(min(left, fallbackTimeout)):
		case <-ctx.Done():
		}
	}
}

// outlasts reports whether the delay ends after ctx does.
func (t Throttle) outlasts(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return limited && t.Until.After(deadline)
}

// Throttled reports whether the broker has recently asked either client to wait.
func (l *Link) Throttled() bool {
	return l.settings.LinkThrottles.Of(l.address).Delay > 0 || l.settings.FranzThrottles.Of(l.address).Delay > 0
}

var errThrottled = errors.New("throttled")

func throttledError(address string) error {
	return &noResponseError{address: address, cause: "throttles Rackpulse with a quota", err: errThrottled}
}

// IsThrottled reports whether a broker did not respond only because of a quota.
func IsThrottled(err error) bool { return errors.Is(err, errThrottled) }

// throttleTime returns the delay that a response asks for. Sarama exports no method for it.
func throttleTime(response any) time.Duration {
	switch r := response.(type) {
	case *sarama.DescribeGroupsResponse:
		return time.Duration(r.ThrottleTimeMs) * time.Millisecond
	case *sarama.ConsumerGroupDescribeResponse:
		return r.ThrottleTime
	case *sarama.DescribeConfigsResponse:
		return r.ThrottleTime
	case *sarama.DescribeLogDirsResponse:
		return r.ThrottleTime
	case *sarama.DescribeClientQuotasResponse:
		return r.ThrottleTime
	}
	return 0
}
