// Package connect opens connections to Kafka. Sarama and franz-go both dial through
// one Settings, so they reach brokers the same way and their traffic is counted
// together.
package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/rcrowley/go-metrics"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/rackpulse/rackpulse/collector/internal/saslauth"
	"github.com/rackpulse/rackpulse/internal/credentials"
)

// ClientID names Rackpulse in brokers' logs and quotas.
const ClientID = "rackpulse"

// Settings says how to reach one cluster. It is safe for concurrent use.
type Settings struct {
	// LinkThrottles are those of every [Link], and FranzThrottles those of the franz-go client.
	LinkThrottles, FranzThrottles Throttles

	seeds     []string
	tls       *credentials.TLS    // nil for plaintext
	mechanism *saslauth.Mechanism // nil without SASL
	meter     meter
	proven    atomic.Bool // see MarkProven
}

// NewSettings checks the bootstrap addresses. It does not connect.
func NewSettings(brokers []string, with credentials.Credentials) (s *Settings, err error) {
	s = &Settings{tls: with.TLS}
	if with.SASL != nil {
		s.mechanism, err = saslauth.New(with.SASL)
		if err != nil {
			return nil, err
		}
	}
	for _, given := range brokers {
		if strings.TrimSpace(given) == "" {
			continue
		}
		address, err := parseAddress(given)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(s.seeds, address) {
			s.seeds = append(s.seeds, address)
		}
	}
	if len(s.seeds) == 0 {
		return nil, errors.New("no broker is given: name at least one as HOST:PORT")
	}
	return s, nil
}

// parseAddress accepts what a Java client's bootstrap.servers would.
func parseAddress(given string) (string, error) {
	address := strings.TrimSpace(given)
	if scheme, rest, ok := strings.Cut(address, "://"); ok && strings.EqualFold(scheme, "plaintext") {
		address = rest
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" {
		return "", fmt.Errorf("broker %q is not HOST:PORT, such as localhost:9092", given)
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", fmt.Errorf("broker %q needs a port from 1 to 65535", given)
	}
	return address, nil
}

// Seeds returns the bootstrap addresses. The caller must not change them.
func (s *Settings) Seeds() []string { return s.seeds }

// MarkProven records that the cluster has answered, so that later failures are not blamed on the settings.
func (s *Settings) MarkProven() { s.proven.Store(true) }

// TakeTraffic returns the requests sent, handshakes included, and the bytes
// read since it was last called.
func (s *Settings) TakeTraffic() (requests int, bytesRead int64) {
	return int(s.meter.requests.Swap(0)), s.meter.bytesRead.Swap(0)
}

// FranzClient returns a franz-go client, which connects when first used, and
// renews its own SASL sessions.
func (s *Settings) FranzClient() (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(s.seeds...),
		kgo.ClientID(ClientID),
		kgo.DisableClientMetrics(),
		kgo.WithHooks(&s.FranzThrottles),
		kgo.Dialer(func(ctx context.Context, _, address string) (net.Conn, error) {
			socket, err := s.dial(ctx, address)
			if err != nil {
				return nil, err
			}
			return socket, nil
		}),
	}
	if s.mechanism != nil {
		options = append(options, kgo.SASL(s.mechanism))
	}
	return kgo.NewClient(options...)
}

// fallbackTimeout limits a network call whose context has no deadline. It is longer
// than any deadline that the collector sets.
const fallbackTimeout = time.Minute

// dial connects, with TLS if that is set.
func (s *Settings) dial(ctx context.Context, address string) (*socket, error) {
	ctx, cancel := context.WithTimeout(ctx, fallbackTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, connectError(address, DialCause(err), err)
	}
	socket := &socket{Conn: conn, meter: &s.meter}
	if s.tls == nil {
		return socket, nil
	}
	host, _, _ := net.SplitHostPort(address) // it has just been dialled
	config, err := s.tls.Config(host)
	if err != nil {
		_ = conn.Close()
		return nil, connectError(address, "cannot be offered TLS: "+err.Error(), err)
	}
	if err := socket.startTLS(ctx, config); err != nil {
		_ = conn.Close()
		return nil, connectError(address, tlsCause(err, socket, s.proven.Load()), err)
	}
	return socket, nil
}

// saramaConfig returns a config that makes sarama use conn instead of dialling.
func (s *Settings) saramaConfig(conn net.Conn) *sarama.Config {
	config := sarama.NewConfig()
	config.ClientID = ClientID
	// From 3.9 sarama opens with a handshake that older brokers reject, and that
	// must then be repeated. Link raises the version once the handshake is done.
	config.Version = sarama.V3_8_0_0
	config.Metadata.AllowAutoTopicCreation = false
	config.MetricRegistry = withoutHistograms{config.MetricRegistry}
	config.Net.ReadTimeout = fallbackTimeout
	config.Net.WriteTimeout = fallbackTimeout
	config.Net.Proxy.Enable = true
	config.Net.Proxy.Dialer = fixedDialer{conn}
	return config
}

// withoutHistograms saves 60 KiB for each connection. Nothing reads sarama's metrics.
type withoutHistograms struct{ metrics.Registry }

func (r withoutHistograms) GetOrRegister(name string, metric any) any {
	if _, ok := metric.(func() metrics.Histogram); ok {
		return metrics.NilHistogram{}
	}
	return r.Registry.GetOrRegister(name, metric)
}

type fixedDialer struct{ conn net.Conn }

func (d fixedDialer) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
